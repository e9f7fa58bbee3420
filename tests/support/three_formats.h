#ifndef TESTS_SUPPORT_THREE_FORMATS_H_
#define TESTS_SUPPORT_THREE_FORMATS_H_

#include "tests/support/files.h"

namespace traceq::testing {

// Writes the same three-rank trace to the subdirectories otf2, otf and clog2 of
// `directory`. Each rank is in `main` from tick 0 to 10,000, and ten times
// sends to the next rank and receives from the previous one. The OTF trace also
// has snapshots and statistics.
void WriteRingInThreeFormats(const fs::path& directory);

}  // namespace traceq::testing

#endif  // TESTS_SUPPORT_THREE_FORMATS_H_
