#ifndef TESTS_SUPPORT_FILES_H_
#define TESTS_SUPPORT_FILES_H_

#include <filesystem>
#include <iosfwd>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"

namespace traceq::testing {

namespace fs = std::filesystem;

// A temporary directory that the destructor removes recursively.
class TempDirectory {
 public:
  TempDirectory();
  TempDirectory(const TempDirectory&) = delete;
  TempDirectory& operator=(const TempDirectory&) = delete;
  ~TempDirectory();

  const fs::path& path() const { return path_; }
  fs::path operator/(const fs::path& name) const { return path_ / name; }

 private:
  fs::path path_;
};

std::string ReadFile(const fs::path& path);
// Closes `file`. Throws an error that names `path` if any write has failed.
void CloseOrThrow(std::ofstream& file, const fs::path& path);
// Creates missing parent directories.
void WriteFile(const fs::path& path, absl::string_view bytes);
void OverwriteBytes(const fs::path& path, size_t offset,
                    absl::string_view bytes);
// Returns the sorted entry names, or none if `directory` does not exist.
std::vector<std::string> ListFileNames(const fs::path& directory);

// Returns the directory of real archives, which exists next to the checkout on
// some machines.
fs::path GetRealTracesDirectory();
// Returns the names of the real trace directories of `format` that contain a
// file with either extension. Returns {"absent"} if there are none, so that a
// parameterized test is reported as skipped.
std::vector<std::string> ListRealTraces(
    const std::string& format, const std::string& extension,
    const std::string& other_extension = "/");

fs::path GetSourceDirectory();

}  // namespace traceq::testing

#endif  // TESTS_SUPPORT_FILES_H_
