#ifndef CLIENT_CLI_OUTPUT_PROGRESS_BAR_H_
#define CLIENT_CLI_OUTPUT_PROGRESS_BAR_H_

#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "storage/base/clock.h"
#include "traceq/v1/records.pb.h"

namespace traceq::cli {

// A one-line progress bar on standard error. It is drawn only if that is a
// terminal, and only after the first kRedrawInterval has elapsed.
class ProgressBar {
 public:
  explicit ProgressBar(const Clock& clock = GetSystemClock()) : clock_(clock) {}
  ~ProgressBar() { Clear(); }

  // Redraws the bar, at most once per kRedrawInterval. `progress_bytes` holds
  // the processed and total byte counts.
  void Show(absl::string_view label, const v1::Gauge& progress_bytes);
  void Clear();

 private:
  static constexpr absl::Duration kRedrawInterval = absl::Milliseconds(90);

  const Clock& clock_;
  MonotonicTime next_draw_time_ = clock_.Now() + kRedrawInterval;
  bool is_drawn_ = false;
};

// Returns the width in columns of the terminal at `descriptor`, or 0 if it is
// not a terminal.
int GetTerminalColumns(int descriptor);

}  // namespace traceq::cli

#endif  // CLIENT_CLI_OUTPUT_PROGRESS_BAR_H_
