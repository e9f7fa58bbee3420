// Reads and writes OTF2 with libotf2, the reference implementation.

#ifndef TESTS_CONFORMANCE_OTF2_ORACLE_H_
#define TESTS_CONFORMANCE_OTF2_ORACLE_H_

#include <functional>

#include "storage/model/kind_spec.h"
#include "tests/conformance/flat_record.h"
#include "tests/support/files.h"

namespace traceq::testing {

// Calls `on_record` for the global definitions and the markers in file order,
// and then for each location's events and snapshots, in order of location id.
void ReadWithLibotf2(
    const fs::path& anchor,
    const std::function<void(Stream, const FlatRecord&)>& on_record);

// Writes `directory`/all.otf2 with several random records of every kind,
// attributes of every type, dense and sparse mappings, and clock offsets.
void WriteEveryKindWithLibotf2(const fs::path& directory, uint64_t seed);

}  // namespace traceq::testing

#endif  // TESTS_CONFORMANCE_OTF2_ORACLE_H_
