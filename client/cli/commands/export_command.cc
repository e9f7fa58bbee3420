#include <filesystem>
#include <memory>

#include "absl/strings/str_cat.h"
#include "client/cli/core/command.h"
#include "client/cli/output/labels.h"
#include "client/cli/output/output_file.h"
#include "client/cli/output/trace_event_writer.h"
#include "client/cli/output/units.h"
#include "storage/base/status_macros.h"

namespace traceq::cli {
namespace {

using client::Record;

// The `export` command: writes slices, messages and metrics as Trace Event
// JSON.
class TraceExporter {
 public:
  Command ToCommand(const std::shared_ptr<TraceExporter>& self) {
    Command command = {
        "export",
        "Write a window as Trace Event JSON, for the Perfetto UI",
        "traceq export melt --from 1s --to 2s --output window.json",
        {MakeTraceArgument(slices_request_.mutable_trace()),
         MakeTextFlag("--output", "FILE", "The file, or - for standard output",
                      &output_path_)},
        [self](Session& session) { return self->Run(session); }};
    AddSelectionFlags(*slices_request_.mutable_selection(), command);
    command.flags.push_back(MakeSwitch("--no-messages",
                                       "Omit the flows of messages",
                                       [this] { include_messages_ = false; }));
    command.flags.push_back(MakeSwitch("--no-metrics",
                                       "Omit the counters of metrics",
                                       [this] { include_metrics_ = false; }));
    return command;
  }

 private:
  template <typename Request>
  Request MakeRequest() const {
    Request request;
    request.set_trace(slices_request_.trace());
    if constexpr (requires { request.selection(); }) {
      *request.mutable_selection() = slices_request_.selection();
    }
    return request;
  }

  absl::Status Run(Session& session) {
    if (output_path_.empty()) {
      return absl::InvalidArgumentError(
          "--output is required; pass a file, or - for standard output");
    }
    RETURN_IF_ERROR(WriteFileAtomically(
        output_path_, [&](Output& file) { return WriteJson(session, file); }));
    WarnIfFileIsLarge(session);
    return absl::OkStatus();
  }

  void WarnIfFileIsLarge(Session& session) const {
    constexpr uint64_t kLargeFileBytes = 500 << 20;
    std::error_code error;
    const uint64_t file_bytes = std::filesystem::file_size(output_path_, error);
    if (error || file_bytes <= kLargeFileBytes) return;
    session.PrintDiagnostic(
        absl::StrCat(output_path_, " has ", FormatBytes(file_bytes),
                     ", which a browser may not open; if so, choose "
                     "a shorter window or fewer locations"));
  }

  absl::Status WriteJson(Session& session, Output& file) {
    RETURN_IF_ERROR(WriteSlices(session, file));
    if (include_messages_) RETURN_IF_ERROR(WriteFlows(session, file));
    if (include_metrics_) RETURN_IF_ERROR(WriteCounters(session, file));
    writer_.End();
    return absl::OkStatus();
  }

  absl::Status WriteSlices(Session& session, Output& file) {
    auto locations_request = MakeRequest<v1::ReadDefinitionsRequest>();
    locations_request.add_kinds("location");
    RETURN_IF_ERROR(session.ForEachRecord(
        locations_request,
        [&](const Record& location) { writer_.AddLocation(location); }));
    ASSIGN_OR_RETURN(client::RecordStream stream,
                     session.Open(slices_request_));
    writer_.Begin(slices_request_, stream.schema().header(), file);
    return session.Drain(
        stream, [&](const client::Batch& edges) { writer_.AddSlices(edges); },
        &file);
  }

  absl::Status WriteFlows(Session& session, Output& file) {
    return session.ForEachRecord(
        MakeRequest<v1::MatchMessagesRequest>(),
        [&](const Record& message) { writer_.AddMessage(message); }, &file);
  }

  // Sends one request per metric id, because metrics with the same name cannot
  // be requested together.
  absl::Status WriteCounters(Session& session, Output& file) {
    std::vector<std::pair<uint64_t, std::string>> metrics;
    RETURN_IF_ERROR(session.ForEachRecord(
        MakeRequest<v1::ListMetricsRequest>(), [&](const Record& metric) {
          metrics.emplace_back(metric["id"], FormatMetricTitle(metric));
        }));
    auto request = MakeRequest<v1::ReadSeriesRequest>();
    request.set_edges(true);
    for (const auto& [id, title] : metrics) {
      request.mutable_source()->set_metric(absl::StrCat("#", id));
      RETURN_IF_ERROR(session.ForEachRecord(
          request,
          [&](const Record& sample) { writer_.AddSample(title, sample); },
          &file));
    }
    return absl::OkStatus();
  }

  v1::ReadSlicesRequest slices_request_;
  std::string output_path_;
  bool include_messages_ = true;
  bool include_metrics_ = true;
  TraceEventWriter writer_;
};

}  // namespace

std::vector<Command> MakeExportCommands() {
  const auto exporter = std::make_shared<TraceExporter>();
  return {exporter->ToCommand(exporter)};
}

}  // namespace traceq::cli
