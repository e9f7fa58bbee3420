#ifndef TESTS_SUPPORT_DAEMON_H_
#define TESTS_SUPPORT_DAEMON_H_

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "client/cpp/client.h"
#include "tests/support/process.h"
#include "tests/support/value_or_throw.h"

namespace traceq::testing {

// Polls `condition` until it is true. Returns false after a 20-second timeout.
bool WaitUntil(const std::function<bool()>& condition);

// Runs the traceqd binary with a temporary socket and index directory.
class Daemon {
 public:
  // If `root` is empty, serves an empty temporary directory.
  explicit Daemon(const fs::path& root = {}, StringList flags = {});

  const fs::path& root() const { return root_; }
  fs::path index_directory() const { return directory_ / "index"; }
  fs::path socket() const { return directory_ / "socket"; }
  std::string address() const { return "unix:" + socket().string(); }
  const client::Client& client() const { return *client_; }
  Process& process() { return *process_; }

  // Starts or restarts the daemon. Kills the previous process if it is running.
  void Start();

  // Returns the `traceq` command line that sends `arguments` to this daemon.
  StringList BuildCommand(StringList arguments) const;
  ProcessResult RunCli(StringList arguments) const {
    return RunProgram(BuildCommand(std::move(arguments)));
  }
  // Runs `traceq` with CSV output. Returns each row's values of `columns`,
  // joined by commas.
  StringList QueryCsvRows(StringList arguments,
                          const StringList& columns) const;

  // Calls `visit` with each record of the response to `request`, and returns
  // the finished stream.
  template <typename Request, typename Visitor>
  client::RecordStream ForEach(const Request& request, Visitor visit) const {
    client::RecordStream stream = ValueOrThrow(client_->Read(request));
    while (stream.Next()) {
      stream.batch().ForEach([&](const client::Record& record) {
        visit(record);
        return true;
      });
    }
    ValueOrThrow(stream.status());
    return stream;
  }

 private:
  TempDirectory directory_;
  fs::path root_;
  StringList flags_;
  std::unique_ptr<Process> process_;
  std::optional<client::Client> client_;
};

template <typename Request>
Request MakeRequest(const std::string& trace) {
  Request request;
  request.set_trace(trace);
  return request;
}

// Returns the count of the anomaly `name`, or 0 if `info` does not list it.
uint64_t GetAnomalyCount(const v1::TraceInfo& info, const std::string& name);

std::vector<StringList> ParseCsv(const std::string& text);

}  // namespace traceq::testing

#endif  // TESTS_SUPPORT_DAEMON_H_
