#ifndef CLIENT_CLI_CHARTS_AXIS_H_
#define CLIENT_CLI_CHARTS_AXIS_H_

#include <cstddef>
#include <string>
#include <vector>

namespace traceq::cli {

// A linear axis from `min_value` to `max_value`.
struct Axis {
  struct Tick {
    double fraction;
    std::string label;
  };

  // Maps `min_value` to 0 and `max_value` to 1. Returns 0.5 if the range is
  // empty.
  double Normalize(double value) const {
    return max_value > min_value ? (value - min_value) / (max_value - min_value)
                                 : 0.5;
  }
  // Returns at most `max_tick_count` labeled ticks, at round values.
  std::vector<Tick> ComputeTicks(size_t max_tick_count) const;

  std::string title = {};
  bool is_seconds = false;
  double min_value = 0;
  double max_value = 0;
};

}  // namespace traceq::cli

#endif  // CLIENT_CLI_CHARTS_AXIS_H_
