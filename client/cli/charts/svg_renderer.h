#ifndef CLIENT_CLI_CHARTS_SVG_RENDERER_H_
#define CLIENT_CLI_CHARTS_SVG_RENDERER_H_

#include <string>

#include "client/cli/charts/chart.h"

namespace traceq::cli {

inline constexpr ChartCapacity kSvgCapacity = {.max_bins = 760,
                                               .max_rows = 128,
                                               .max_bars = 25,
                                               .max_heat_map_side = 128,
                                               .max_panels = 8};

// Returns a self-contained SVG document, without scripts or external
// references.
std::string RenderSvg(const Chart& chart);

}  // namespace traceq::cli

#endif  // CLIENT_CLI_CHARTS_SVG_RENDERER_H_
