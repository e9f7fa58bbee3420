#include "tests/support/reference_analyzer.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

namespace traceq::testing {
namespace {

uint64_t GetFieldValue(const TestEvent& event, absl::string_view field) {
  return event.row.at(FindField(event.kind, field));
}

// Returns each event's time, raised to the maximum so far on its location.
std::vector<Ticks> ComputeMonotonicTimes(std::span<const TestEvent> events) {
  std::vector<Ticks> times;
  for (size_t i = 0; i < events.size(); ++i) {
    const bool is_first =
        i == 0 || events[i - 1].location != events[i].location;
    const Ticks previous_time = is_first ? 0 : times.back();
    times.push_back(std::max(previous_time, events[i].time));
  }
  return times;
}

}  // namespace

ReferenceAnalyzer::ReferenceAnalyzer(const IndexedTrace& index)
    : index_(*index), events_(index.ReadRecords()) {
  const auto has_same_location = [](const TestEvent& a, const TestEvent& b) {
    return a.location == b.location;
  };
  std::vector<int64_t> call_indices;
  for (const auto location_events :
       events_ | std::views::chunk_by(has_same_location)) {
    ReplayLocation(location_events, call_indices);
  }
  MatchMessages(call_indices);
}

void ReferenceAnalyzer::ReplayLocation(std::span<const TestEvent> events,
                                       std::vector<int64_t>& call_indices) {
  const std::vector<Ticks> times = ComputeMonotonicTimes(events);
  std::vector<size_t> open_visits;
  for (size_t i = 0; i < events.size(); ++i) {
    const TestEvent& event = events[i];
    const bool is_enter =
        event.kind == kinds::kEnter || event.kind == kinds::kContextEnter;
    const bool is_leave =
        event.kind == kinds::kLeave || event.kind == kinds::kContextLeave;
    if (is_enter) {
      open_visits.push_back(visits_.size());
      visits_.push_back({.enter_time = times[i],
                         .location = event.location,
                         .leave_time = times.back(),
                         .region = GetFieldValue(event, "region"),
                         .never_left = true});
    } else if (is_leave && !open_visits.empty()) {
      CloseVisit(GetFieldValue(event, "region"), times[i], open_visits);
    }
    call_indices.push_back(
        open_visits.empty() ? -1 : static_cast<int64_t>(open_visits.back()));

    std::vector<RegionId> stack;
    stack.reserve(open_visits.size());
    for (const size_t visit : open_visits) {
      stack.push_back(visits_[visit].region);
    }
    const Ticks next_time = times[std::min(i + 1, times.size() - 1)];
    const std::vector<RegionId>& interned_stack = *stacks_.insert(stack).first;
    intervals_[event.location].push_back(
        {times[i], next_time, &interned_stack, is_enter});
  }
}

void ReferenceAnalyzer::CloseVisit(RegionId region, Ticks time,
                                   std::vector<size_t>& open_visits) {
  auto closed_visit = open_visits.end() - 1;
  for (auto visit = open_visits.begin(); visit != open_visits.end(); ++visit) {
    if (visits_[*visit].region == region) closed_visit = visit;
  }
  visits_[*closed_visit].leave_time = time;
  visits_[*closed_visit].never_left = false;
  open_visits.erase(closed_visit);
}

void ReferenceAnalyzer::MatchMessages(
    const std::vector<int64_t>& call_indices) {
  // Event indices, keyed by the time and index of the event that posted them.
  using PostedEvents = std::map<std::pair<Ticks, size_t>, size_t>;
  struct Channel {
    PostedEvents sends;
    PostedEvents receives;
  };
  // Keyed by communicator, tag, sender and receiver.
  std::map<std::array<uint64_t, 4>, Channel> channels;
  std::map<std::pair<LocationId, uint64_t>, size_t> requests;
  std::set<size_t> cancelled;
  const std::vector<Ticks> monotonic_times = ComputeMonotonicTimes(events_);
  for (size_t i = 0; i < events_.size(); ++i) {
    const TestEvent& event = events_[i];

    size_t post_index = i;
    if (FindField(event.kind, "request") >= 0) {
      const std::pair key(event.location, GetFieldValue(event, "request"));
      if (event.kind == kinds::kIsend ||
          event.kind == GetEventKind("irecv_request")) {
        requests[key] = i;
      }
      if (event.kind == kinds::kIrecv && requests.contains(key)) {
        post_index = requests.extract(key).mapped();
      }
      if (event.kind == GetEventKind("request_cancelled") &&
          requests.contains(key)) {
        cancelled.insert(requests[key]);
      }
    }
    if (FindField(event.kind, "peer_world_rank") < 0) continue;
    const bool is_send =
        event.kind == kinds::kSend || event.kind == kinds::kIsend;
    const uint64_t rank = index_.ranks().GetWorldRank(event.location);
    const uint64_t peer = GetFieldValue(event, "peer_world_rank");
    const uint64_t sender = is_send ? rank : peer;
    const uint64_t receiver = is_send ? peer : rank;
    Channel& channel =
        channels[{GetFieldValue(event, "communicator"),
                  GetFieldValue(event, "tag"), sender, receiver}];
    PostedEvents& posted_events = is_send ? channel.sends : channel.receives;
    posted_events[{monotonic_times[post_index], post_index}] = i;
  }
  const auto make_endpoint = [&](size_t i) {
    return ReferenceEndpoint{events_[i].time, events_[i].location,
                             GetFieldValue(events_[i], "bytes"),
                             call_indices[i]};
  };
  for (const auto& [key, channel] : channels) {
    const auto [communicator, tag, sender, receiver] = key;
    auto receive = channel.receives.begin();
    for (const auto& [order, send] : channel.sends) {
      ReferenceMessage message = {sender, receiver, make_endpoint(send), {}};
      if (!cancelled.contains(send) && receive != channel.receives.end()) {
        message.receive = make_endpoint(receive->second);
        ++receive;
      }
      messages_.push_back(message);
    }
    for (; receive != channel.receives.end(); ++receive) {
      messages_.push_back(
          {sender, receiver, {}, make_endpoint(receive->second)});
    }
  }
}

std::vector<std::string> ReferenceAnalyzer::GetRowNames(
    const std::vector<RegionId>& stack, GroupBy group_by) const {
  std::vector<std::string> names;
  for (const RegionId region : stack) {
    std::string name(index_.regions().GetName(region));
    if (group_by == GroupBy::kParadigm) {
      name = enums::GetValueName(enums::kParadigm,
                                 index_.regions().GetParadigm(region));
    } else if (group_by == GroupBy::kPath && !names.empty()) {
      name = absl::StrCat(names.back(), "/", name);
    }
    names.push_back(std::move(name));
  }
  return names;
}

ReferenceProfile ReferenceAnalyzer::ComputeProfile(LocationId location,
                                                   TimeRange range,
                                                   GroupBy group_by) const {
  if (!intervals_.contains(location)) return {};
  std::map<const std::vector<RegionId>*, std::pair<uint64_t, Ticks>>
      totals_by_stack;
  for (const Interval& interval : intervals_.at(location)) {
    const Ticks from = std::max(interval.from, range.first);
    const Ticks to = std::min(interval.to, range.end());
    if (interval.starts_with_enter && range.Contains(interval.from)) {
      ++totals_by_stack[interval.stack].first;
    }
    if (from < to) totals_by_stack[interval.stack].second += to - from;
  }
  ReferenceProfile profile;
  for (const auto& [stack, totals] : totals_by_stack) {
    if (stack->empty()) continue;
    const auto [visit_count, ticks] = totals;
    const std::vector<std::string> names = GetRowNames(*stack, group_by);
    profile[names.back()][0] += visit_count;
    profile[names.back()][2] += ticks;
    if (ticks == 0) continue;
    // A recursive region counts once toward its inclusive time.
    for (const std::string& name : std::ranges::to<std::set>(names)) {
      profile[name][1] += ticks;
    }
  }
  return profile;
}

std::string ReferenceAnalyzer::GetStackPath(LocationId location,
                                            Ticks time) const {
  if (!intervals_.contains(location)) return "";
  const std::vector<RegionId>* stack = nullptr;
  for (const Interval& interval : intervals_.at(location)) {
    if (interval.from <= time) stack = interval.stack;
  }
  if (stack == nullptr) return "";
  return absl::StrJoin(GetRowNames(*stack, GroupBy::kRegion), "/");
}

RowFields::RowFields(const TestEvent& record) {
  const auto fields = record.spec().declared_fields();
  auto next = record.row.begin();
  for (size_t f = 0; f < fields.size();
       f += 1 + fields[f].element_field_count) {
    const std::string name(fields[f].name);
    const auto value_count =
        static_cast<ptrdiff_t>(*next * fields[f].element_field_count);
    numbers[name] = *next;
    ++next;
    if (fields[f].type == Type::kText) {
      texts[name].assign(next, next + value_count);
    }
    if (fields[f].type == Type::kList) list.assign(next, next + value_count);
    next += value_count;
  }
}

}  // namespace traceq::testing
