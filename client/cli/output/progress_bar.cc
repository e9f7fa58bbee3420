#include "client/cli/output/progress_bar.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <format>
#include <string>

#include "client/cli/output/output.h"
#include "client/cli/output/units.h"
#include "storage/base/text.h"

namespace traceq::cli {

int GetTerminalColumns(int descriptor) {
  constexpr int kDefaultColumns = 80;
  winsize window_size = {};
  if (ioctl(descriptor, TIOCGWINSZ, &window_size) != 0) return 0;
  return window_size.ws_col > 0 ? window_size.ws_col : kDefaultColumns;
}

void ProgressBar::Show(absl::string_view label,
                       const v1::Gauge& progress_bytes) {
  constexpr size_t kBarWidth = 30;
  const MonotonicTime now = clock_.Now();
  if (now < next_draw_time_) return;
  next_draw_time_ = now + kRedrawInterval;
  const int column_count = GetTerminalColumns(STDERR_FILENO);
  if (column_count == 0) return;
  const double fraction = std::min(
      1.0,
      static_cast<double>(progress_bytes.current()) /
          static_cast<double>(std::max<uint64_t>(1, progress_bytes.maximum())));
  const std::string bar(static_cast<size_t>(fraction * kBarWidth), '#');
  const std::string line = std::format(
      "{} [{:<{}}] {:3.0f}% of {}", ToStdStringView(label), bar, kBarWidth,
      100 * fraction, FormatBytes(progress_bytes.maximum()));
  WriteToStderr(std::format("\r{}\033[K", line.substr(0, column_count - 1)));
  is_drawn_ = true;
}

void ProgressBar::Clear() {
  if (is_drawn_) WriteToStderr("\r\033[K");
  is_drawn_ = false;
}

}  // namespace traceq::cli
