#ifndef STORAGE_IMPORT_OTF_DEFINITION_READER_H_
#define STORAGE_IMPORT_OTF_DEFINITION_READER_H_

#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "storage/import/definition_builder.h"
#include "storage/import/importer.h"
#include "storage/import/otf/archive_files.h"
#include "storage/import/otf/syntax.h"

namespace traceq::otf {

// The definition data that is needed to translate the other records.
struct DefinitionLookup {
  // The rank of a process in a process group, keyed by (group, process). Group
  // 0 is the world group, unless the trace defines it.
  absl::flat_hash_map<std::pair<uint64_t, LocationId>, uint64_t> rank_in_group;
  absl::flat_hash_map<LocationId, uint64_t> world_rank;  // Includes threads.
  absl::flat_hash_map<uint64_t, uint64_t> counter_properties;
  uint64_t source_attribute = 0;
  uint64_t peer_attribute = 0;
};

// Returns the series type of a counter that has `properties`.
Type GetCounterType(uint64_t properties);
// Converts `raw_value` to the bit pattern of GetCounterType(properties).
uint64_t DecodeCounterValue(uint64_t properties, uint64_t raw_value);

// Collects the definitions and markers of all streams before translating them,
// because a definition may refer to a later one.
class DefinitionReader {
 public:
  explicit DefinitionReader(Importer::Header& header)
      : header_(header), builder_(header.definitions) {}

  void Read(const RandomAccessFile& file, FileType type, uint64_t stream);
  DefinitionLookup TranslateDefinitions(const StreamMap& streams);
  // Returns the markers, keyed by the process that is their scope. Global
  // markers have the key kUndefined.
  std::map<LocationId, RecordBatch> TakeMarkers() {
    return std::move(markers_);
  }

 private:
  struct Record {
    Kind kind;
    uint64_t stream;
    Row numbers;            // Copied from Line::numbers.
    std::string name = {};  // The first string of the line.
    std::string second_text = {};
    Row row = {};  // The output of ToRow().
    std::vector<Attribute> attributes = {};
  };

  void StoreRecord(const Line& line, uint64_t stream,
                   std::vector<Attribute> attributes);
  void StoreMarker(const Record& record);
  // Returns the last record with `kind` and `token`, or null.
  const Record* FindRecord(Kind kind, uint64_t token) const;
  absl::string_view GetName(Kind kind, uint64_t token) const;
  LocationId FindRootProcess(LocationId process) const;
  void TranslateRecord(const Record& record);
  // Returns the attributes of `record`, followed by its nonzero values for
  // which the model's kind has no field.
  std::vector<Attribute> CollectAttributes(const Record& record);
  void AddDefinition(const Record& record);
  void AddProcessGroup(const Record& record);
  void AddFunction(const Record& record);
  void AddCounter(const Record& record);
  // Also defines a location for each member that has no definition. Returns the
  // ids of all processes and threads.
  std::set<LocationId> DefineStreams(const StreamMap& streams);
  void DefineWorld(const std::set<LocationId>& processes);

  Importer::Header& header_;
  DefinitionBuilder builder_;
  std::vector<Record> records_;
  absl::flat_hash_map<std::pair<Kind, uint64_t>, size_t> index_by_token_;
  std::map<LocationId, RecordBatch> markers_;
  DefinitionLookup lookup_;
};

}  // namespace traceq::otf

#endif  // STORAGE_IMPORT_OTF_DEFINITION_READER_H_
