#include "storage/import/csv/csv_format.h"

#include <functional>
#include <memory>
#include <span>
#include <utility>

#include "absl/strings/match.h"
#include "storage/import/csv/layout.h"
#include "storage/import/csv/sampler_log.h"
#include "storage/import/csv/sensor_log.h"

namespace traceq::csv {
namespace {

bool HasCsvExtension(absl::string_view name) {
  return absl::EndsWithIgnoreCase(name, ".csv") ||
         absl::EndsWithIgnoreCase(name, ".tsv");
}

std::vector<std::string> FindAnchors(
    const ConfinedDirectory& /*directory*/,
    std::span<const ConfinedDirectory::Entry> entries) {
  std::vector<std::string> names = FilterByExtension("", entries);
  std::erase_if(names, std::not_fn(HasCsvExtension));
  return names;
}

bool IsValidAnchor(const ConfinedDirectory& directory,
                   const std::string& anchor) {
  const absl::StatusOr<File> file = directory.Open(anchor);
  return file.ok() && Layout::Detect(*file);
}

void VisitMembers(const ConfinedDirectory& directory, const std::string& anchor,
                  MemberVisitor visit) {
  visit(directory, std::span(&anchor, 1));
}

absl::StatusOr<std::unique_ptr<Importer>> Open(
    const ArchiveDescriptor& descriptor) {
  ASSIGN_OR_RETURN(File opened_file,
                   descriptor.directory.Open(descriptor.anchor));
  auto file = std::make_unique<File>(std::move(opened_file));
  std::optional<Layout> layout = Layout::Detect(*file);
  if (!layout) {
    return absl::AbortedError("the file changed during the import; retry");
  }
  if (layout->is_sampler_log) {
    return OpenSamplerLog(std::move(file), layout->delimiter);
  }
  return OpenSensorLog(std::move(file), *std::move(layout));
}

}  // namespace

const Format kFormat = {
    .name = "csv",
    .find_anchors = FindAnchors,
    .is_valid_anchor = IsValidAnchor,
    .is_member = HasCsvExtension,
    .missing_anchor_message =
        "is not a sensor log: none of its first 200 rows is a header with a "
        "time column that is followed by times; save it as UTF-8, delimited by "
        "commas, semicolons or tabs, and name that column \"time\"",
    .visit_members = VisitMembers,
    .open = Open,
};

}  // namespace traceq::csv
