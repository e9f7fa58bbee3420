#include "tests/support/otf2_writer.h"

#include <algorithm>
#include <array>
#include <bit>

namespace traceq::testing {
namespace {

constexpr size_t kChunkHeaderBytes = 18;
constexpr char kEndOfFileMarker[] = "\x02\x01";
constexpr uint8_t kAttributeListType = 6;
constexpr std::array kTypesWithoutLength = {12, 13, 16, 17, 20,
                                            21, 24, 28, 29, 30};

}  // namespace

void AppendFixed(uint64_t value, size_t bytes, bool big_endian,
                 std::string& out) {
  for (size_t i = 0; i < bytes; ++i) {
    const size_t byte_index = big_endian ? bytes - 1 - i : i;
    out += static_cast<char>(value >> 8 * byte_index);
  }
}

Otf2FileWriter::Otf2FileWriter(const fs::path& path, bool has_times,
                               bool big_endian)
    : path_(path),
      file_(path, std::ios::binary),
      has_times_(has_times),
      big_endian_(big_endian) {}

void Otf2FileWriter::Finish() {
  chunk_ += kEndOfFileMarker;
  EndChunk();
  CloseOrThrow(file_, path_);
}

void Otf2FileWriter::EncodeFixed(uint64_t value, size_t bytes,
                                 std::string& out) const {
  AppendFixed(value, bytes, big_endian_, out);
}

void Otf2FileWriter::EncodeValue(Type type, uint64_t value,
                                 std::string& out) const {
  const TypeSpec& spec = GetTypeSpec(type);
  const uint64_t mask = ~uint64_t{0} >> (64 - spec.bit_width);
  value &= mask;
  if (spec.bit_width < 32 || spec.reading == Reading::kFloating ||
      type == Type::kTime) {
    EncodeFixed(value, spec.bit_width / 8, out);
    return;
  }
  const size_t bytes = (std::bit_width(value) + 7) / 8;
  const bool is_undefined = value == mask && spec.reading != Reading::kSigned;
  out += static_cast<char>(is_undefined ? 0xFF : bytes);
  if (!is_undefined) EncodeFixed(value, bytes, out);
}

void Otf2FileWriter::EncodeAttributes(std::span<const Attribute> attributes) {
  body_.clear();
  EncodeValue(Type::kUint32, attributes.size(), body_);
  for (const auto& [id, type, value] : attributes) {
    EncodeValue(Type::kAttribute, id, body_);
    body_ += static_cast<char>(type);
    EncodeValue(type, value, body_);
  }
}

void Otf2FileWriter::EncodeFields(const KindSpec& spec,
                                  std::span<const uint64_t> row) {
  body_.clear();
  size_t next_index = 0;
  const auto encode_scalar = [&](const Field& field) {
    Type type = field.type;
    // A tagged value follows its type tag.
    if (type == Type::kValue) type = static_cast<Type>(row[next_index - 1]);
    EncodeValue(type, row[next_index], body_);
    ++next_index;
  };
  const auto fields = spec.declared_fields();
  for (size_t f = 0; f < fields.size();
       f += 1 + fields[f].element_field_count) {
    const Field& field = fields[f];
    if (field.derived) break;
    if (field.obsolete_field_type != Type::kNone) {
      EncodeValue(field.obsolete_field_type, 0, body_);
    }
    const uint64_t length = field.is_list() ? row[next_index] : 0;
    if (field.type == Type::kText) {
      ++next_index;  // A text has a terminator instead of a length.
    } else {
      encode_scalar(field);
    }
    for (size_t i = 0; i < length; ++i) {
      for (const Field& element :
           fields.subspan(f + 1, field.element_field_count)) {
        encode_scalar(element);
      }
    }
    if (field.type == Type::kText) body_ += '\0';
  }
}

void Otf2FileWriter::Write(Kind kind, Ticks time, std::span<const uint64_t> row,
                           std::span<const Attribute> attributes) {
  if (!attributes.empty()) {
    EncodeAttributes(attributes);
    AppendLengthPrefixed(kAttributeListType, body_);
  }
  const KindSpec& spec = kKinds[kind];
  EncodeFields(spec, row);
  if (spec.stream == Stream::kEvents &&
      std::ranges::contains(kTypesWithoutLength, spec.otf2_id)) {
    record_ += static_cast<char>(spec.otf2_id);
    record_ += body_;
  } else {
    AppendLengthPrefixed(spec.otf2_id, body_);
  }
  CommitRecord(time);
}

void Otf2FileWriter::WriteRaw(uint8_t type, Ticks time,
                              const std::string& body) {
  AppendLengthPrefixed(type, body);
  CommitRecord(time);
}

void Otf2FileWriter::AppendLengthPrefixed(uint8_t type,
                                          const std::string& body) {
  record_ += static_cast<char>(type);
  record_ += static_cast<char>(std::min<size_t>(body.size(), 0xFF));
  if (body.size() >= 0xFF) EncodeFixed(body.size(), 8, record_);
  record_ += body;
}

void Otf2FileWriter::CommitRecord(Ticks time) {
  const size_t chunk_capacity =
      (has_times_ ? kOtf2EventChunkBytes : kOtf2DefinitionChunkBytes) -
      kChunkHeaderBytes;
  if (chunk_.size() + record_.size() + 12 > chunk_capacity) {
    chunk_.resize(chunk_capacity);
    EndChunk();
  }
  if (has_times_ && time_ != time) {
    chunk_ += '\x05';
    EncodeFixed(time, 8, chunk_);
    time_ = time;
  }
  chunk_ += record_;
  record_.clear();
  ++record_count_;
}

void Otf2FileWriter::EndChunk() {
  std::string header = big_endian_ ? "\x03\x23" : "\x03\x42";
  EncodeFixed(first_record_, 8, header);
  EncodeFixed(has_times_ ? record_count_ : 0, 8, header);
  file_ << header << chunk_;
  chunk_.clear();
  time_.reset();
  if (has_times_) first_record_ = record_count_ + 1;
}

void WriteOtf2Anchor(const fs::path& path, uint64_t location_count,
                     uint64_t definition_count, bool big_endian) {
  std::string bytes = big_endian ? "\x03\x23OTF2" : "\x03\x42OTF2";
  const auto append_fixed = [&](uint64_t value, size_t size) {
    AppendFixed(value, size, big_endian, bytes);
  };
  // The magic's terminator, the anchor and trace formats, and version 3.0.2.
  for (const int byte : {0, 3, 2, 3, 0, 2}) append_fixed(byte, 1);
  append_fixed(kOtf2EventChunkBytes, 8);
  append_fixed(kOtf2DefinitionChunkBytes, 8);
  bytes += "\x01\x01";  // POSIX, not compressed.
  append_fixed(location_count, 8);
  append_fixed(definition_count, 8);
  // Three empty strings, the property count, the trace id, and the snapshot and
  // thumbnail counts.
  bytes.append(3 + 4 + 8 + 4 + 4, '\0');
  WriteFile(path, bytes + kEndOfFileMarker);
}

}  // namespace traceq::testing
