#include "storage/query/core/selection.h"

#include <algorithm>
#include <iterator>
#include <ranges>
#include <set>
#include <span>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "storage/base/error.h"
#include "storage/base/name_suggester.h"
#include "storage/base/status_macros.h"
#include "storage/query/core/names.h"

namespace traceq {
namespace {

// Limits the number of patterns in the request's `field`, because each is
// matched against every location, region or kind.
absl::Status CheckPatternCount(absl::string_view field,
                               std::span<const std::string> items) {
  constexpr ptrdiff_t kMaxPatterns = 1000;
  const ptrdiff_t pattern_count =
      std::ranges::count_if(items, [](const std::string& item) {
        return item.find_first_not_of("!0123456789") != std::string::npos;
      });
  if (pattern_count <= kMaxPatterns) return absl::OkStatus();
  return AttachDetails(
      absl::InvalidArgumentError(absl::StrCat(
          field, " must have at most ", kMaxPatterns, " names and ranges, got ",
          pattern_count, "; use globs or wider ranges")),
      {.reason = error_reasons::kLimitExceeded,
       .field = std::string(field),
       .value = absl::StrCat(kMaxPatterns)});
}

// Parses "N" or "FIRST-LAST" into an inclusive range.
std::optional<TimeRange> ParseIdRange(absl::string_view text) {
  const std::vector<absl::string_view> bounds =
      absl::StrSplit(text, absl::MaxSplits('-', 1));
  TimeRange id_range;
  if (!absl::SimpleAtoi(bounds.front(), &id_range.first) ||
      !absl::SimpleAtoi(bounds.back(), &id_range.last))
    return std::nullopt;
  return id_range;
}

std::vector<LocationId> FindLocationsById(const Index& index, TimeRange ids) {
  const std::span<const LocationId> locations = index.locations();
  return {std::ranges::lower_bound(locations, ids.first),
          std::ranges::upper_bound(locations, ids.last)};
}

std::vector<LocationId> FindLocationsByRank(const Index& index,
                                            TimeRange ranks) {
  std::vector<LocationId> locations;
  for (const LocationId location : index.locations()) {
    if (ranks.Contains(index.ranks().GetWorldRank(location))) {
      locations.push_back(location);
    }
  }
  return locations;
}

std::vector<LocationId> FindLocationsByStream(const Index& index,
                                              TimeRange stream_ids) {
  constexpr Kind kStream = GetDefinitionKind("stream");
  std::vector<LocationId> locations;
  index.definitions().ForEach(kStream, [&](RecordView stream) {
    if (!stream_ids.Contains(stream[0])) return;
    std::ranges::copy(stream.GetList(GetFieldIndex(kStream, "members")),
                      std::back_inserter(locations));
  });
  return locations;
}

std::vector<LocationId> FindLocationsByName(const Index& index,
                                            const std::string& pattern) {
  const auto matches_pattern = [&](absl::string_view name) {
    return NameMatches(pattern, name);
  };
  std::vector<LocationId> locations;
  for (const LocationId location : index.locations()) {
    const std::vector<std::string> names =
        index.definitions().GetAncestorNames(Type::kLocation, location);
    if (std::ranges::any_of(names, matches_pattern)) {
      locations.push_back(location);
    }
  }
  return locations;
}

std::string SuggestLocationNames(const Index& index, absl::string_view input) {
  NameSuggester suggester(input);
  for (const LocationId location : index.locations()) {
    for (const std::string& name :
         index.definitions().GetAncestorNames(Type::kLocation, location)) {
      suggester.AddCandidate(name);
    }
  }
  return suggester.FormatSuggestions();
}

absl::StatusOr<std::vector<LocationId>> ResolveSelector(
    const Index& index, absl::string_view selector) {
  if (selector == "*") {
    return std::ranges::to<std::vector>(index.locations());
  }
  absl::string_view text = selector;
  const bool by_rank = absl::ConsumePrefix(&text, "rank:");
  const bool by_stream = absl::ConsumePrefix(&text, "stream:");
  const std::optional<TimeRange> id_range = ParseIdRange(text);
  const bool by_name = !id_range && !by_rank && !by_stream;
  if (!by_name && (!id_range || id_range->empty())) {
    return MakeInvalidValueError(
        "locations", "must give a range in ascending order (0-7, rank:0-7)",
        selector);
  }

  std::vector<LocationId> locations;
  if (by_name) {
    locations = FindLocationsByName(index, std::string(text));
  } else if (by_stream) {
    locations = FindLocationsByStream(index, *id_range);
  } else if (by_rank) {
    locations = FindLocationsByRank(index, *id_range);
  } else {
    locations = FindLocationsById(index, *id_range);
  }
  if (!locations.empty()) return locations;

  std::string message = absl::StrCat("no location matches \"", selector, "\"");
  if (by_name) message += SuggestLocationNames(index, selector);
  return AttachUnknownName(absl::NotFoundError(message), "locations", selector);
}

// Returns the kinds of `stream` that a request may select.
KindSet GetSelectableKinds(Stream stream) {
  KindSet stream_kinds;
  for (size_t kind = 0; kind < kKinds.size(); ++kind) {
    stream_kinds[kind] = kKinds[kind].stream == stream;
  }
  return stream_kinds.reset(kinds::kOpenFrame);
}

absl::Status CreateUnknownKindError(absl::string_view name,
                                    const KindSet& valid_kinds) {
  std::string message =
      absl::StrCat("no record kind matches \"", name, "\"; choose from:");
  for (size_t kind = 0; kind < kKinds.size(); ++kind) {
    if (valid_kinds[kind]) absl::StrAppend(&message, " ", kKinds[kind].name);
  }
  return AttachUnknownName(absl::InvalidArgumentError(message), "kinds", name);
}

}  // namespace

bool Selection::ContainsLocation(LocationId location) const {
  return !locations || location == kUndefined ||
         std::ranges::binary_search(*locations, location);
}

TimeRange Selection::GetClippedRange(const Index& index) const {
  TimeRange clipped = range;
  if (range.first == 0) clipped.first = index.extent().first;
  if (range.last == ~Ticks{0}) clipped.last = index.extent().last;
  return clipped;
}

std::vector<const TrackEntry*> Selection::GetTracks(const Index& index,
                                                    Stream stream) const {
  std::vector<const TrackEntry*> tracks;
  if (!locations) {
    for (const TrackEntry& track : index.GetTracks(stream))
      tracks.push_back(&track);
    return tracks;
  }
  const auto add_track = [&](LocationId location) {
    if (const TrackEntry* track = index.FindTrack(stream, location))
      tracks.push_back(track);
  };
  for (const LocationId location : *locations) add_track(location);
  if (locations->empty() || locations->back() != kUndefined)
    add_track(kUndefined);
  return tracks;
}

absl::StatusOr<std::optional<std::vector<LocationId>>> ResolveLocations(
    const Index& index, std::span<const std::string> selectors) {
  if (selectors.empty()) return std::nullopt;
  RETURN_IF_ERROR(CheckPatternCount("locations", selectors));
  absl::flat_hash_set<LocationId> selected;
  for (const auto [position, item] : std::views::enumerate(selectors)) {
    absl::string_view selector = absl::StripAsciiWhitespace(item);
    const bool is_exclusion = absl::ConsumePrefix(&selector, "!");
    if (is_exclusion && position == 0) {
      selected.insert(index.locations().begin(), index.locations().end());
    }
    ASSIGN_OR_RETURN(const std::vector<LocationId> matching_ids,
                     ResolveSelector(index, selector));
    for (const LocationId id : matching_ids) {
      if (is_exclusion) {
        selected.erase(id);
      } else {
        selected.insert(id);
      }
    }
  }
  std::vector<LocationId> locations(selected.begin(), selected.end());
  std::ranges::sort(locations);
  return locations;
}

absl::StatusOr<absl::flat_hash_set<RegionId>> ResolveRegions(
    const Index& index, std::span<const std::string> names) {
  RETURN_IF_ERROR(CheckPatternCount("regions", names));
  absl::flat_hash_set<RegionId> regions;
  for (const std::string& name : std::ranges::to<std::set>(names)) {
    ASSIGN_OR_RETURN(
        const std::vector<uint64_t> ids,
        FindByName(index.definitions(), kinds::kRegion, name, "regions"));
    regions.insert(ids.begin(), ids.end());
  }
  return regions;
}

absl::StatusOr<KindSet> ResolveKinds(Stream stream,
                                     std::span<const std::string> names) {
  const KindSet stream_kinds = GetSelectableKinds(stream);
  if (names.empty()) return stream_kinds;
  RETURN_IF_ERROR(CheckPatternCount("kinds", names));
  KindSet selected_kinds;
  for (const std::string& name : names) {
    const std::string pattern =
        absl::AsciiStrToLower(absl::StripAsciiWhitespace(name));
    KindSet matching_kinds;
    for (size_t kind = 0; kind < kKinds.size(); ++kind) {
      matching_kinds[kind] =
          stream_kinds[kind] && NameMatches(pattern, kKinds[kind].name);
    }
    if (matching_kinds.none())
      return CreateUnknownKindError(name, stream_kinds);
    selected_kinds |= matching_kinds;
  }
  return selected_kinds;
}

}  // namespace traceq
