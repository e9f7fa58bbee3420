// Human-readable formatting of durations, byte sizes and counts.

#ifndef CLIENT_CLI_OUTPUT_UNITS_H_
#define CLIENT_CLI_OUTPUT_UNITS_H_

#include <cstdint>
#include <string>

namespace traceq::cli {

// For example, "12.35 ms".
std::string FormatSeconds(double seconds);
std::string FormatDuration(uint64_t ticks, uint64_t ticks_per_second);
// For example, "1.5 MiB".
std::string FormatBytes(uint64_t bytes);
// For example, "1,234,567".
std::string FormatCount(uint64_t count);

}  // namespace traceq::cli

#endif  // CLIENT_CLI_OUTPUT_UNITS_H_
