#include "client/cli/core/command.h"

#include <format>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"

namespace traceq::cli {
namespace {

// Splits `text` at commas, except escaped ones and those inside brackets. Trims
// the items and drops empty ones.
std::vector<std::string> SplitList(absl::string_view text) {
  std::vector<std::string> items(1);
  int depth = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    if (absl::StrContains("(<[", text[i])) ++depth;
    if (absl::StrContains(")>]", text[i]) && depth > 0) --depth;
    if (text[i] == ',' && depth == 0) {
      items.emplace_back();
    } else {
      const bool is_escape = absl::StartsWith(text.substr(i), "\\,");
      if (is_escape) ++i;
      items.back() += text[i];
    }
  }
  for (std::string& item : items) absl::StripAsciiWhitespace(&item);
  std::erase(items, "");
  return items;
}

absl::Status MakeEmptyValueError() {
  return absl::InvalidArgumentError("must not be empty");
}

}  // namespace

Flag MakeSwitch(std::string name, std::string help, std::function<void()> set) {
  return {std::move(name), "", std::move(help),
          [set = std::move(set)](const std::string& /*value*/) {
            set();
            return absl::OkStatus();
          }};
}

Flag MakeTextFlag(std::string name, std::string value_name, std::string help,
                  std::string* target) {
  return {std::move(name), std::move(value_name), std::move(help),
          [target](const std::string& value) {
            if (value.empty()) return MakeEmptyValueError();
            *target = value;
            return absl::OkStatus();
          }};
}

Flag MakeCountFlag(std::string name, std::string help,
                   std::function<void(uint64_t)> set, uint64_t max_value) {
  return {
      std::move(name), "N", std::move(help),
      [set = std::move(set), max_value](const std::string& value) {
        uint64_t count = 0;
        if (!absl::SimpleAtoi(value, &count) || count == 0 ||
            count > max_value) {
          return absl::InvalidArgumentError(std::format(
              "must be an integer in [1, {}], got \"{}\"", max_value, value));
        }
        set(count);
        return absl::OkStatus();
      }};
}

Flag MakeListFlag(std::string name, std::string help,
                  google::protobuf::RepeatedPtrField<std::string>* target) {
  return {std::move(name), "LIST", std::move(help),
          [target](const std::string& value) {
            const std::vector<std::string> items = SplitList(value);
            if (items.empty()) return MakeEmptyValueError();
            target->Add(items.begin(), items.end());
            return absl::OkStatus();
          }};
}

Flag WithFields(std::vector<std::string> fields, Flag flag) {
  flag.fields = std::move(fields);
  return flag;
}

Flag MakeTraceArgument(std::string* target) {
  return MakeTextFlag("TRACE", "TRACE",
                      "An anchor file, or a directory with one archive, under "
                      "the daemon's root",
                      target);
}

Flag MakeLocationsFlag(v1::Selection& selection) {
  return MakeListFlag(
      "--locations",
      "Ids (3, 0-7), rank:0-7, stream:2, or names of locations, "
      "their groups or nodes; !3 excludes",
      selection.mutable_locations());
}

void AddSelectionFlags(v1::Selection& selection, Command& command) {
  command.flags.push_back(MakeTextFlag(
      "--from", "T",
      "Start of the window: 1.5s, 20ms or 50% into the trace, or @TICK",
      selection.mutable_from()));
  command.flags.push_back(MakeTextFlag(
      "--to", "T", "End of the window (exclusive)", selection.mutable_to()));
  command.flags.push_back(MakeLocationsFlag(selection));
}

void AddReadFlags(v1::ReadOptions& options, Command& command) {
  command.flags.push_back(MakeCountFlag(
      "--limit", "Stop after N rows, and print a cursor for --resume",
      [&options](uint64_t count) { options.set_limit(count); }));
  command.flags.push_back(WithFields(
      {"cursor"}, MakeTextFlag("--resume", "CURSOR",
                               "Continue where the same command stopped",
                               options.mutable_cursor())));
  command.flags.push_back(MakeSwitch(
      "--compress",
      "Compress the responses even for a local address, such as a forwarded "
      "port",
      [&options] { options.set_encoding(v1::ENCODING_COMPRESSED_COLUMNS); }));
}

}  // namespace traceq::cli
