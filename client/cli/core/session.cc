#include "client/cli/core/session.h"

#include "absl/strings/str_cat.h"
#include "client/cli/output/escape.h"

namespace traceq::cli {

void WriteDiagnostic(absl::string_view message) {
  WriteToStderr(absl::StrCat("traceq: ", EscapeForTerminal(message), "\n"));
}

client::CallOptions Session::MakeCallOptions() {
  return {.on_indexing =
              [this](const v1::Gauge& progress_bytes) {
                progress_bar_.Show("indexing", progress_bytes);
              },
          .on_reconnecting =
              [this] { PrintDiagnostic("lost the connection; reconnecting"); }};
}

absl::StatusOr<v1::TraceInfo> Session::GetTrace(const std::string& trace) {
  absl::StatusOr<v1::TraceInfo> info =
      client_.GetTrace(trace, MakeCallOptions());
  progress_bar_.Clear();
  if (info.ok() && !info->summary().complete()) has_data_loss_ = true;
  return info;
}

absl::Status Session::Drain(
    client::RecordStream& stream,
    absl::FunctionRef<void(const client::Batch&)> callback, Output* sink) {
  if (!stream.trace().complete()) has_data_loss_ = true;
  Output& output = sink == nullptr ? output_ : *sink;
  const bool is_terminal = output.is_terminal();
  while (output.status().ok() && stream.Next()) {
    if (is_terminal && stream.batch().size() > 0) {
      progress_bar_.Clear();
    } else {
      progress_bar_.Show("reading", stream.progress().bytes());
    }
    callback(stream.batch());
    output.Flush();
  }
  progress_bar_.Clear();
  if (!output.status().ok()) return output.status();
  for (const std::string& note : stream.notes()) PrintDiagnostic(note);
  return stream.status();
}

absl::Status Session::DrainRecords(
    absl::StatusOr<client::RecordStream> stream,
    absl::FunctionRef<void(const client::Record&)> callback, Output* sink) {
  if (!stream.ok()) return stream.status();
  return Drain(
      *stream,
      [&](const client::Batch& batch) {
        client::Batch::Walker walker(batch);
        while (!walker.done()) callback(walker.Take());
      },
      sink);
}

absl::Status Session::PrintStream(absl::StatusOr<client::RecordStream> stream,
                                  const RecordPrinter::Layout& layout) {
  if (!stream.ok()) return stream.status();
  RecordPrinter printer(stream->schema(), layout, format(), output_);
  absl::Status status =
      Drain(*stream, [&](const client::Batch& batch) { printer.Print(batch); });
  if (status.ok()) printer.Finish();
  if (!stream->finished() && output_.status().ok() &&
      !stream->cursor().empty()) {
    PrintDiagnostic(absl::StrCat(
        "to continue, repeat the command with --resume ", stream->cursor()));
  }
  return status;
}

void Session::PrintDiagnostic(absl::string_view message) {
  progress_bar_.Clear();
  WriteDiagnostic(message);
}

void Session::Finish() {
  progress_bar_.Clear();
  output_.Flush();
}

}  // namespace traceq::cli
