#include "client/cli/output/trace_event_writer.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <format>
#include <span>

#include "absl/numeric/int128.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "client/cli/output/escape.h"
#include "client/cli/output/labels.h"
#include "client/cli/output/numbers.h"

namespace traceq::cli {
namespace {

// Writes `ticks` to `out` in microseconds, truncated to picoseconds and without
// trailing zeros, and returns the end of the text. Equal ticks give equal text,
// so adjacent or nested slices remain so in the export.
char* WriteMicroseconds(uint64_t ticks, uint64_t ticks_per_second, char* out) {
  constexpr uint64_t kMillion = 1'000'000;
  constexpr uint64_t kNanosecondsPerSecond = 1'000'000'000;
  uint64_t whole_microseconds = ticks / 1000;
  uint64_t fraction_picoseconds = ticks % 1000 * 1000;
  if (ticks_per_second != kNanosecondsPerSecond) {
    const absl::uint128 picoseconds =
        absl::uint128(ticks) * (kMillion * kMillion) / ticks_per_second;
    whole_microseconds = static_cast<uint64_t>(
        std::min<absl::uint128>(picoseconds / kMillion, ~uint64_t{0}));
    fraction_picoseconds = static_cast<uint64_t>(picoseconds % kMillion);
  }
  char* end = WriteInteger(whole_microseconds, out);
  if (fraction_picoseconds == 0) return end;
  *end++ = '.';
  end = WritePaddedInteger(fraction_picoseconds, 6, end);
  while (end[-1] == '0') --end;
  return end;
}

std::string FormatNumberOrNull(uint64_t value) {
  return value == wire::kNone ? "null" : absl::StrCat(value);
}

}  // namespace

void TraceEventWriter::AddLocation(const client::Record& definition) {
  const uint64_t group = definition["location_group"];
  threads_[definition["id"]] = {definition.Text("name"), group};
  Process& process = processes_[group];
  ++process.thread_count;
  if (process.thread_count > 1 || group == wire::kNone) return;
  process.name = GetNameOrId(definition, "location_group");
  if (definition["rank"] != wire::kNone &&
      !absl::StrContains(absl::AsciiStrToLower(process.name), "rank")) {
    absl::StrAppend(&process.name, " (rank ", definition["rank"], ")");
  }
}

void TraceEventWriter::Begin(const v1::ReadSlicesRequest& request,
                             const v1::Header& header, Output& output) {
  has_all_locations_ = request.selection().locations().empty();
  output_ = &output;
  trace_ = header.trace();
  from_ = header.totals().at("from");
  to_ = header.totals().at("to");
  output.Append(std::format(
      R"({{"displayTimeUnit":"ns","otherData":{{"trace":{},"complete":{},)"
      R"("origin_ticks":"{}","ticks_per_second":"{}"}},"traceEvents":[)",
      EscapeForJson(request.trace()), trace_.complete(), trace_.begin(),
      trace_.ticks_per_second()));
}

const TraceEventWriter::Thread& TraceEventWriter::GetOrAddThread(
    uint64_t location) {
  Thread& thread = threads_[location];
  if (!thread.json_ids.empty()) return thread;
  Process& process = processes_[thread.group];
  if (process.id == 0) {
    process.id = ++last_id_;
    WriteNameEvent("process", std::format(R"("pid":{},"tid":0)", process.id),
                   process.name.empty() ? "locations" : process.name);
  }
  if (thread.name.empty()) thread.name = absl::StrCat("location ", location);
  const size_t thread_id = ++last_id_;
  thread.json_ids = std::format(R"("pid":{},"tid":{})", process.id, thread_id);
  WriteNameEvent("thread", thread.json_ids, thread.name);
  return thread;
}

// The first event is always a name event, so only this function may need to
// omit the comma.
void TraceEventWriter::WriteNameEvent(absl::string_view entity_type,
                                      absl::string_view json_ids,
                                      absl::string_view name) {
  output_->Append(has_events_ ? ",\n" : "\n");
  has_events_ = true;
  output_->Append(absl::StrCat(R"({"ph":"M",)", json_ids, R"(,"name":")",
                               entity_type, R"(_name","args":{"name":)",
                               EscapeForJson(name), "}}"));
}

void TraceEventWriter::WriteEvent(absl::string_view phase, const Thread& thread,
                                  uint64_t ticks,
                                  absl::string_view json_members) {
  constexpr size_t kFixedBytes = 64;
  char* out = output_->Reserve(kFixedBytes + thread.json_ids.size() +
                               json_members.size());
  const auto append = [&out](absl::string_view text) {
    out = std::ranges::copy(text, out).out;
  };
  append(",\n{\"ph\":\"");
  append(phase);
  append("\",");
  append(thread.json_ids);
  append(",\"ts\":");
  out = WriteMicroseconds(ticks - std::min(ticks, trace_.begin()),
                          trace_.ticks_per_second(), out);
  append(",");
  append(json_members);
  append("}");
  output_->Commit(out);
  output_->FlushIfFull();
}

