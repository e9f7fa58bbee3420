#include "client/sampler/variable.h"

#include <algorithm>
#include <array>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"

namespace traceq::sampler {
namespace {

constexpr size_t kNotFound = absl::string_view::npos;

struct VariableType {
  absl::string_view name;
  NumberType number_type;
  size_t binary_bytes;
};
constexpr auto kTypes =
    std::to_array<VariableType>({{"int", NumberType::kSigned, 0},
                                 {"uint", NumberType::kUnsigned, 0},
                                 {"int_hex", NumberType::kSigned, 0},
                                 {"uint_hex", NumberType::kUnsigned, 0},
                                 {"float", NumberType::kFloating, 0},
                                 {"double", NumberType::kFloating, 0},
                                 {"int8_bin", NumberType::kSigned, 1},
                                 {"int16_bin", NumberType::kSigned, 2},
                                 {"int32_bin", NumberType::kSigned, 4},
                                 {"int64_bin", NumberType::kSigned, 8},
                                 {"uint8_bin", NumberType::kUnsigned, 1},
                                 {"uint16_bin", NumberType::kUnsigned, 2},
                                 {"uint32_bin", NumberType::kUnsigned, 4},
                                 {"uint64_bin", NumberType::kUnsigned, 8},
                                 {"float_bin", NumberType::kFloating, 4},
                                 {"double_bin", NumberType::kFloating, 8}});

// Returns the member of `variable` that the option r, l, c or b sets.
uint64_t& GetNumericOption(char letter, Variable& variable) {
  if (letter == 'c') return variable.field_index;
  if (letter == 'b') return variable.offset;
  return variable.line_index;
}

// Parses the options in `text` into `variable`. Returns an error message, or ""
// on success. Semicolons between options may be omitted or repeated.
std::string ParseOptions(absl::string_view text, Variable& variable) {
  while (!text.empty()) {
    const absl::string_view option = text;
    const char letter = absl::ascii_tolower(text[0]);
    text.remove_prefix(1);
    const bool has_value = absl::ConsumePrefix(&text, "=");
    if (has_value && absl::StrContains("rlcb", letter)) {
      const absl::string_view digits =
          text.substr(0, text.find_first_not_of("0123456789"));
      uint64_t& option_value = GetNumericOption(letter, variable);
      if (!absl::SimpleAtoi(digits, &option_value) ||
          option_value > INT64_MAX / 2 ||
          absl::StartsWithIgnoreCase(text.substr(digits.size()), "x")) {
        return absl::StrCat("\"", option.substr(0, option.find(';')),
                            "\" requires a decimal number");
      }
      text.remove_prefix(digits.size());
    } else if (has_value && letter == 's' && !text.empty()) {
      variable.separator = text[0];
      text.remove_prefix(1);
    } else if (has_value || !absl::StrContains("dpa; \t\r\n", letter)) {
      return absl::StrCat("\"", option.substr(0, option.find(';')),
                          "\" is not an option; choose from r=N, l=N, c=N, "
                          "s=X, b=N, d, p and a");
    }
    if (letter == 'd') variable.is_relative = true;
    if (letter == 'p' || letter == 'a') variable.is_point_mode = letter == 'p';
  }
  return "";
}

// Parses "[name:][type@]" into `variable`, and removes it from `text`. Returns
// an error message, or "" on success.
std::string ConsumeNameAndType(absl::string_view& text, Variable& variable) {
  // A path may contain ':' and '@' only after a '/'. A name may contain '/'
  // only if a type follows it.
  const size_t at_index = text.find('@');
  const size_t colon_before_type = text.substr(0, at_index).rfind(':');
  const absl::string_view type_name =
      at_index == kNotFound ? ""
                            : text.substr(colon_before_type + 1,
                                          at_index - colon_before_type - 1);
  const auto* variable_type = std::ranges::find(
      kTypes, absl::AsciiStrToLower(absl::StripAsciiWhitespace(type_name)),
      &VariableType::name);
  size_t path_start = at_index + 1;
  size_t name_end = colon_before_type;
  if (variable_type == kTypes.end()) {
    if (at_index < text.find('/')) {
      return absl::StrCat(
          "\"", type_name,
          "\" is not a type, such as int, uint_hex, double or uint32_bin");
    }
    variable_type = kTypes.begin();
    name_end = text.find(':') < text.find('/') ? text.find(':') : kNotFound;
    path_start = name_end + 1;
  }
  variable.number_type = variable_type->number_type;
  variable.binary_bytes = variable_type->binary_bytes;
  variable.is_hexadecimal = absl::EndsWith(variable_type->name, "_hex");
  variable.name = std::string(absl::StripAsciiWhitespace(
      text.substr(0, name_end == kNotFound ? 0 : name_end)));
  text.remove_prefix(path_start);
  return "";
}

// Returns the index of the '+' that starts the options, or kNotFound.
size_t FindOptionsStart(absl::string_view path_and_options) {
  const size_t plus_index = path_and_options.rfind('+');
  if (plus_index == kNotFound) return kNotFound;
  // The '+' in "s=+" is the file's field separator.
  const absl::string_view prefix = path_and_options.substr(0, plus_index);
  if (absl::EndsWithIgnoreCase(prefix, "s=")) return prefix.rfind('+');
  return plus_index;
}

// Returns an error message, or "" on success.
std::string ParseVariable(absl::string_view text, Variable& variable) {
  std::string error_message = ConsumeNameAndType(text, variable);
  if (!error_message.empty()) return error_message;
  if (variable.name.empty()) {
    variable.name =
        std::string(absl::StripSuffix(absl::StripAsciiWhitespace(text), "+"));
  }
  const size_t plus_index = FindOptionsStart(text);
  variable.path =
      std::string(absl::StripAsciiWhitespace(text.substr(0, plus_index)));
  if (variable.path.empty()) return "the path is empty";
  if (std::ranges::any_of(variable.name, absl::ascii_iscntrl)) {
    return "the name contains a control character";
  }
  if (plus_index != kNotFound) {
    error_message = ParseOptions(text.substr(plus_index + 1), variable);
    if (!error_message.empty()) return error_message;
  }
  const bool is_binary = variable.binary_bytes > 0;
  if (!is_binary && variable.offset > 0) return "b=N requires a binary type";
  if (is_binary && variable.line_index + variable.field_index > 0) {
    return "a binary type has no lines or fields; use b=N";
  }
  return "";
}

}  // namespace

absl::StatusOr<std::vector<Variable>> ParseSpecification(
    absl::string_view text) {
  std::vector<Variable> variables;
  std::set<std::string> names;
  while (!text.empty()) {
    size_t comma_index = text.find(',');
    // The comma in "s=," is the file's field separator, and does not end the
    // variable.
    if (absl::EndsWithIgnoreCase(text.substr(0, comma_index), "s=") &&
        comma_index != kNotFound) {
      comma_index = text.find(',', comma_index + 1);
    }
    const absl::string_view variable_text =
        absl::StripLeadingAsciiWhitespace(text.substr(0, comma_index));
    text.remove_prefix(comma_index == kNotFound ? text.size()
                                                : comma_index + 1);
    if (variable_text.empty()) continue;
    std::string error_message =
        ParseVariable(variable_text, variables.emplace_back());
    const std::string& name = variables.back().name;
    if (error_message.empty() && names.contains(name)) {
      error_message = "another variable has the same name";
    }
    if (!error_message.empty()) {
      return absl::InvalidArgumentError(absl::StrCat(
          "in the variable \"", variable_text, "\": ", error_message));
    }
    names.insert(name);
  }
  if (variables.empty()) {
    return absl::InvalidArgumentError(
        "no variable is given; pass [name:][type@]path+[option;...], or set "
        "SCOREP_METRIC_FILEPARSER_PLUGIN");
  }
  return variables;
}

}  // namespace traceq::sampler
