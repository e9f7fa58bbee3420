#include "client/cli/completion/completion.h"

#include <algorithm>
#include <cstdint>

#include "client/cli/output/escape.h"
#include "storage/base/clock.h"

namespace traceq::cli {
namespace {

using StringList = std::vector<std::string>;

constexpr absl::Duration kCompletionTimeout = absl::Seconds(2);

client::CallOptions MakeTimeoutOptions() {
  return {.deadline = GetSystemClock().GetWallTime() + kCompletionTimeout};
}

// Completes `prefix` by one path component, like file name completion.
StringList ListTracePaths(const client::Client& client,
                          const std::string& prefix) {
  v1::ListTracesRequest request;
  request.set_folder(prefix.substr(0, prefix.rfind('/') + 1));
  request.set_page_size(INT32_MAX);
  const auto page = client.ListTraces(request, MakeTimeoutOptions());
  if (!page.ok()) return {};
  StringList traces;
  for (const v1::TraceEntry& entry : page->traces()) {
    const std::string& trace = entry.trace();
    const size_t slash_index = trace.find('/', prefix.size());
    traces.push_back(slash_index == std::string::npos
                         ? trace
                         : trace.substr(0, slash_index + 1));
  }
  return traces;
}

StringList ListDefinitionNames(const client::Client& client,
                               const std::string& trace,
                               const std::string& kind) {
  v1::ReadDefinitionsRequest request;
  request.set_trace(trace);
  request.add_kinds(kind);
  auto stream = client.Read(request, MakeTimeoutOptions());
  if (!stream.ok()) return {};
  StringList names;
  while (stream->Next()) {
    client::Batch::Walker walker(stream->batch());
    while (!walker.done()) names.push_back(walker.Take().Text("name"));
  }
  return names;
}

// The parsed words before the one that is being completed.
struct PartialCommandLine {
  const Command* command = nullptr;
  std::vector<const Flag*> flags;
  StringList arguments;
  const Flag* pending_flag = nullptr;
};

PartialCommandLine ParsePartialCommandLine(std::span<const Command> commands,
                                           std::span<const Flag> common_flags,
                                           std::span<const std::string> words) {
  PartialCommandLine line;
  for (const Flag& flag : common_flags) line.flags.push_back(&flag);
  for (const std::string& word : words) {
    if (line.pending_flag != nullptr) {
      line.pending_flag->set_value(word).IgnoreError();
      line.pending_flag = nullptr;
    } else if (word.starts_with('-')) {
      for (const Flag* flag : line.flags) {
        if (flag->name == word && !flag->value_name.empty()) {
          line.pending_flag = flag;
        }
      }
    } else if (line.command != nullptr) {
      line.arguments.push_back(word);
    } else {
      const auto command = std::ranges::find(commands, word, &Command::name);
      if (command == commands.end()) continue;
      line.command = &*command;
      for (const Flag& flag : command->flags) line.flags.push_back(&flag);
    }
  }
  return line;
}

// Returns null if `line` has all of its command's positional arguments.
const Flag* FindNextPositionalFlag(const PartialCommandLine& line) {
  size_t argument_index = 0;
  for (const Flag* flag : line.flags) {
    if (flag->name.starts_with('-')) continue;
    if (argument_index == line.arguments.size()) return flag;
    ++argument_index;
  }
  return nullptr;
}

// Returns the kind of the definitions whose names `flag` takes, or "".
std::string GetDefinitionKind(const Flag& flag) {
  if (flag.value_name == "METRIC") return "metric_member";
  if (flag.value_name == "REGION" || flag.name == "--regions") return "region";
  if (flag.name == "--locations") return "location";
  return "";
}

StringList ListFlagValues(
    const Flag& flag, const PartialCommandLine& line, const std::string& prefix,
    absl::FunctionRef<absl::StatusOr<client::Client>()> connect) {
  const std::string& value_name = flag.value_name;
  const bool is_path = value_name == "TRACE" || value_name == "OTHER" ||
                       value_name == "DIRECTORY" || value_name == "LOG";
  const std::string kind = GetDefinitionKind(flag);
  if (!is_path && (kind.empty() || line.arguments.empty())) return flag.choices;
  const absl::StatusOr<client::Client> client = connect();
  if (!client.ok()) return {};
  if (is_path) return ListTracePaths(*client, prefix);
  return ListDefinitionNames(*client, line.arguments[0], kind);
}

StringList GetCandidates(
    std::span<const Command> commands, const PartialCommandLine& line,
    const std::string& prefix,
    absl::FunctionRef<absl::StatusOr<client::Client>()> connect) {
  if (line.pending_flag != nullptr) {
    return ListFlagValues(*line.pending_flag, line, prefix, connect);
  }
  StringList candidates;
  if (!prefix.starts_with('-')) {
    if (line.command == nullptr) {
      for (const Command& command : commands) {
        candidates.push_back(command.name);
      }
      return candidates;
    }
    const Flag* flag = FindNextPositionalFlag(line);
    if (flag != nullptr) return ListFlagValues(*flag, line, prefix, connect);
  }
  for (const Flag* flag : line.flags) {
    if (flag->name.starts_with('-')) candidates.push_back(flag->name);
  }
  candidates.emplace_back("--help");
  return candidates;
}

}  // namespace

std::vector<std::string> GetCompletions(
    std::span<const Command> commands, std::span<const Flag> common_flags,
    std::span<const std::string> words,
    absl::FunctionRef<absl::StatusOr<client::Client>()> connect) {
  if (words.empty()) return {};
  const PartialCommandLine line = ParsePartialCommandLine(
      commands, common_flags, words.first(words.size() - 1));
  StringList candidates = GetCandidates(commands, line, words.back(), connect);
  std::erase_if(candidates, [&](const std::string& candidate) {
    return candidate.empty() || !candidate.starts_with(words.back()) ||
           EscapeForTerminal(candidate) != candidate;
  });
  std::ranges::sort(candidates);
  const auto duplicates = std::ranges::unique(candidates);
  candidates.erase(duplicates.begin(), duplicates.end());
  return candidates;
}

}  // namespace traceq::cli
