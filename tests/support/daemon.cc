#include "tests/support/daemon.h"

#include <csv.h>

#include <algorithm>
#include <ranges>
#include <stdexcept>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "absl/time/clock.h"
#include "storage/base/clock.h"

namespace traceq::testing {

bool WaitUntil(const std::function<bool()>& condition) {
  const Clock& clock = GetSystemClock();
  const MonotonicTime deadline = clock.Now() + absl::Seconds(20);
  absl::Duration poll_interval = absl::Milliseconds(1);
  while (!condition()) {
    if (clock.Now() > deadline) return false;
    absl::SleepFor(poll_interval);
    poll_interval = std::min(2 * poll_interval, absl::Milliseconds(50));
  }
  return true;
}

Daemon::Daemon(const fs::path& root, StringList flags)
    : root_(root.empty() ? directory_ / "root" : root),
      flags_(std::move(flags)) {
  if (root.empty()) fs::create_directory(root_);
  Start();
}

void Daemon::Start() {
  StringList command = {
      GetProgramPath("traceqd"), root_, "--listen", address(), "--index-dir",
      index_directory()};
  command.append_range(flags_);
  process_ = nullptr;
  process_ = std::make_unique<Process>(command);
  WaitUntil([&] {
    return absl::StrContains(process_->ReadStderr(), "serving") ||
           !process_->IsRunning();
  });
  if (!process_->IsRunning()) throw std::runtime_error(process_->ReadStderr());
  client_ = ValueOrThrow(client::Client::Connect(address()));
}

StringList Daemon::BuildCommand(StringList arguments) const {
  arguments.insert(arguments.begin(),
                   {GetProgramPath("traceq"), "--server", address()});
  return arguments;
}

StringList Daemon::QueryCsvRows(StringList arguments,
                                const StringList& columns) const {
  arguments.insert(arguments.end(), {"--format", "csv"});
  const ProcessResult result = RunCli(arguments);
  const std::vector<StringList> table = ParseCsv(result.stdout_text);
  if (table.empty()) throw std::runtime_error(result.stderr_text);
  const StringList& header = table.front();
  StringList rows;
  for (const StringList& row : table | std::views::drop(1)) {
    StringList cells;
    for (const std::string& column : columns) {
      const auto header_cell = std::ranges::find(header, column);
      if (header_cell == header.end()) {
        throw std::runtime_error("the output has no column " + column);
      }
      cells.push_back(row.at(header_cell - header.begin()));
    }
    rows.push_back(absl::StrJoin(cells, ","));
  }
  return rows;
}

uint64_t GetAnomalyCount(const v1::TraceInfo& info, const std::string& name) {
  for (const v1::Anomaly& anomaly : info.anomalies()) {
    if (anomaly.name() == name) return anomaly.count();
  }
  return 0;
}

std::vector<StringList> ParseCsv(const std::string& text) {
  std::vector<StringList> rows(1);
  csv_parser parser = {};
  csv_init(&parser, CSV_STRICT);
  csv_set_space_func(&parser, [](unsigned char) { return 0; });
  const auto on_cell = [](void* cell, size_t size, void* user_data) {
    static_cast<std::vector<StringList>*>(user_data)->back().emplace_back(
        size == 0 ? "" : static_cast<char*>(cell), size);
  };
  const auto on_row = [](int, void* user_data) {
    static_cast<std::vector<StringList>*>(user_data)->emplace_back();
  };
  const bool is_valid = csv_parse(&parser, text.data(), text.size(), on_cell,
                                  on_row, &rows) == text.size();
  csv_fini(&parser, on_cell, on_row, &rows);
  csv_free(&parser);
  if (!is_valid) {
    throw std::runtime_error("invalid CSV: " + text.substr(0, 200));
  }
  rows.pop_back();
  return rows;
}

}  // namespace traceq::testing
