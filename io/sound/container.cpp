#include "io/sound/container.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "io/text/faults.hpp"

namespace echofield::io {
namespace {

/// How a format lays out its chunks, each of which is an identifier, a size and a body.
struct ChunkLayout {
  int id_bytes, size_bytes, alignment;
  bool big_endian;
  bool size_counts_head = false;

  int head_bytes() const { return id_bytes + size_bytes; }
};
constexpr ChunkLayout kRiff{4, 4, 2, false}, kIff{4, 4, 2, true}, kWave64{16, 8, 8, false, true},
    kCaf{4, 8, 1, true};

struct Chunk {
  std::string id;     ///< its first four bytes
  std::int64_t body;  ///< where that starts
  std::uint64_t size;
};

std::string encoded(std::uint64_t value, int bytes, bool big_endian) {
  std::string text;
  for (int i = 0; i < bytes; ++i)
    text += static_cast<char>(value >> (8 * (big_endian ? bytes - 1 - i : i)));
  return text;
}

/// A program that writes to a pipe cannot go back to state the length. It gives none, or about the
/// largest that a signed or unsigned number holds.
bool is_placeholder(std::uint64_t size) {
  const auto within = [&](std::uint64_t low, std::uint64_t high) {
    return size >= low && size <= high;
  };
  return within(0x7eff'0000, 0x8001'0000) || within(0xffff'0000, 0xffff'ffff) ||
         size >= std::uint64_t{1} << 62;
}

class Container {
 public:
  Container(std::istream& file, std::int64_t size, const std::string& name)
      : file_(file), size_(size), name_(name) {}

  std::optional<MendedSound> mend() {
    skip_id3_tags();
    const std::string magic = text(start_, 4), kind = text(start_ + 8, 4);
    if ((magic == "RIFF" || magic == "RF64" || magic == "BW64") && kind == "WAVE")
      return wave(kRiff, 12);
    if (magic == "RIFX" && kind == "WAVE") return wave(kIff, 12);
    if (magic == "riff") return wave(kWave64, 40);
    if (magic == "FORM" && (kind == "AIFF" || kind == "AIFC"))
      return with_size(kIff, 12, "SSND", 8);
    if (magic == "caff") return with_size(kCaf, 8, "data", 4);
    if (magic == "fLaC") check_flac();
    if (magic == ".snd" || magic == "dns.") check_au(magic == ".snd");
    if (magic == "OggS") check_ogg();
    if (magic.starts_with('\xff')) check_mp3();
    return {};
  }

 private:
  /// Shorter at the end of the file.
  std::string text(std::int64_t at, std::int64_t count) {
    std::string bytes(std::clamp<std::int64_t>(size_ - at, 0, count), '\0');
    if (!bytes.empty() && !file_.seekg(at).read(bytes.data(), std::ssize(bytes)))
      fail(name_, fmt::format("cannot read it at byte {}", at));
    return bytes;
  }
  std::uint64_t number(std::int64_t at, int bytes, bool big_endian) {
    std::string digits = text(at, bytes);
    if (!big_endian) std::ranges::reverse(digits);
    std::uint64_t value = 0;
    for (const char digit : digits) value = value << 8 | static_cast<unsigned char>(digit);
    return value;
  }

  [[noreturn]] void cut_off(const std::string& how) const {
    fail(name_, fmt::format("the file is cut off: {}", how));
  }
  void require(std::int64_t first, std::uint64_t bytes) const {
    const auto left = static_cast<std::uint64_t>(std::max<std::int64_t>(size_ - first, 0));
    if (bytes > left) cut_off(fmt::format("it ends {} bytes before its header says", bytes - left));
  }

  void skip_id3_tags() {
    while (text(start_, 3) == "ID3") {
      std::int64_t length = 0;
      for (const char digit : text(start_ + 6, 4)) length = length << 7 | (digit & 0x7f);
      const bool has_footer = (number(start_ + 5, 1, true) & 0x10) != 0;
      start_ += length + (has_footer ? 20 : 10);
    }
  }

