#include "tests/support/files.h"

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <sstream>
#include <stdexcept>

namespace traceq::testing {

TempDirectory::TempDirectory() {
  // Ignores TMPDIR, which may exceed the length limit of a Unix socket path.
  std::string pattern = "/tmp/traceq-test-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) {
    throw std::runtime_error("cannot create the directory " + pattern);
  }
  path_ = pattern;
}

TempDirectory::~TempDirectory() {
  std::error_code ignored_error;
  fs::remove_all(path_, ignored_error);
}

std::string ReadFile(const fs::path& path) {
  std::ostringstream bytes;
  bytes << std::ifstream(path, std::ios::binary).rdbuf();
  return bytes.str();
}

void CloseOrThrow(std::ofstream& file, const fs::path& path) {
  file.close();
  if (file.fail()) throw std::runtime_error("cannot write " + path.string());
}

void WriteFile(const fs::path& path, absl::string_view bytes) {
  fs::create_directories(path.parent_path());
  std::ofstream file(path, std::ios::binary);
  file << bytes;
  CloseOrThrow(file, path);
}

void OverwriteBytes(const fs::path& path, size_t offset,
                    absl::string_view bytes) {
  std::fstream file(path, std::ios::binary | std::ios::in | std::ios::out);
  file.seekp(static_cast<std::streamoff>(offset)) << bytes;
}

std::vector<std::string> ListFileNames(const fs::path& directory) {
  std::vector<std::string> names;
  std::error_code ignored_error;
  for (const auto& entry : fs::directory_iterator(directory, ignored_error)) {
    names.push_back(entry.path().filename());
  }
  std::ranges::sort(names);
  return names;
}

fs::path GetSourceDirectory() { return TRACEQ_SOURCE_DIR; }

fs::path GetRealTracesDirectory() {
  return GetSourceDirectory().parent_path() / "shared/traces";
}

std::vector<std::string> ListRealTraces(const std::string& format,
                                        const std::string& extension,
                                        const std::string& other_extension) {
  const fs::path format_directory = GetRealTracesDirectory() / format;
  const auto has_extension = [&](const std::string& name) {
    return name.ends_with(extension) || name.ends_with(other_extension);
  };
  std::vector<std::string> directories = ListFileNames(format_directory);
  std::erase_if(directories, [&](const std::string& directory) {
    return std::ranges::none_of(ListFileNames(format_directory / directory),
                                has_extension);
  });
  if (directories.empty()) directories.emplace_back("absent");
  return directories;
}

}  // namespace traceq::testing
