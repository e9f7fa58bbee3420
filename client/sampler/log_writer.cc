#include "client/sampler/log_writer.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <array>
#include <bit>
#include <charconv>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "storage/base/error.h"
#include "storage/base/posix.h"

namespace traceq::sampler {
namespace {

constexpr int kVersion = 1;
constexpr absl::Duration kFlushInterval = absl::Milliseconds(500);

// Quotes `name` for CSV, and prefixes an apostrophe if it starts like a
// spreadsheet formula. Readers strip one leading apostrophe, so a name that
// starts with one also gets the prefix.
std::string FormatNameCell(const std::string& name) {
  const std::string text =
      absl::StrContains("=+-@'", name[0]) ? "'" + name : name;
  return absl::StrCat("\"", absl::StrReplaceAll(text, {{"\"", "\"\""}}), "\"");
}

absl::string_view GetTypeName(const Variable& variable) {
  if (variable.number_type == NumberType::kFloating) return "double";
  if (variable.number_type == NumberType::kSigned) return "int64";
  return variable.is_relative ? "int64" : "uint64";
}

// Formats `bits` - `base`, both interpreted as `number_type`. Integer
// differences are exact and never wrap around.
std::string FormatDifference(NumberType number_type, uint64_t bits,
                             uint64_t base) {
  if (number_type == NumberType::kFloating) {
    const double difference =
        std::bit_cast<double>(bits) - std::bit_cast<double>(base);
    std::array<char, 32> text = {};
    char* const end =
        std::to_chars(text.data(), text.data() + text.size(), difference).ptr;
    return {text.data(), end};
  }
  const bool is_less =
      number_type == NumberType::kSigned
          ? static_cast<int64_t>(bits) < static_cast<int64_t>(base)
          : bits < base;
  return is_less ? absl::StrCat("-", base - bits) : absl::StrCat(bits - base);
}

}  // namespace

absl::StatusOr<int> OpenLog(const std::string& path) {
  const int descriptor =
      open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, DEFFILEMODE);
  if (descriptor < 0) return MakeErrnoStatus("cannot write " + path);
  struct stat file_stat = {};
  if (fstat(descriptor, &file_stat) == 0 && S_ISREG(file_stat.st_mode) &&
      file_stat.st_size > 0) {
    close(descriptor);
    return absl::AlreadyExistsError(path +
                                    " exists, and a log is never overwritten; "
                                    "remove it or choose another name");
  }
  return descriptor;
}

LogWriter::LogWriter(int descriptor, const std::vector<Variable>& variables,
                     absl::Duration period)
    : descriptor_(descriptor), variables_(variables), period_(period) {
  utsname system_info = {};
  uname(&system_info);
  buffer_ = absl::StrCat(
      "record,time_ns,name,value,taken,type,mode\nversion,,,", kVersion,
      ",,,\nhost,,,", FormatNameCell(system_info.nodename), ",,,\nperiod_ns,,,",
      absl::ToInt64Nanoseconds(period), ",,,\n");
  for (const Variable& variable : variables) {
    states_.push_back({FormatNameCell(variable.name)});
    absl::StrAppend(
        &buffer_, "variable,,", states_.back().name_cell, ",,,",
        GetTypeName(variable),
        variable.is_point_mode ? ",absolute_point\n" : ",absolute_next\n");
  }
}

absl::Status LogWriter::AddPass(absl::Time time,
                                const std::vector<Reading>& readings,
                                bool is_last) {
  const int64_t nanoseconds = absl::ToUnixNanos(time);
  ++pass_count_;
  for (size_t i = 0; i < readings.size(); ++i) {
    const Reading& reading = readings[i];
    VariableState& state = states_[i];
    if (state.last_stored == reading && !is_last) continue;
    state.last_stored = reading;
    if (reading.error_message != nullptr) {
      absl::StrAppend(&buffer_, "gap,", nanoseconds, ",", state.name_cell,
                      ",\"", reading.error_message, "\",", pass_count_, ",,\n");
      continue;
    }
    if (!state.first_bits) {
      state.first_bits = variables_[i].is_relative ? reading.bits : 0;
    }
    absl::StrAppend(&buffer_, "sample,", nanoseconds, ",", state.name_cell, ",",
                    FormatDifference(variables_[i].number_type, reading.bits,
                                     *state.first_bits),
                    ",", pass_count_, ",,\n");
  }
  if (!is_last && time + period_ <= last_flush_time_ + kFlushInterval) {
    return absl::OkStatus();
  }
  absl::StrAppend(&buffer_, is_last ? "end," : "alive,", nanoseconds, ",,,",
                  pass_count_, ",,\n");
  last_flush_time_ = time;
  return Flush();
}

absl::Status LogWriter::Flush() {
  if (!WriteAll(descriptor_, buffer_)) {
    return MakeErrnoStatus("cannot write the log");
  }
  buffer_.clear();
  return absl::OkStatus();
}

}  // namespace traceq::sampler
