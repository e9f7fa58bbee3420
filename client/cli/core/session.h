#ifndef CLIENT_CLI_CORE_SESSION_H_
#define CLIENT_CLI_CORE_SESSION_H_

#include <unistd.h>

#include <optional>
#include <string>
#include <utility>

#include "absl/functional/function_ref.h"
#include "client/cli/output/output.h"
#include "client/cli/output/progress_bar.h"
#include "client/cli/output/record_printer.h"
#include "client/cpp/client.h"

namespace traceq::cli {

// Prints `message`, escaped, as one line on standard error.
void WriteDiagnostic(absl::string_view message);

// The state of one command invocation: client, output and progress bar.
class Session {
 public:
  Session(client::Client client, std::optional<Format> format)
      : client_(std::move(client)), format_(format) {}

  const client::Client& client() const { return client_; }
  Format format() const { return format_.value_or(Format::kTable); }
  bool has_explicit_format() const { return format_.has_value(); }
  Output& output() { return output_; }
  // Whether any result came from a trace that lost data.
  bool has_data_loss() const { return has_data_loss_; }

  absl::StatusOr<v1::TraceInfo> GetTrace(const std::string& trace);

  template <typename Request>
  absl::StatusOr<client::RecordStream> Open(const Request& request) {
    return client_.Read(request, MakeCallOptions());
  }
  // Calls `callback` for each batch of `stream`, shows progress and prints the
  // daemon's notes. Stops when a write to `sink` (default: output()) fails.
  absl::Status Drain(client::RecordStream& stream,
                     absl::FunctionRef<void(const client::Batch&)> callback,
                     Output* sink = nullptr);

  // Sends `request` and calls `callback` for each record of the result.
  template <typename Request>
  absl::Status ForEachRecord(
      const Request& request,
      absl::FunctionRef<void(const client::Record&)> callback,
      Output* sink = nullptr) {
    return DrainRecords(Open(request), callback, sink);
  }

  // Sends `request` and prints the result in format().
  template <typename Request>
  absl::Status Print(const Request& request,
                     const RecordPrinter::Layout& layout = {}) {
    return PrintStream(Open(request), layout);
  }

  // Clears the progress bar and calls WriteDiagnostic().
  void PrintDiagnostic(absl::string_view message);

  // Clears the progress bar and flushes output().
  void Finish();

 private:
  client::CallOptions MakeCallOptions();
  absl::Status DrainRecords(
      absl::StatusOr<client::RecordStream> stream,
      absl::FunctionRef<void(const client::Record&)> callback, Output* sink);
  absl::Status PrintStream(absl::StatusOr<client::RecordStream> stream,
                           const RecordPrinter::Layout& layout);

  const client::Client client_;
  const std::optional<Format> format_;
  Output output_{STDOUT_FILENO};
  ProgressBar progress_bar_;
  bool has_data_loss_ = false;
};

}  // namespace traceq::cli

#endif  // CLIENT_CLI_CORE_SESSION_H_
