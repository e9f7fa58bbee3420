// Reads and writes OTF 1.x with libotf, the reference implementation.

#ifndef TESTS_CONFORMANCE_OTF_ORACLE_H_
#define TESTS_CONFORMANCE_OTF_ORACLE_H_

#include <string>
#include <vector>

#include "tests/support/files.h"

namespace traceq::testing {

struct OtfRecord {
  const std::vector<std::string>* descriptor;  // From otf_records.h.
  std::vector<std::string> arguments = {};
  // Each as " KEY=VALUE", with bytes in hexadecimal.
  std::string key_values = {};
};

// Returns the descriptor of each entry in otf_records.h, split at spaces.
const std::vector<std::vector<std::string>>& GetOtfRecordDescriptors();

// Returns all records of the archive `master`. Reads a decompressed copy,
// because Debian's libotf cannot read compressed files.
std::vector<OtfRecord> ReadWithLibotf(const fs::path& master);

// Writes `directory`/all.otf with several instances of every record, random
// values and key-value lists, two processes per stream, and definitions in each
// stream.
void WriteEveryRecordWithLibotf(const fs::path& directory, bool long_form,
                                bool compressed);

}  // namespace traceq::testing

#endif  // TESTS_CONFORMANCE_OTF_ORACLE_H_