  std::optional<Chunk> chunk_at(const ChunkLayout& layout, std::int64_t at) {
    if (at + layout.head_bytes() > size_) return {};
    const std::uint64_t size = number(at + layout.id_bytes, layout.size_bytes, layout.big_endian);
    const std::uint64_t head = layout.size_counts_head ? layout.head_bytes() : 0;
    return Chunk{text(at, 4), at + layout.head_bytes(), size - std::min(size, head)};
  }
  bool fits(const Chunk& chunk) const {
    return chunk.size <= static_cast<std::uint64_t>(size_ - chunk.body);
  }
  bool is_chunk(const ChunkLayout& layout, std::int64_t at) {
    const std::optional<Chunk> chunk = chunk_at(layout, at);
    return chunk && fits(*chunk) &&
           std::ranges::all_of(chunk->id, [](char c) { return c >= ' ' && c <= '~'; });
  }

  /// The first chunk with this identifier, from the byte `first` of the container.
  std::optional<Chunk> find(const ChunkLayout& layout, int first, std::string_view id) {
    constexpr int kMostChunks = 10'000;
    std::optional<Chunk> chunk = chunk_at(layout, start_ + first);
    for (int count = 0; chunk && chunk->id != id; ++count) {
      if (!fits(*chunk) || count == kMostChunks) return {};
      const std::int64_t end = chunk->body + static_cast<std::int64_t>(chunk->size);
      const auto padding = static_cast<std::int64_t>(-chunk->size % layout.alignment);
      // Some programs leave out the padding after a chunk of odd length.
      const bool unpadded = padding == 1 && text(end, 1) != std::string(1, '\0') &&
                            !is_chunk(layout, end + 1) && text(end + 1, 4) != id;
      chunk = chunk_at(layout, end + (unpadded ? 0 : padding));
    }
    return chunk;
  }
  Chunk needed(const ChunkLayout& layout, int first, std::string_view id) {
    const std::optional<Chunk> chunk = find(layout, first, id);
    if (!chunk)
      fail(name_, fmt::format("the file is cut off or damaged: it has no \"{}\" chunk", id));
    return *chunk;
  }

  /// Where the samples of a chunk truly lie, which has `fields` bytes before them. The result has
  /// no header yet.
  MendedSound samples_in(const ChunkLayout& layout, const Chunk& data, std::int64_t fields = 0) {
    MendedSound samples{"", data.body + fields, size_};
    require(data.body, fields);
    const bool empty = data.size <= static_cast<std::uint64_t>(fields);
    // libsndfile, and so sox, writes the header to a pipe again each time that it would update it.
    const auto is_header = [&](std::int64_t at) { return text(at, 4) == text(start_, 4); };
    if (is_header(samples.first) && (empty || !fits(data))) {
      const std::int64_t header_bytes = samples.first - start_;
      while (is_header(samples.first)) samples.first += header_bytes;
      if (is_header(size_ - header_bytes)) samples.end -= header_bytes;
    } else if (empty ? is_chunk(layout, samples.first) : fits(data) || !is_placeholder(data.size)) {
      require(data.body, data.size);
      samples.end = data.body + static_cast<std::int64_t>(data.size);
    }
    samples.first = std::min(samples.first, samples.end);
    return samples;
  }

  /// Any of WAV's relatives, as a WAV file with nothing but its format and its samples.
  MendedSound wave(const ChunkLayout& layout, int first) {
    constexpr std::uint64_t kLargest = 0xffff'ffff;
    const Chunk format = needed(layout, first, "fmt ");
    require(format.body, format.size);
    Chunk data = needed(layout, first, "data");
    if (data.size == kLargest && text(start_ + first, 4) == "ds64")
      data.size = number(start_ + first + 16, 8, false);
    MendedSound sound = samples_in(layout, data);
    const std::int64_t bytes = sound.end - sound.first;

    const auto size = [&](std::uint64_t value) {
      return encoded(std::min(value, kLargest), 4, layout.big_endian);
    };
    std::string fields = text(format.body, std::min<std::int64_t>(format.size, 1024));
    fields.resize(fields.size() + fields.size() % 2);
    const std::string chunks = "WAVEfmt " + size(fields.size()) + fields + "data" + size(bytes);
    sound.header = (layout.big_endian ? "RIFX" : "RIFF") + size(chunks.size() + bytes) + chunks;
    return sound;
  }

