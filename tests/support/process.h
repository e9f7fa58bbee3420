#ifndef TESTS_SUPPORT_PROCESS_H_
#define TESTS_SUPPORT_PROCESS_H_

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "tests/support/files.h"

namespace traceq::testing {

using StringList = std::vector<std::string>;

struct ProcessResult {
  StringList GetLines() const;

  // 128 + the signal number if a signal terminated the process.
  int exit_code = 0;
  std::string stdout_text;
  std::string stderr_text;
};

// A child process whose stdout and stderr are redirected to temporary files.
// The destructor kills it if it is still running.
class Process {
 public:
  // If `discard_output`, redirects stdout to /dev/null.
  explicit Process(const StringList& command, bool discard_output = false);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  // Another process may have this id after Wait() or Stop().
  pid_t pid() const { return pid_; }
  bool IsRunning() const;
  std::string ReadStderr() const { return ReadFile(directory_ / "err"); }
  // Returns the peak resident set size. After Wait(), it also covers the
  // process's children.
  size_t GetPeakRssBytes() const;
  // Waits for the process to exit. Later calls return the same result.
  ProcessResult Wait();
  // Sends `signal`, unless Wait() has reaped the process, and calls Wait().
  ProcessResult Stop(int signal);

 private:
  void Reap();

  TempDirectory directory_;
  pid_t pid_ = 0;
  std::optional<int> exit_code_;  // Set once the process has been reaped.
  size_t peak_rss_bytes_ = 0;
};

inline ProcessResult RunProgram(const StringList& command) {
  return Process(command).Wait();
}
inline ProcessResult RunShell(const std::string& script) {
  return RunProgram({"bash", "-c", script});
}

// Returns the path of the project's executable `name`.
std::string GetProgramPath(const std::string& name);
bool IsInstalled(const std::string& program);

}  // namespace traceq::testing

#endif  // TESTS_SUPPORT_PROCESS_H_
