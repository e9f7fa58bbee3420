#ifndef CLIENT_CLI_CHARTS_PALETTE_H_
#define CLIENT_CLI_CHARTS_PALETTE_H_

#include <cstddef>
#include <cstdint>

#include "absl/strings/string_view.h"

namespace traceq::cli {

using Color = uint32_t;  // 0xRRGGBB.

inline constexpr size_t kLineColorCount = 8;
inline constexpr size_t kHeatLevelCount = 8;

// The color depends only on `name`, so it is the same in all charts and traces.
// MPI functions get warm hues, and other regions cool hues.
Color GetRegionColor(absl::string_view name);
Color GetLineColor(size_t line_index);
// Runs from light at `level` 0 to dark at kHeatLevelCount - 1.
Color GetHeatColor(size_t level);

}  // namespace traceq::cli

#endif  // CLIENT_CLI_CHARTS_PALETTE_H_
