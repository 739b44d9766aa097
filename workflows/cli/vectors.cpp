#include "workflows/cli/vectors.hpp"

#include <dlfcn.h>

#include "workflows/cli/parse.hpp"
#include "workflows/runtime/processor.h"

namespace echofield::workflows {
namespace {

Entry* load_module() {
#ifdef ECHOFIELD_AVX512_MODULE
  if (echofield_vectors() != std::string_view("avx512")) return nullptr;
  if (void* module = dlopen(ECHOFIELD_AVX512_MODULE, RTLD_LAZY))
    return reinterpret_cast<Entry*>(dlsym(module, "echofield_run"));
#endif
  return nullptr;
}

/// Whatever is wrong with the command line or the files is reported when the command runs.
bool goes_on_with_own_work(std::span<const std::string> words) {
  bool does = false;
  attempt([&] {
    const Command& command = find_command(words[0]);
    if (command.began_here == nullptr) return;
    const auto arguments = parse_arguments(command, words.subspan(1));
    does = arguments && arguments->has("output") && command.began_here(arguments->text("output"));
  });
  return does;
}

}  // namespace

Entry* wider_code(std::span<const std::string> words, const Ranks& ranks) {
  Entry* entry = load_module();
  std::int64_t against = entry == nullptr || (ranks.is_root() && goes_on_with_own_work(words));
  ranks.allreduce(std::span(&against, 1));
  return against == 0 ? entry : nullptr;
}

}  // namespace echofield::workflows
