#include "workflows/runtime/progress.hpp"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>

#include "io/text/numbers.hpp"

namespace echofield::workflows {
namespace {

constexpr double kRedrawS = 0.25;
constexpr double kFirstLogLineS = 2;
constexpr double kLongestLogGapS = 60;

/// A closed or full log is no reason to stop the work.
void put(std::FILE* stream, const std::string& text) {
  std::fputs(text.c_str(), stream);
  std::fflush(stream);
}

/// 0 unless it is a terminal.
int terminal_columns(std::FILE* stream) {
  if (isatty(fileno(stream)) == 0) return 0;
  winsize window{};
  return ioctl(fileno(stream), TIOCGWINSZ, &window) == 0 && window.ws_col > 0 ? window.ws_col : 80;
}

}  // namespace

Progress::Progress(std::string things, std::int64_t total, std::FILE* stream, std::int64_t done)
    : things_(std::move(things)),
      total_(total),
      done_before_(done),
      stream_(stream),
      columns_(stream == nullptr ? 0 : terminal_columns(stream)),
      next_s_(columns_ > 0 ? kRedrawS : kFirstLogLineS) {}

double Progress::elapsed_s() const {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
}

std::string Progress::line(std::int64_t done, double elapsed_s, double most_left_s) const {
  std::string text =
      fmt::format("{} of {} {} ({}%)", io::with_commas(done), io::with_commas(total_), things_,
                  100 * done / std::max<std::int64_t>(total_, 1));
  if (done <= done_before_ || elapsed_s <= 0) return text;
  const double rate = static_cast<double>(done - done_before_) / elapsed_s;
  const double left_s = std::min(static_cast<double>(total_ - done) / rate, most_left_s);
  return text +
         fmt::format(", {} a second, {} left",
                     rate < 10 ? fmt::format("{:.2g}", rate) : io::with_commas(std::llround(rate)),
                     io::duration_text(std::max(left_s, 0.0)));
}

void Progress::update(std::int64_t done, const std::string& note, double most_left_s) {
  if (stream_ == nullptr) return;
  const double now_s = elapsed_s();
  if (now_s < next_s_) return;
  const std::string text = line(done, now_s, most_left_s) + (note.empty() ? "" : ", " + note);
  if (columns_ > 0) {
    put(stream_, "\r" + text.substr(0, columns_ - 1) + "\x1b[K");
    drawn_ = true;
    next_s_ = now_s + kRedrawS;
  } else {
    put(stream_, text + "\n");
    next_s_ = now_s + std::clamp(now_s / 2, kFirstLogLineS, kLongestLogGapS);
  }
}

void Progress::clear() {
  if (drawn_) put(stream_, "\r\x1b[K");
  drawn_ = false;
}

}  // namespace echofield::workflows
