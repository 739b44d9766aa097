#include "io/staging/checksums.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>
// Inlined, it uses this processor's widest vectors. GCC 12 warns of its own AVX-512 header.
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#pragma GCC diagnostic ignored "-Wuninitialized"
#define XXH_INLINE_ALL
#include <xxhash.h>

#include <array>
#include <cerrno>
#include <cinttypes>
#include <cstring>
#include <optional>
#include <vector>

#include "io/staging/descriptor.hpp"
#include "io/staging/output_file.hpp"
#include "io/text/faults.hpp"

namespace echofield::io {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kTitle = "echofield checksums 1\n";
constexpr const char* kByRows = "rows";
constexpr const char* kByBlocks = " blocks";
constexpr std::string_view kHdf5Signature = "\x89HDF\r\n\x1a\n";

std::string sum_of_blocks(std::span<const std::uint64_t> blocks) {
  return fmt::format("{:016x}{}", checksum_of(std::as_bytes(blocks)), kByBlocks);
}

class OpenFile {
 public:
  OpenFile(const fs::path& path, int flags) : path_(path), file_(path, flags | O_NONBLOCK) {
    if (!file_.is_open()) fail(path, std::strerror(errno));
  }

  std::string first_block() const {
    std::string block(kChecksumBlockBytes, '\0');
    block.resize(std::max<ssize_t>(pread(file_.get(), block.data(), block.size(), 0), 0));
    return block;
  }

  /// What the first block should hold; nothing if the file cannot be read to its end. The payload
  /// is read only if `sum` is empty.
  std::optional<std::string> expected_block(const Payload& payload, std::string sum) const {
    const std::int64_t size = lseek(file_.get(), 0, SEEK_END);
    if (payload.offset < kChecksumBlockBytes || payload.bytes < 0 ||
        payload.bytes > size - payload.offset)
      return {};
    const std::int64_t end = payload.offset + payload.bytes;
    Checksum rest;
    if (!add(kChecksumBlockBytes, payload.offset, rest) || !add(end, size, rest)) return {};
    if (sum.empty()) sum = sum_of(payload);
    if (sum.empty()) return {};
    std::string block = fmt::format("{}payload {} {} {}\nrest {:016x}\n", kTitle, payload.offset,
                                    payload.bytes, sum, rest.value());
    block.resize(kChecksumBlockBytes);
    return block;
  }

  void write_first_block(const std::optional<std::string>& block) const {
    errno = EIO;
    // Some file systems have nothing to sync to, and say so.
    if (!block ||
        pwrite(file_.get(), block->data(), kChecksumBlockBytes, 0) != kChecksumBlockBytes ||
        (fdatasync(file_.get()) != 0 && errno != EINVAL)) {
      fail_to_write(path_);
    }
  }

 private:
  /// Empty if it cannot be read.
  std::string sum_of(const Payload& payload) const {
    if (payload.summed != Payload::Summed::by_blocks) {
      Checksum whole;
      const bool is_read = add(payload.offset, payload.offset + payload.bytes, whole);
      return is_read ? fmt::format("{:016x}", whole.value()) : "";
    }
    std::vector<std::uint64_t> blocks;
    for (std::int64_t block = 0; block < payload.blocks(); ++block) {
      Checksum one;
      if (!add(payload.block_start(block), payload.block_start(block + 1), one)) return "";
      blocks.push_back(one.value());
    }
    return sum_of_blocks(blocks);
  }

  bool add(std::int64_t from, std::int64_t to, Checksum& checksum) const {
    std::vector<std::byte> buffer(std::min<std::int64_t>(to - from, 256 << 10));
    while (from < to) {
      const ssize_t count = pread(file_.get(), buffer.data(),
                                  std::min<std::int64_t>(to - from, std::ssize(buffer)), from);
      if (count <= 0) return false;
      checksum.add(std::span(buffer).first(count));
      from += count;
    }
    return true;
  }

  fs::path path_;
  Descriptor file_;
};

}  // namespace

struct Checksum::State {
  XXH3_state_t sums;
};

Checksum::Checksum() : state_(std::make_unique<State>()) { XXH3_64bits_reset(&state_->sums); }
Checksum::~Checksum() = default;

void Checksum::add(std::span<const std::byte> bytes) {
  XXH3_64bits_update(&state_->sums, bytes.data(), bytes.size());
}

std::uint64_t Checksum::value() const { return XXH3_64bits_digest(&state_->sums); }

std::uint64_t checksum_of(std::span<const std::byte> bytes) {
  return XXH3_64bits(bytes.data(), bytes.size());
}

void write_checksums(const fs::path& path, const Payload& payload,
                     std::span<const std::uint64_t> blocks) {
  const OpenFile file(path, O_RDWR);
  std::string sum = payload.summed == Payload::Summed::by_rows ? kByRows : "";
  if (!blocks.empty()) sum = sum_of_blocks(blocks);
  file.write_first_block(file.expected_block(payload, sum));
}

Integrity verify_checksums(const fs::path& path, std::int64_t most_payload_bytes) {
  const OpenFile file(path, O_RDONLY);
  const std::string block = file.first_block();
  if (block.starts_with(kHdf5Signature)) return Integrity::absent;
  Payload payload;
  std::array<char, 24> stated{};
  if (!block.starts_with(kTitle) ||
      std::sscanf(block.c_str() + kTitle.size(), "payload %18" SCNd64 " %18" SCNd64 " %23[^\n]",
                  &payload.offset, &payload.bytes, stated.data()) != 3) {
    return Integrity::broken;
  }
  const std::string sum = stated.data();
  if (sum.ends_with(kByBlocks)) payload.summed = Payload::Summed::by_blocks;
  const bool is_read = sum != kByRows && payload.bytes <= most_payload_bytes;
  if (file.expected_block(payload, is_read ? "" : sum) != block) return Integrity::broken;
  return is_read ? Integrity::intact : Integrity::intact_but_for_payload;
}

bool has_checksum_block(const fs::path& path) {
  // Either line will do, since the damage may lie in the other.
  const std::string block = OpenFile(path, O_RDONLY).first_block();
  return block.starts_with(kTitle) || block.find("payload ") == kTitle.size();
}

}  // namespace echofield::io
