// The commands `ls`, `health`, `index` and `info`.

#include <format>
#include <map>
#include <memory>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "client/cli/core/command.h"
#include "client/cli/output/escape.h"
#include "client/cli/output/units.h"
#include "storage/base/clock.h"
#include "storage/base/status_macros.h"

namespace traceq::cli {
namespace {

std::string GetIndexStateName(v1::IndexState state) {
  return absl::AsciiStrToLower(
      absl::StripPrefix(v1::IndexState_Name(state), "INDEX_STATE_"));
}

absl::Status PrintTraceList(v1::ListTracesRequest request, Session& session) {
  TableWriter table_writer(session.format(), {{"trace"}, {"format"}, {"state"}},
                           session.output());
  bool is_first_page = true;
  do {
    ASSIGN_OR_RETURN(const v1::ListTracesResponse page,
                     session.client().ListTraces(request));
    const auto write_rows = [&] {
      for (const v1::TraceEntry& entry : page.traces()) {
        table_writer.WriteRow(
            {table_writer.Escape(entry.trace()),
             table_writer.Escape(entry.format()),
             table_writer.Escape(GetIndexStateName(entry.state()))});
      }
    };
    if (is_first_page) table_writer.WriteHeader(write_rows);
    is_first_page = false;
    write_rows();
    session.output().Flush();
    request.set_page_token(page.next_page_token());
  } while (session.output().status().ok() && !request.page_token().empty());
  return absl::OkStatus();
}

std::string QuoteNumber(uint64_t number) {
  return absl::StrCat("\"", number, "\"");
}

void AppendJsonString(std::string* out, const std::string& text) {
  out->append(EscapeForJson(text));
}

// Formats `pairs` as an object in JSON, and as "KEY=VALUE;..." in CSV.
OwnedCell FormatPairs(const std::map<std::string, std::string>& pairs,
                      const TableWriter& table_writer) {
  if (table_writer.format() != Format::kJsonl) {
    return table_writer.Escape(
        absl::StrJoin(pairs, ";", absl::PairFormatter("=")));
  }
  const std::string members = absl::StrJoin(
      pairs, ",", absl::PairFormatter(AppendJsonString, ":", AppendJsonString));
  return {absl::StrCat("{", members, "}")};
}

std::string FormatAnomaliesAsJson(const v1::TraceInfo& info) {
  std::vector<std::string> objects;
  for (const v1::Anomaly& anomaly : info.anomalies()) {
    const std::string examples =
        absl::StrJoin(anomaly.examples(), ",", AppendJsonString);
    objects.push_back(std::format(
        R"({{"name":{},"count":{},"loses_data":{},"examples":[{}]}})",
        EscapeForJson(anomaly.name()), QuoteNumber(anomaly.count()),
        anomaly.loses_data(), examples));
  }
  return absl::StrCat("[", absl::StrJoin(objects, ","), "]");
}

// Prints `info` as a single CSV or JSON Lines row.
void PrintInfoRow(const v1::TraceInfo& info, Session& session) {
  TableWriter table_writer(session.format(),
                           {{"trace"},
                            {"format"},
                            {"events"},
                            {"locations"},
                            {"begin"},
                            {"end"},
                            {"ticks_per_second"},
                            {"definitions"},
                            {"index_bytes"},
                            {"complete"},
                            {"anomalies"},
                            {"properties"},
                            {"event_counts"}},
                           session.output());
  const bool is_json = session.format() == Format::kJsonl;
  std::map<std::string, std::string> anomalies;
  std::map<std::string, std::string> properties;
  std::map<std::string, std::string> event_counts;
  for (const v1::Anomaly& anomaly : info.anomalies()) {
    anomalies[anomaly.name()] = absl::StrCat(
        anomaly.count(), " (", absl::StrJoin(anomaly.examples(), " | "), ")");
  }
  for (const v1::Property& property : info.properties()) {
    properties[property.name()] = property.value();
  }
  for (const auto& [kind, count] : info.event_counts()) {
    event_counts[kind] = absl::StrCat(count);
  }

  const v1::TraceSummary& summary = info.summary();
  std::vector<OwnedCell> row = {table_writer.Escape(info.trace()),
                                table_writer.Escape(info.format())};
  for (const uint64_t number :
       {info.events(), info.locations(), summary.begin(), summary.end(),
        summary.ticks_per_second(), info.definitions(), info.index_bytes()}) {
    row.push_back({is_json ? QuoteNumber(number) : absl::StrCat(number)});
  }
  row.push_back({summary.complete() ? "true" : "false"});
  if (is_json) {
    row.push_back({FormatAnomaliesAsJson(info)});
  } else {
    row.push_back(FormatPairs(anomalies, table_writer));
  }
  row.push_back(FormatPairs(properties, table_writer));
  row.push_back(FormatPairs(event_counts, table_writer));
  table_writer.WriteHeader([] {});
  table_writer.WriteRow(row);
}

void PrintInfoReport(const v1::TraceInfo& info, Output& output) {
  const auto print_line = [&](absl::string_view name, absl::string_view value) {
    const std::string line = std::format("{:<28} {}", EscapeForTerminal(name),
                                         EscapeForTerminal(value));
    output.Append(absl::StripTrailingAsciiWhitespace(line));
    output.Append("\n");
  };
  const v1::TraceSummary& summary = info.summary();
  print_line("trace", info.trace());
  print_line("format", info.format());
  print_line("complete", summary.complete() ? "yes" : "no: data was lost");
  print_line("duration", FormatDuration(summary.end() - summary.begin(),
                                        summary.ticks_per_second()));
  print_line(
      "ticks",
      absl::StrCat("@", summary.begin(), " to @", summary.end(), ", ",
                   FormatCount(summary.ticks_per_second()), " a second"));
  print_line("locations", FormatCount(info.locations()));
  print_line("definitions", FormatCount(info.definitions()));
  print_line("events", FormatCount(info.events()));
  const std::map<std::string, uint64_t> sorted_event_counts(
      info.event_counts().begin(), info.event_counts().end());
  for (const auto& [kind, count] : sorted_event_counts) {
    print_line("  " + kind, FormatCount(count));
  }
  print_line("index", FormatBytes(info.index_bytes()));
  for (const v1::Property& property : info.properties()) {
    if (!property.value().empty()) {
      print_line(property.name(), property.value());
    }
  }
  print_line("anomalies", info.anomalies().empty() ? "none" : "");
  for (const v1::Anomaly& anomaly : info.anomalies()) {
    print_line("  " + anomaly.name(),
               absl::StrCat(FormatCount(anomaly.count()),
                            anomaly.loses_data() ? ", data lost. " : ". ",
                            anomaly.description()));
    // Only an anomaly that loses data shows more than one example.
    for (const std::string& example : anomaly.examples()) {
      print_line("", example);
      if (!anomaly.loses_data()) break;
    }
  }
}

Command MakeListCommand() {
  auto request = std::make_shared<v1::ListTracesRequest>();
  return {"ls",
          "List the traces under the daemon's root",
          "traceq ls runs/2026",
          {WithFields({"folder"},
                      MakeTextFlag("[DIRECTORY]", "DIRECTORY",
                                   "Only the traces under this directory",
                                   request->mutable_folder()))},
          [request](Session& session) {
            return PrintTraceList(*request, session);
          }};
}

Command MakeHealthCommand() {
  const auto check_health = [](Session& session) {
    constexpr absl::Duration kTimeout = absl::Seconds(30);
    return session.client().CheckHealth(
        {.deadline = GetSystemClock().GetWallTime() + kTimeout});
  };
  return {.name = "health",
          .summary = "Succeed if the daemon is serving, for probes and scripts",
          .example = "traceq health",
          .run = check_health};
}

Command MakeInfoCommand(std::string name, std::string summary,
                        bool is_detailed) {
  auto trace = std::make_shared<std::string>();
  std::string example = absl::StrCat("traceq ", name, " melt");
  return {std::move(name),
          std::move(summary),
          std::move(example),
          {MakeTraceArgument(trace.get())},
          [trace, is_detailed](Session& session) {
            const absl::StatusOr<v1::TraceInfo> info = session.GetTrace(*trace);
            if (!info.ok()) return info.status();
            if (session.format() != Format::kTable) {
              PrintInfoRow(*info, session);
            } else if (is_detailed) {
              PrintInfoReport(*info, session.output());
            } else {
              session.output().Append(absl::StrCat(
                  EscapeForTerminal(info->trace()), " is ready: ",
                  FormatCount(info->events()), " events, in an index of ",
                  FormatBytes(info->index_bytes()), "\n"));
            }
            return absl::OkStatus();
          }};
}

}  // namespace

std::vector<Command> MakeTraceCommands() {
  return {MakeListCommand(), MakeHealthCommand(),
          MakeInfoCommand(
              "index", "Index a trace now; other commands index it on demand",
              false),
          MakeInfoCommand(
              "info", "Describe a trace: its counts, time range and anomalies",
              true)};
}

}  // namespace traceq::cli
