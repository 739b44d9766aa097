#include "workflows/library/turn.hpp"

#include <pthread.h>

namespace echofield::workflows {

std::unique_lock<std::recursive_mutex> take_turn() {
  static std::recursive_mutex turn;
  [[maybe_unused]] static const int registered =
      pthread_atfork(nullptr, nullptr, [] { std::construct_at(&turn); });
  return std::unique_lock(turn);
}

}  // namespace echofield::workflows
