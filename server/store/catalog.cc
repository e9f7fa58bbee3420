#include "server/store/catalog.h"

#include <algorithm>
#include <climits>
#include <span>
#include <utility>
#include <vector>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "server/store/catalog_walker.h"
#include "storage/base/error.h"
#include "storage/base/name_suggester.h"
#include "storage/base/status_macros.h"

namespace traceq::server {
namespace {

namespace fs = std::filesystem;

constexpr int kDefaultPageSize = 1000;
constexpr int kMaxPageSize = 10'000;
constexpr size_t kMaxEntriesPerPage = 200'000;
constexpr size_t kMaxEntriesForSuggestions = 20'000;

// Does not quote the field's value, which may be long or binary.
absl::Status MakeListingFieldError(const std::string& field,
                                   absl::string_view requirement) {
  return AttachDetails(
      absl::InvalidArgumentError(absl::StrCat(field, " ", requirement)),
      {.reason = error_reasons::kInvalidValue, .field = field});
}

absl::Status ValidateListRequest(const v1::ListTracesRequest& request) {
  if (request.page_size() < 0) {
    return MakeInvalidValueError("page_size",
                                 "must be positive, or 0 for the default",
                                 request.page_size());
  }
  if (request.folder().size() > PATH_MAX) {
    return MakeListingFieldError(
        "folder", absl::StrCat("must have at most ", PATH_MAX, " bytes, got ",
                               request.folder().size()));
  }
  if (request.folder().contains('\0')) {
    return MakeListingFieldError("folder", "must not contain a NUL byte");
  }
  return absl::OkStatus();
}

// A page token encodes the listed directory, a NUL byte and the next entry's
// path relative to that directory.
std::string EncodePageToken(const std::string& directory,
                            std::span<const std::string> next_path) {
  return absl::WebSafeBase64Escape(directory + '\0' +
                                   absl::StrJoin(next_path, "/"));
}

// Returns the components of the next entry's path; none for an empty token.
absl::StatusOr<std::vector<std::string>> DecodePageToken(
    const std::string& directory, const std::string& page_token) {
  std::vector<std::string> next_path;
  if (page_token.empty()) return next_path;
  const std::string prefix = directory + '\0';
  std::string text;
  if (!absl::WebSafeBase64Unescape(page_token, &text) ||
      !text.starts_with(prefix)) {
    return MakeListingFieldError(
        "page_token",
        "must be the next_page_token of a listing of the same directory");
  }
  next_path = absl::StrSplit(text.substr(prefix.size()), '/');
  return next_path;
}

}  // namespace

absl::StatusOr<v1::ListTracesResponse> Catalog::List(
    const AccessScope& scope, const v1::ListTracesRequest& request) {
  return ListPage(scope, request, kMaxEntriesPerPage);
}

absl::StatusOr<v1::ListTracesResponse> Catalog::ListPage(
    const AccessScope& scope, const v1::ListTracesRequest& request,
    size_t max_entries) {
  RETURN_IF_ERROR(ValidateListRequest(request));
  ASSIGN_OR_RETURN(const std::vector<std::string> resume_path,
                   DecodePageToken(request.folder(), request.page_token()));
  int page_size = std::min(request.page_size(), kMaxPageSize);
  if (page_size == 0) page_size = kDefaultPageSize;
  CatalogWalker walker(store_, candidate_cache_,
                       {.max_traces = page_size, .max_entries = max_entries});

  const fs::path path = scope.ToRelativePath(request.folder());
  const absl::StatusOr<ConfinedDirectory> root =
      scope.GetConfinedRoot(request.folder());
  bool is_last_page = false;
  if (root.ok()) {
    ASSIGN_OR_RETURN(const ConfinedDirectory directory,
                     root->OpenSubdirectory(path));
    is_last_page = walker.VisitDirectory(directory, resume_path);
  } else if (path == "." || !scope.ListGrantsUnder(path).empty()) {
    is_last_page = walker.VisitGrants(scope, path, resume_path);
  } else {
    return root.status();
  }

  v1::ListTracesResponse page = walker.TakePage();
  if (!is_last_page) {
    page.set_next_page_token(
        EncodePageToken(request.folder(), walker.current_path()));
  }
  return page;
}

v1::ListTracesResponse Catalog::ListNearestAncestor(const AccessScope& scope,
                                                    fs::path path) {
  while (path.has_relative_path()) {
    path = path.parent_path();
    v1::ListTracesRequest request;
    request.set_folder(path);
    absl::StatusOr<v1::ListTracesResponse> page =
        ListPage(scope, request, kMaxEntriesForSuggestions);
    if (page.ok()) return *std::move(page);
  }
  return {};
}

std::string Catalog::SuggestTraces(const AccessScope& scope,
                                   const std::string& path) {
  const fs::path requested_path = scope.ToRelativePath(path);
  const v1::ListTracesResponse page =
      ListNearestAncestor(scope, requested_path);
  NameSuggester suggester(requested_path.string());
  const auto add_candidate = [&suggester](const fs::path& candidate) {
    suggester.AddCandidate(candidate.string());
    suggester.AddCandidate(candidate.string(), candidate.filename().string());
  };
  // Suggests each trace by its directory, and also by its anchor file if
  // `requested_path` has an extension or the anchor is in the root.
  for (const v1::TraceEntry& entry : page.traces()) {
    const fs::path anchor = entry.trace();
    const fs::path directory = anchor.parent_path();
    if (requested_path.has_extension() || directory.empty()) {
      add_candidate(anchor);
    }
    if (!directory.empty()) add_candidate(directory);
  }
  return suggester.FormatSuggestions();
}

}  // namespace traceq::server