void TraceEventWriter::AddSlices(const client::Batch& edges) {
  const wire::Table* table = edges.FindTable("slice_edge");
  if (table == nullptr) return;
  const std::span<const uint64_t> regions = table->Column("region");
  const std::span<const uint64_t> open_flags = table->Column("opens");
  const std::span<const uint64_t> clipped_flags = table->Column("cut");
  const Thread* thread = nullptr;
  for (size_t i = 0; i < edges.size(); ++i) {
    if (i == 0 || edges.locations()[i] != edges.locations()[i - 1]) {
      thread = &GetOrAddThread(edges.locations()[i]);
      locations_with_slices_.insert(edges.locations()[i]);
    }
    std::string& name = slice_names_[regions[i]];
    if (name.empty()) {
      const client::Record edge = {&edges.schema(), table, i, edges.times()[i],
                                   edges.locations()[i]};
      name = std::format(R"("name":{},"cat":{})",
                         EscapeForJson(GetNameOrId(edge, "region")),
                         EscapeForJson(edge.Text("paradigm")));
    }
    const char* phase = open_flags[i] != 0 ? "B" : "E";
    if (clipped_flags[i] == 0) {
      WriteEvent(phase, *thread, edges.times()[i], name);
    } else {
      WriteEvent(
          phase, *thread, edges.times()[i],
          absl::StrCat(name, R"(,"args":{"cut_at_)",
                       open_flags[i] != 0 ? "start" : "end", R"(":true})"));
    }
  }
}

void TraceEventWriter::AddMessage(const client::Record& message) {
  const auto is_exported = [&](absl::string_view time_field,
                               absl::string_view location_field) {
    return IsInWindow(message[time_field]) &&
           (has_all_locations_ ||
            locations_with_slices_.contains(message[location_field]));
  };
  const bool has_send = is_exported("send_time", "send_location");
  const bool has_receive = is_exported("receive_time", "receive_location");
  const std::string message_members = absl::StrCat(
      R"("cat":"message","args":{"sender":)",
      FormatNumberOrNull(message["sender"]), R"(,"receiver":)",
      FormatNumberOrNull(message["receiver"]), R"(,"communicator":)",
      EscapeForJson(message.Text("communicator")), R"(,"tag":)",
      FormatNumberOrNull(message["tag"]), R"(,"bytes":)",
      FormatNumberOrNull(message["bytes"]), R"(,"status":)",
      EscapeForJson(message.Text("status")), "}");
  if (has_send && has_receive &&
      message["send_time"] <= message["receive_time"]) {
    ++flow_count_;
    const std::string flow_members = absl::StrCat(
        R"("name":"message","id":)", flow_count_, ",", message_members);
    WriteEvent("s", GetOrAddThread(message["send_location"]),
               message["send_time"], flow_members);
    WriteEvent("f", GetOrAddThread(message["receive_location"]),
               message["receive_time"], R"("bp":"e",)" + flow_members);
    return;
  }
  if (has_send) {
    WriteEvent("i", GetOrAddThread(message["send_location"]),
               message["send_time"],
               R"("name":"send","s":"t",)" + message_members);
  }
  if (has_receive) {
    WriteEvent("i", GetOrAddThread(message["receive_location"]),
               message["receive_time"],
               R"("name":"receive","s":"t",)" + message_members);
  }
}

void TraceEventWriter::BeginSeries(const std::string& title,
                                   const Thread& thread,
                                   const client::Record& sample) {
  current_series_ = {sample["metric"], sample.location};
  // Viewers merge same-name counters within a process, so make the name unique.
  std::string name = title;
  if (processes_[thread.group].thread_count > 1) {
    absl::StrAppend(&name, " on ", thread.name);
  }
  const bool is_unique = used_counter_names_.emplace(thread.group, name).second;
  if (!is_unique) {
    absl::StrAppend(&name, " (#", sample["metric"], " on location ",
                    sample.location, ")");
  }
  counter_name_ = EscapeForJson(name);
}

void TraceEventWriter::AddSample(const std::string& title,
                                 const client::Record& sample) {
  const double value = sample.Number("value");
  if (sample.time >= to_ || from_ == to_ || !std::isfinite(value)) return;
  const Thread& thread = GetOrAddThread(sample.location);
  if (current_series_ != std::pair(sample["metric"], sample.location)) {
    BeginSeries(title, thread, sample);
  }
  std::array<char, kMaxNumberBytes> digits = {};
  const absl::string_view value_text(
      digits.data(), WriteShortestFloat(value, digits.data()) - digits.data());
  WriteEvent("C", thread, std::max(sample.time, from_),
             absl::StrCat(R"("name":)", counter_name_, R"(,"args":{"value":)",
                          value_text, "}"));
}

void TraceEventWriter::End() { output_->Append("\n]}\n"); }

}  // namespace traceq::cli
