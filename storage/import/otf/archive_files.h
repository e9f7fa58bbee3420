// The master file of an OTF archive, and the names of its other files.

#ifndef STORAGE_IMPORT_OTF_ARCHIVE_FILES_H_
#define STORAGE_IMPORT_OTF_ARCHIVE_FILES_H_

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "storage/base/random_access_file.h"
#include "storage/import/otf/grammar.h"
#include "storage/model/types.h"

namespace traceq::otf {

// The contents of the master file: the processes of each stream id.
using StreamMap = std::map<uint64_t, std::vector<LocationId>>;

absl::StatusOr<StreamMap> ReadMasterFile(const RandomAccessFile& file);

// The parts of the name "STEM.STREAM.EXTENSION" of a stream's file.
struct StreamFileName {
  // Accepts a ".z" suffix. `stem` points into `name`.
  static std::optional<StreamFileName> Parse(absl::string_view name);
  // Returns the name without a ".z" suffix.
  std::string ToString() const;

  absl::string_view stem;
  uint64_t stream;
  FileType type;
};

}  // namespace traceq::otf

#endif  // STORAGE_IMPORT_OTF_ARCHIVE_FILES_H_
