#ifndef STORAGE_IMPORT_CLOG2_EVENT_TABLE_H_
#define STORAGE_IMPORT_CLOG2_EVENT_TABLE_H_

#include <map>
#include <set>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "storage/import/clog2/slice_metadata.h"
#include "storage/import/definition_builder.h"

namespace traceq::clog2 {

// Maps each event id to its record kind, region and payload fields. Each state
// or solo event is a region, whose id is its opening event's id as an unsigned
// 32-bit integer.
class EventTable {
 public:
  struct PayloadField {
    char specifier;  // The character after '%' in the format string.
    uint64_t attribute;
  };
  struct EventInfo {
    Kind kind = GetEventKind("solo");  // Enter, leave or solo.
    RegionId region = kUndefined;
    // Empty if the format is absent or invalid.
    std::vector<PayloadField> payload;
  };

  void AddMetadata(const SliceMetadata& metadata);
  // Defines a region for each state and solo event. If `is_complete`, the log
  // was closed, so an undefined id whose closing id never occurs is a solo
  // event rather than a state.
  void DefineEvents(const Preamble& preamble, bool is_complete,
                    DefinitionBuilder& builder, Definitions& definitions);

  // The region is kUndefined for an `id` that the first pass did not see, which
  // can occur if the file has changed since.
  const EventInfo& Find(int32_t id) const {
    const auto found = event_infos_.find(id);
    return found == event_infos_.end() ? unknown_event_ : found->second;
  }

  // Decodes the 32-byte `payload` into `attributes`, using the fields of
  // `event_info`. If that fails, adds `payload` as a text and as raw bytes.
  void DecodePayload(const EventInfo& event_info, absl::string_view payload,
                     std::vector<Attribute>& attributes) const;

 private:
  // Infers the definition of an undefined `id` from the id range that contains
  // it.
  EventDefinition InferDefinition(int32_t id, const Preamble& preamble,
                                  bool is_complete) const;
  void DefineEvent(const EventDefinition& event, DefinitionBuilder& builder,
                   Definitions& definitions);

  // By opening id; the last definition wins.
  std::map<int32_t, EventDefinition> explicit_definitions_;
  std::set<int32_t> seen_ids_;
  absl::flat_hash_map<int32_t, EventInfo> event_infos_;
  EventInfo unknown_event_;
  uint64_t text_attribute_ = 0;
  uint64_t bytes_attribute_ = 0;
};

}  // namespace traceq::clog2

#endif  // STORAGE_IMPORT_CLOG2_EVENT_TABLE_H_
