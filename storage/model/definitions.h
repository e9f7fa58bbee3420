#ifndef STORAGE_MODEL_DEFINITIONS_H_
#define STORAGE_MODEL_DEFINITIONS_H_

#include <array>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "storage/model/record_batch.h"

namespace traceq {

// Archive metadata that is not in records, such as the writer's version, as
// (name, value) pairs.
using Properties = std::vector<std::pair<std::string, std::string>>;

// A trace's global definitions, stored in archive order and indexed by id. If
// an id is defined twice, both records are kept and lookups return the last.
// Thread-safe after the last modification.
class Definitions {
 public:
  struct String {
    StringId id;
    std::string text;  // Raw bytes; the encoding is unspecified.
  };

  Definitions() = default;
  Definitions(RecordBatch records, std::vector<String> strings);

  // `kind` is any definition kind except kinds::kString; see AddString().
  void Add(Kind kind, std::span<const uint64_t> row);
  void Add(Kind kind, std::initializer_list<uint64_t> row) {
    Add(kind, std::span(row));
  }
  // Adds `attribute` to the record of the most recent Add().
  void AddAttribute(const Attribute& attribute) {
    records_.AddAttribute(attribute);
  }
  void AddString(StringId id, std::string text);

  // Excludes strings, since a column would use eight bytes for each character.
  const RecordBatch& records() const { return records_; }
  const std::vector<String>& strings() const { return strings_; }
  // The number of definitions whose id was already defined.
  uint64_t duplicate_count() const { return duplicate_count_; }
  const std::string& first_duplicate() const { return first_duplicate_; }

  bool Contains(Type type, uint64_t id) const {
    return FindPosition(type, id).has_value();
  }
  // `type` is any reference type except kString.
  std::optional<RecordView> Find(Type type, uint64_t id) const;
  // Returns an empty string if `id` is not defined.
  absl::string_view GetString(StringId id) const;
  // Returns a count n such that all ids in [0, n) of `type` are defined. Most
  // writers assign ids consecutively from 0.
  uint64_t GetDenseIdCount(Type type) const {
    return positions_by_type_[ToTypeTag(type)].dense.size();
  }
  // Returns the display name, or an empty string if `id` is not defined. A
  // definition with no name field is named after its region, source line or
  // metric members.
  std::string GetName(Type type, uint64_t id) const;
  std::string GetName(RecordView definition) const;
  // Returns the node, location group or location `id`, followed by its
  // ancestors in the system tree.
  std::vector<RecordView> GetAncestors(Type type, uint64_t id) const;
  // Returns the names of GetAncestors(), root first.
  std::vector<std::string> GetAncestorNames(Type type, uint64_t id) const;
  // Returns the member ids of a metric class, or of a metric instance's class.
  std::span<const uint64_t> GetMetricMembers(uint64_t metric) const;
  // Returns 0 if the trace does not define the clock rate.
  uint64_t GetTicksPerSecond() const;

  // Calls `visit` with each definition of `kind`, in archive order.
  template <typename Visitor>
  void ForEach(Kind kind, Visitor visit) const {
    const Table* table = records_.FindTable(kind);
    if (table == nullptr) return;
    for (uint32_t row = 0; row < table->row_count; ++row) {
      visit(RecordView(*table, row));
    }
  }

 private:
  // Maps an id to its position in `records_`, or for strings in `strings_`.
  struct PositionMap {
    std::vector<uint32_t> dense;
    absl::flat_hash_map<uint64_t, uint32_t> sparse;
  };

  std::optional<uint32_t> FindPosition(Type type, uint64_t id) const;
  void RegisterId(Type type, uint64_t id, size_t position);
  void RegisterRecord(size_t position);

  RecordBatch records_;
  std::vector<String> strings_;
  std::array<PositionMap, kTypes.size()> positions_by_type_;
  uint64_t duplicate_count_ = 0;
  std::string first_duplicate_;
};

// Replaces invalid UTF-8 sequences in `bytes`. Names are stored as raw bytes
// and converted on output.
std::string ToUtf8(absl::string_view bytes);

}  // namespace traceq

#endif  // STORAGE_MODEL_DEFINITIONS_H_
