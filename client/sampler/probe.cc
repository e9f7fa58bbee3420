#include "client/sampler/probe.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <cstring>
#include <optional>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"

namespace traceq::sampler {
namespace {

constexpr size_t kReadBytes = 4096;
constexpr size_t kMaxTextBytes = 64 << 20;
// Binary values that span more than this are read separately, as device
// registers require.
constexpr uint64_t kMaxSpanBytes = 64 << 10;

// procfs and sysfs regenerate a file's contents on each read from offset 0, so
// their files need no reopening.
bool CanKeepOpen(int descriptor) {
  constexpr int kDescriptorLimit = 200;  // Well below any RLIMIT_NOFILE.
  struct statfs filesystem_stat = {};
  return descriptor < kDescriptorLimit &&
         fstatfs(descriptor, &filesystem_stat) == 0 &&
         (filesystem_stat.f_type == PROC_SUPER_MAGIC ||
          filesystem_stat.f_type == SYSFS_MAGIC);
}

template <typename Tokens>
absl::string_view GetTokenAt(const Tokens& tokens, uint64_t index) {
  for (const absl::string_view token : tokens) {
    if (index == 0) return token;
    --index;
  }
  return {};
}

template <typename Integer>
std::optional<uint64_t> ParseInteger(absl::string_view text,
                                     bool is_hexadecimal) {
  Integer value = 0;
  if (is_hexadecimal) {
    if (!absl::SimpleHexAtoi(text, &value)) return std::nullopt;
  } else if (!absl::SimpleAtoi(text, &value)) {
    return std::nullopt;
  }
  return static_cast<uint64_t>(value);
}

// Returns the 64-bit representation of the number in `text`.
std::optional<uint64_t> ParseNumber(const Variable& variable,
                                    absl::string_view text) {
  if (variable.number_type == NumberType::kFloating) {
    double value = 0;
    if (!absl::SimpleAtod(text, &value)) return std::nullopt;
    return std::bit_cast<uint64_t>(value);
  }
  const bool is_hexadecimal = variable.is_hexadecimal;
  if (variable.number_type == NumberType::kUnsigned) {
    return ParseInteger<uint64_t>(text, is_hexadecimal);
  }
  const std::optional<uint64_t> bits =
      ParseInteger<int64_t>(text, is_hexadecimal);
  if (bits.has_value() || !is_hexadecimal) return bits;
  // A signed hexadecimal value may be written in two's complement.
  return ParseInteger<uint64_t>(text, is_hexadecimal);
}

Reading ParseTextValue(const Variable& variable, absl::string_view text) {
  const absl::string_view line =
      GetTokenAt(absl::StrSplit(text, '\n'), variable.line_index);
  const absl::string_view field = absl::StripAsciiWhitespace(
      GetTokenAt(absl::StrSplit(line, variable.separator, absl::SkipEmpty()),
                 variable.field_index));
  if (field.empty()) return {0, "the file has no such line and field"};
  const std::optional<uint64_t> bits = ParseNumber(variable, field);
  if (!bits.has_value()) return {0, "the field is not a number of that type"};
  return {*bits};
}

Reading ParseBinaryValue(const Variable& variable, absl::string_view bytes) {
  static_assert(std::endian::native == std::endian::little);
  if (bytes.size() < variable.binary_bytes) {
    return {0, "the file ends before the value does"};
  }
  uint64_t bits = 0;
  std::memcpy(&bits, bytes.data(), variable.binary_bytes);
  const size_t unused_bit_count = 64 - 8 * variable.binary_bytes;
  if (variable.number_type == NumberType::kSigned) {
    const int64_t sign_extended =
        static_cast<int64_t>(bits << unused_bit_count) >> unused_bit_count;
    return {static_cast<uint64_t>(sign_extended)};
  }
  if (variable.number_type == NumberType::kFloating && unused_bit_count > 0) {
    const double value = std::bit_cast<float>(static_cast<uint32_t>(bits));
    return {std::bit_cast<uint64_t>(value)};
  }
  return {bits};
}

}  // namespace

Probe::Probe(const std::vector<Variable>& variables)
    : variables_(variables), readings_(variables.size()) {
  for (size_t i = 0; i < variables.size(); ++i) {
    const Variable& variable = variables[i];
    const Source new_source = {
        variable.path,
        variable.offset,
        variable.offset + variable.binary_bytes,
        variable.binary_bytes == 0 ? variable.line_index + 1 : 0,
        {i}};
    const auto existing_source =
        std::ranges::find_if(sources_, [&](const Source& source) {
          return source.path == new_source.path &&
                 std::max(source.end, new_source.end) -
                         std::min(source.begin, new_source.begin) <=
                     kMaxSpanBytes;
        });
    if (existing_source == sources_.end()) {
      sources_.push_back(new_source);
      continue;
    }
    existing_source->begin = std::min(existing_source->begin, new_source.begin);
    existing_source->end = std::max(existing_source->end, new_source.end);
    existing_source->min_line_count =
        std::max(existing_source->min_line_count, new_source.min_line_count);
    existing_source->variable_indices.push_back(i);
  }
}

Probe::~Probe() {
  for (const Source& source : sources_) {
    if (source.descriptor >= 0) close(source.descriptor);
  }
}

const char* Probe::FillBuffer(const Source& source, int descriptor) {
  uint64_t line_count = 0;
  while (line_count < source.min_line_count ||
         source.begin + buffered_bytes_ < source.end) {
    const uint64_t offset = source.begin + buffered_bytes_;
    const bool is_text = source.min_line_count > 0;
    const size_t requested_bytes =
        is_text ? std::max(kReadBytes, buffered_bytes_) : source.end - offset;
    buffer_.resize(std::max(buffer_.size(), buffered_bytes_ + requested_bytes));
    char* const destination = &buffer_[buffered_bytes_];
    const ssize_t read_bytes = pread(descriptor, destination, requested_bytes,
                                     static_cast<off_t>(offset));
    if (read_bytes < 0) return strerrordesc_np(errno);
    if (read_bytes == 0) break;
    line_count +=
        std::ranges::count(destination, destination + read_bytes, '\n');
    buffered_bytes_ += read_bytes;
    if (buffered_bytes_ > kMaxTextBytes) {
      return "the line is not in the file's first 64 MiB";
    }
  }
  return nullptr;
}

const char* Probe::ReadSource(Source& source) {
  buffered_bytes_ = 0;
  int descriptor = std::exchange(source.descriptor, -1);
  const bool was_open = descriptor >= 0;
  if (!was_open) {
    descriptor =
        open(source.path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
  }
  if (descriptor < 0) return strerrordesc_np(errno);
  const char* error_message = FillBuffer(source, descriptor);
  if (error_message == nullptr && (was_open || CanKeepOpen(descriptor))) {
    source.descriptor = descriptor;
  } else {
    close(descriptor);
  }
  return error_message;
}

const std::vector<Reading>& Probe::Read() {
  for (Source& source : sources_) {
    const char* error_message = ReadSource(source);
    const absl::string_view bytes(buffer_.data(), buffered_bytes_);
    for (const size_t i : source.variable_indices) {
      const Variable& variable = variables_[i];
      if (error_message != nullptr) {
        readings_[i] = {0, error_message};
      } else if (variable.binary_bytes == 0) {
        readings_[i] = ParseTextValue(variable, bytes);
      } else {
        readings_[i] = ParseBinaryValue(
            variable,
            absl::ClippedSubstr(bytes, variable.offset - source.begin));
      }
    }
  }
  return readings_;
}

}  // namespace traceq::sampler
