// Labels and times of result records, for charts and exports.

#ifndef CLIENT_CLI_OUTPUT_LABELS_H_
#define CLIENT_CLI_OUTPUT_LABELS_H_

#include <string>

#include "client/cpp/record_stream.h"

namespace traceq::cli {

// Returns the name of the definition that `field` refers to, or "#ID" if it is
// unnamed.
std::string GetNameOrId(const client::Record& record, absl::string_view field);

// Returns the seconds from the first event of `record`'s trace to `ticks`;
// negative if `ticks` is earlier.
double GetElapsedSeconds(const client::Record& record, uint64_t ticks);

// Formats a ListMetrics row as a title such as "power [10^-3 W]". `unit_suffix`
// is appended to the unit.
std::string FormatMetricTitle(const client::Record& metric,
                              absl::string_view unit_suffix = "");

}  // namespace traceq::cli

#endif  // CLIENT_CLI_OUTPUT_LABELS_H_
