// Declarative descriptions of commands and their flags. Only main.cc depends on
// the argument parser.

#ifndef CLIENT_CLI_CORE_COMMAND_H_
#define CLIENT_CLI_CORE_COMMAND_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "client/cli/core/session.h"

namespace traceq::cli {

struct Flag {
  // A name without leading dashes declares a positional argument, which is
  // required unless the name is in square brackets.
  std::string name;
  std::string value_name;  // Empty for a switch.
  std::string help;
  // Called with the value of each occurrence. Returns INVALID_ARGUMENT, with
  // the reason, for an invalid value.
  std::function<absl::Status(const std::string&)> set_value;
  // Shell completion candidates, unless `value_name` determines them.
  std::vector<std::string> choices = {};
  // The request fields or ConnectOptions that the flag sets, for error
  // messages. If empty, the field has the flag's name: `changes_only` for
  // --changes-only, and `trace` for TRACE.
  std::vector<std::string> fields = {};
};

struct Command {
  std::string name;
  std::string summary;
  std::string example;
  std::vector<Flag> flags = {};
  std::function<absl::Status(Session&)> run = {};
};

Flag MakeSwitch(std::string name, std::string help, std::function<void()> set);
Flag MakeTextFlag(std::string name, std::string value_name, std::string help,
                  std::string* target);
// Accepts an integer in [1, max_value].
Flag MakeCountFlag(std::string name, std::string help,
                   std::function<void(uint64_t)> set,
                   uint64_t max_value = ~uint64_t{0});
// Accepts a comma-separated list. A comma inside brackets, as in a C++
// signature, or escaped as "\," is not a separator.
Flag MakeListFlag(std::string name, std::string help,
                  google::protobuf::RepeatedPtrField<std::string>* target);

// Returns `flag` with `fields` as its Flag::fields.
Flag WithFields(std::vector<std::string> fields, Flag flag);

Flag MakeTraceArgument(std::string* target);
Flag MakeLocationsFlag(v1::Selection& selection);
// Adds --from, --to and --locations.
void AddSelectionFlags(v1::Selection& selection, Command& command);
// Adds --limit, --resume and --compress.
void AddReadFlags(v1::ReadOptions& options, Command& command);

// A command whose flags populate a Request, and which prints the result.
template <typename Request>
class RecordCommand : public Command {
 public:
  RecordCommand(std::string name, std::string summary, std::string example,
                RecordPrinter::Layout layout = {})
      : Command{std::move(name), std::move(summary), std::move(example)} {
    flags.push_back(MakeTraceArgument(request_->mutable_trace()));
    run = [request = request_, layout = std::move(layout)](Session& session) {
      return session.Print(*request, layout);
    };
  }

  // The reference stays valid as long as any copy of the command exists.
  Request& request() { return *request_; }
  void Add(Flag flag) { flags.push_back(std::move(flag)); }
  void AddSelection() {
    AddSelectionFlags(*request_->mutable_selection(), *this);
  }
  Command Finish() {
    AddReadFlags(*request_->mutable_options(), *this);
    return *this;
  }

 private:
  std::shared_ptr<Request> request_ = std::make_shared<Request>();
};

// The command groups, in the order of `traceq --help`.
std::vector<Command> MakeTraceCommands();
std::vector<Command> MakeRecordCommands();
std::vector<Command> MakeAnalysisCommands();
std::vector<Command> MakeMetricCommands();
std::vector<Command> MakeExportCommands();

}  // namespace traceq::cli

#endif  // CLIENT_CLI_CORE_COMMAND_H_
