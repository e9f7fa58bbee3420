#include "storage/import/otf/syntax.h"

#include <algorithm>
#include <cstring>
#include <string>

#include "absl/strings/escaping.h"
#include "storage/import/otf/hexadecimal.h"
#include "storage/model/inline_bytes.h"

namespace traceq::otf {
namespace {

void SkipSpaces(const char*& next) {
  while (*next <= ' ' && (*next == ' ' || *next == '\t' || *next == '\r')) {
    ++next;
  }
}

// Consumes a keyword of uppercase letters or '#', and the spaces around it.
// Returns its hash, or 0 if there is no keyword.
uint64_t ReadKeyword(const char*& next) {
  const char* cursor = next;
  SkipSpaces(cursor);
  uint64_t hash = 0;
  for (; (*cursor >= 'A' && *cursor <= 'Z') || *cursor == '#'; ++cursor) {
    hash = ExtendHash(hash, *cursor);
  }
  SkipSpaces(cursor);
  next = cursor;
  return hash;
}

void ReadArray(const char*& next, std::vector<uint64_t>& array) {
  array.clear();
  uint64_t member = 0;
  while (ReadHex(next, member)) {
    array.push_back(member);
    if (*next == ',') ++next;
    SkipSpaces(next);
  }
}

bool ReadQuotedString(const char*& next, absl::string_view& text) {
  if (*next != '"') return false;
  ++next;
  const char* const start = next;
  for (; *next != '"'; ++next) {
    if (*next == '\n' || *next == '\0') return false;
  }
  text = absl::string_view(start, next - start);
  ++next;
  return true;
}

bool ReadValue(PartType type, const char*& next, size_t part_index,
               Line& line) {
  uint64_t& number = line.numbers[part_index];
  if (type == PartType::kNumber) return ReadHex(next, number);
  if (type == PartType::kNumberAfterDot) {
    if (*next != '.') return false;
    ++next;
    return ReadHex(next, number);
  }
  if (type == PartType::kArray) {
    ReadArray(next, line.array);
    return true;
  }
  if (type == PartType::kHexBytes) {
    // `number` is valid only if there are at most 16 digits.
    const char* const start = next;
    ReadLongHex(next, number);
    line.texts[part_index] = absl::string_view(start, next - start);
    return true;
  }
  return ReadQuotedString(next, line.texts[part_index]);
}

bool HasKeyword(const Syntax::Part& part, uint64_t keyword) {
  return part.keywords[0] == keyword || part.keywords[1] == keyword ||
         part.keywords[2] == keyword;
}

// Returns the index of the first unread part that has `keyword`, which
// distinguishes "S" for SENT from the deprecated "S" for the source code
// location. A repeated keyword selects a part that was read. Returns
// `parts.size()` if there is neither.
size_t FindPart(const std::vector<Syntax::Part>& parts, uint64_t keyword,
                uint32_t read_mask) {
  size_t repeated_index = parts.size();
  for (size_t i = 0; i < parts.size(); ++i) {
    if (!HasKeyword(parts[i], keyword)) continue;
    const bool is_read = (read_mask >> i & 1) != 0;
    if (!is_read) return i;
    if (keyword != 0) repeated_index = i;
  }
  return repeated_index;
}

// Parts may appear in any order.
bool ReadParts(const char*& next, Line& line) {
  const std::vector<Syntax::Part>& parts = line.syntax->parts;
  uint32_t read_mask = 0;
  while (true) {
    const uint64_t keyword = ReadKeyword(next);
    if (keyword == 0 && *next == '\n') break;
    const size_t part_index = FindPart(parts, keyword, read_mask);
    if (part_index == parts.size()) return false;
    if (!ReadValue(parts[part_index].type, next, part_index, line)) {
      return false;
    }
    read_mask |= 1U << part_index;
  }
  for (size_t i = 0; i < parts.size(); ++i) {
    if ((read_mask >> i & 1) != 0) continue;
    if (!parts[i].is_optional) return false;
    line.numbers[i] = 0;
    line.texts[i] = {};
  }
  return true;
}

// Keeps the bits of `number` that `type` has, and sign-extends a signed type.
uint64_t NarrowToType(Type type, uint64_t number) {
  const TypeSpec& spec = GetTypeSpec(type);
  const unsigned unused_bits = 64 - spec.bit_width;
  const uint64_t bits = number << unused_bits;
  if (spec.reading == Reading::kSigned) {
    return static_cast<int64_t>(bits) >> unused_bits;
  }
  return bits >> unused_bits;
}

bool AddKeyValue(const Line& line, std::vector<Attribute>& attributes) {
  const uint64_t key = line.numbers[0];
  const Type type = GetKeyType(line.numbers[1]);
  const absl::string_view digits = line.texts[2];
  if (type == Type::kInlineText) {
    AddInlineBytes(key, type,
                   std::string(1, static_cast<char>(line.numbers[2])),
                   attributes);
  } else if (type == Type::kInlineBytes) {
    // A long byte array continues on the next line. The length part is the
    // number of bytes that remain, including those on this line.
    // Current Abseil deprecates this overload, but Debian's has no other.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
    AddInlineBytes(key, type, absl::HexStringToBytes(digits), attributes);
#pragma GCC diagnostic pop
    if (line.numbers[3] > digits.size() / 2) {
      attributes.back().value |= kInlineContinuationBit;
    }
  } else {
    attributes.push_back({key, type, NarrowToType(type, line.numbers[2])});
  }
  if (type == Type::kInlineBytes) return true;
  return type != Type::kNone && !digits.empty() && digits.size() <= 16;
}

}  // namespace

Type GetKeyType(uint64_t type_code) {
  constexpr std::array kKeyTypes = {
      Type::kInlineText, Type::kInt8,  Type::kUint8,  Type::kInt16,
      Type::kUint16,     Type::kInt32, Type::kUint32, Type::kInt64,
      Type::kUint64,     Type::kFloat, Type::kDouble, Type::kInlineBytes};
  return type_code < kKeyTypes.size() ? kKeyTypes[type_code] : Type::kNone;
}

bool SkipToNextLine(const char*& next) {
  SkipSpaces(next);
  const bool is_at_newline = *next == '\n';
  if (!is_at_newline) next = static_cast<const char*>(rawmemchr(next, '\n'));
  ++next;
  return is_at_newline;
}

[[gnu::flatten]] ParseResult ParseLine(FileType type, const char*& next,
                                       Line& line,
                                       std::vector<Attribute>& attributes) {
  const uint64_t keyword = ReadKeyword(next);
  if (keyword == 0) {
    const bool is_blank = SkipToNextLine(next);
    return is_blank ? ParseResult::kBlank : ParseResult::kMalformed;
  }
  const KeywordTable& keywords = GetKeywordTable(type);
  const auto found = keywords.find(keyword);
  if (found == keywords.end()) {
    const char* const tail = next;
    SkipToNextLine(next);
    const bool has_nul_byte = std::ranges::contains(tail, next, '\0');
    return has_nul_byte ? ParseResult::kMalformed : ParseResult::kUnknown;
  }
  line.syntax = &found->second;
  const bool has_valid_parts = ReadParts(next, line);
  const bool is_line_consumed = SkipToNextLine(next);
  if (!has_valid_parts || !is_line_consumed) return ParseResult::kMalformed;
  if (keyword != HashKeyword("K") && keyword != HashKeyword("KEY")) {
    return ParseResult::kRecord;
  }
  if (!AddKeyValue(line, attributes)) return ParseResult::kMalformed;
  return ParseResult::kKeyValue;
}

void ToRow(const Line& line, Row& row) {
  constexpr uint64_t kOperationBits = 0x1F;
  row.clear();
  const std::vector<Syntax::Part>& parts = line.syntax->parts;
  const size_t field_part_count =
      parts.size() - (line.syntax->has_source ? 1 : 0);
  for (size_t i = 0; i < field_part_count; ++i) {
    if (parts[i].type == PartType::kString) {
      AppendText(line.texts[i], row);
    } else if (parts[i].type == PartType::kArray) {
      row.push_back(line.array.size());
      row.append_range(line.array);
    } else if (parts[i].keywords[0] == HashKeyword("OP")) {
      row.insert(row.end(), {line.numbers[i] & kOperationBits,
                             line.numbers[i] & ~kOperationBits});
    } else {
      row.push_back(line.numbers[i]);
    }
  }
  const auto fields = kKinds[line.syntax->kind].declared_fields();
  if (!fields.empty() && fields.back().derived) row.push_back(kUndefined);
}

}  // namespace traceq::otf