  /// An AIFF or CAF file, with the true size of its samples.
  MendedSound with_size(const ChunkLayout& layout, int first, std::string_view id, int fields) {
    const Chunk data = needed(layout, first, id);
    MendedSound sound = samples_in(layout, data, fields);
    sound.header = text(start_, data.body - layout.size_bytes - start_) +
                   encoded(sound.end - sound.first + fields, layout.size_bytes, layout.big_endian) +
                   text(data.body, fields);
    if (is_chunk(layout, sound.end + (sound.end - sound.first) % layout.alignment))
      sound.end = size_;
    return sound;
  }

  /// A FLAC file that states its length is checked as it is decoded. In any other, each frame ends
  /// with its CRC (RFC 9639), so that of all the frames is 0 unless the last is cut.
  void check_flac() {
    constexpr std::uint64_t kLengthBits = (std::uint64_t{1} << 36) - 1;
    constexpr std::int64_t kBlockBytes = 1 << 16, kTagBytes = 128;
    if ((number(start_ + 18, 8, true) & kLengthBits) != 0) return;
    std::int64_t at = start_ + 4;
    for (bool last = false; !last;) {
      require(at, 4);
      last = number(at, 1, true) >= 0x80;
      at += 4 + static_cast<std::int64_t>(number(at + 1, 3, true));
    }
    const bool tagged = size_ > kTagBytes && text(size_ - kTagBytes, 3) == "TAG";
    std::uint16_t crc = 0;
    for (const std::int64_t end = size_ - (tagged ? kTagBytes : 0); at < end; at += kBlockBytes) {
      for (const char byte : text(at, std::min(kBlockBytes, end - at))) {
        crc ^= static_cast<unsigned char>(byte) << 8;
        for (int bit = 0; bit < 8; ++bit) crc = crc << 1 ^ (crc >> 15) * 0x8005;
      }
    }
    if (crc != 0) cut_off("its last frame is not whole");
  }

  void check_au(bool big_endian) {
    const std::uint64_t bytes = number(start_ + 8, 4, big_endian);
    if (!is_placeholder(bytes)) require(start_, number(start_ + 4, 4, big_endian) + bytes);
  }

  /// The last page of a stream is marked as that (RFC 3533).
  void check_ogg() {
    constexpr int kHeadBytes = 27, kLastPage = 4;
    bool ended = false;
    for (std::int64_t at = start_; text(at, 4) == "OggS";) {
      ended = (number(at + 5, 1, true) & kLastPage) != 0;
      const auto segments = static_cast<std::int64_t>(number(at + kHeadBytes - 1, 1, true));
      std::int64_t bytes = kHeadBytes + segments;
      for (const char length : text(at + kHeadBytes, segments))
        bytes += static_cast<unsigned char>(length);
      require(at, bytes);
      at += bytes;
    }
    if (!ended) cut_off("its last page is missing");
  }

  /// Most encoders state the stream's size in its first frame, under one of two names.
  void check_mp3() {
    constexpr std::uint64_t kHasFrames = 1, kHasBytes = 2;
    const std::string frame = text(start_, 42);
    const std::size_t tag = std::min(frame.find("Xing"), frame.find("Info"));
    if (tag == std::string::npos) return;
    const std::int64_t at = start_ + static_cast<std::int64_t>(tag);
    const std::uint64_t flags = number(at + 4, 4, true);
    if ((flags & kHasBytes) != 0)
      require(start_, number(at + ((flags & kHasFrames) != 0 ? 12 : 8), 4, true));
  }

  std::istream& file_;
  std::int64_t size_;
  const std::string& name_;
  std::int64_t start_ = 0;  ///< of the container, after any tags
};

}  // namespace

std::optional<MendedSound> mend_sound(std::istream& file, std::int64_t size,
                                      const std::string& name) {
  return Container(file, size, name).mend();
}

}  // namespace echofield::io
