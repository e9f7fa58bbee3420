#include <otf2/otf2.h>

#include <bit>
#include <set>
#include <stdexcept>
#include <type_traits>

#include "absl/strings/str_split.h"
#include "storage/model/definitions.h"
#include "tests/conformance/otf2_oracle.h"
#include "tests/conformance/otf2_records.h"

namespace traceq::testing {
namespace {

struct ReadContext {
  const std::function<void(Stream, const FlatRecord&)>& on_record;
  Stream stream;
  std::set<LocationId> locations = {};
};

uint64_t GetValueBits(OTF2_Type type, OTF2_AttributeValue value) {
  switch (type) {
    case OTF2_TYPE_UINT8:
      return value.uint8;
    case OTF2_TYPE_UINT16:
      return value.uint16;
    case OTF2_TYPE_INT8:
      return static_cast<uint64_t>(int64_t{value.int8});
    case OTF2_TYPE_INT16:
      return value.int16;
    case OTF2_TYPE_INT32:
      return value.int32;
    case OTF2_TYPE_UINT64:
    case OTF2_TYPE_INT64:
    case OTF2_TYPE_DOUBLE:
    case OTF2_TYPE_LOCATION:
      return value.uint64;
    default:
      return value.uint32;
  }
}

void AddAttributeList(const OTF2_AttributeList* attributes,
                      FlatRecord& record) {
  const uint32_t count = OTF2_AttributeList_GetNumberOfElements(attributes);
  for (uint32_t i = 0; i < count; ++i) {
    OTF2_AttributeRef id = 0;
    OTF2_Type type = 0;
    OTF2_AttributeValue value = {};
    OTF2_AttributeList_GetAttributeByIndex(attributes, i, &id, &type, &value);
    std::vector<uint64_t>& values = record.fields["attributes"];
    values.insert(values.end(), {id, type, GetValueBits(type, value)});
  }
}

// Collects the arguments of a libotf2 callback, in order, into a FlatRecord.
class ArgumentCollector {
 public:
  void Add(uint64_t number) {
    values_.push_back({number});
    array_count_ = 0;
  }
  void Add(OTF2_AttributeValue value) {
    Add(GetValueBits(values_.back()[0], value));
  }
  void Add(const char* bytes) {
    const std::string text = ToUtf8(bytes);
    const auto* begin = reinterpret_cast<const uint8_t*>(text.data());
    values_.emplace_back(begin, begin + text.size());
  }
  // An array replaces the preceding count argument. The elements of consecutive
  // arrays are interleaved.
  template <typename T>
  void Add(const T* array) {
    std::vector<uint64_t>& previous = values_.back();
    const size_t count =
        array_count_ == 0 ? previous[0] : previous.size() / array_count_;
    std::vector<uint64_t> interleaved;
    for (size_t i = 0; i < count; ++i) {
      for (size_t a = 0; a < array_count_; ++a) {
        interleaved.push_back(previous[i * array_count_ + a]);
      }
      if constexpr (std::is_same_v<T, OTF2_AttributeValue>) {
        interleaved.push_back(GetValueBits(interleaved.back(), array[i]));
      } else if constexpr (std::is_same_v<T, OTF2_MetricValue>) {
        interleaved.push_back(array[i].unsigned_int);
      } else {
        interleaved.push_back(array[i]);
      }
    }
    previous = interleaved;
    ++array_count_;
  }

  OTF2_CallbackCode EmitRecord(const char* names, void* user_data,
                               uint64_t time = 0, uint64_t location = 0,
                               const OTF2_AttributeList* attributes = nullptr) {
    const std::vector<std::string> tokens = absl::StrSplit(names, ' ');
    if (tokens.size() != values_.size() + 1) return OTF2_CALLBACK_INTERRUPT;
    FlatRecord record = {tokens[0], time, location};
    for (size_t i = 0; i < values_.size(); ++i) {
      record.fields[tokens[i + 1]] = values_[i];
    }
    if (attributes != nullptr) AddAttributeList(attributes, record);
    ReadContext& context = *static_cast<ReadContext*>(user_data);
    if (record.kind == "location") context.locations.insert(values_[0][0]);
    context.on_record(context.stream, record);
    return OTF2_CALLBACK_SUCCESS;
  }

 private:
  std::vector<std::vector<uint64_t>> values_;
  size_t array_count_ = 0;
};

template <typename... Values>
ArgumentCollector CollectArguments(Values... values) {
  ArgumentCollector collector;
  (collector.Add(values), ...);
  return collector;
}

void ThrowIfError(OTF2_ErrorCode code) {
  if (code != OTF2_SUCCESS) {
    throw std::runtime_error(OTF2_Error_GetDescription(code));
  }
}

void ReadDefinitions(OTF2_Reader* reader, ReadContext& context) {
  auto* callbacks = OTF2_GlobalDefReaderCallbacks_New();
#define SET(Name, names)                                                 \
  OTF2_GlobalDefReaderCallbacks_Set##Name##Callback(                     \
      callbacks, [](void* user_data, auto... values) {                   \
        return CollectArguments(values...).EmitRecord(names, user_data); \
      });
  OTF2_DEFINITIONS(SET)
#undef SET
  auto* definition_reader = OTF2_Reader_GetGlobalDefReader(reader);
  ThrowIfError(OTF2_Reader_RegisterGlobalDefCallbacks(reader, definition_reader,
                                                      callbacks, &context));
  uint64_t record_count = 0;
  ThrowIfError(OTF2_Reader_ReadAllGlobalDefinitions(reader, definition_reader,
                                                    &record_count));
  OTF2_GlobalDefReaderCallbacks_Delete(callbacks);
}

void ReadEvents(OTF2_Reader* reader, LocationId id, ReadContext& context) {
  auto* callbacks = OTF2_EvtReaderCallbacks_New();
#define SET(Name, names)                                                      \
  OTF2_EvtReaderCallbacks_Set##Name##Callback(                                \
      callbacks,                                                              \
      [](uint64_t location, uint64_t time, uint64_t, void* user_data,         \
         OTF2_AttributeList* attributes, auto... values) {                    \
        return CollectArguments(values...).EmitRecord(names, user_data, time, \
                                                      location, attributes);  \
      });
  OTF2_EVENTS(SET)
#undef SET
  auto* event_reader = OTF2_Reader_GetEvtReader(reader, id);
  ThrowIfError(OTF2_Reader_RegisterEvtCallbacks(reader, event_reader, callbacks,
                                                &context));
  uint64_t record_count = 0;
  ThrowIfError(
      OTF2_Reader_ReadAllLocalEvents(reader, event_reader, &record_count));
  OTF2_Reader_CloseEvtReader(reader, event_reader);
  OTF2_EvtReaderCallbacks_Delete(callbacks);
}

void ReadSnapshots(OTF2_Reader* reader, LocationId id, ReadContext& context) {
  auto* callbacks = OTF2_SnapReaderCallbacks_New();
#define SET(Name, names)                                                      \
  OTF2_SnapReaderCallbacks_Set##Name##Callback(                               \
      callbacks, [](uint64_t location, uint64_t time, void* user_data,        \
                    OTF2_AttributeList* attributes, auto... values) {         \
        return CollectArguments(values...).EmitRecord(names, user_data, time, \
                                                      location, attributes);  \
      });
  OTF2_SNAPSHOTS(SET)
#undef SET
  auto* snapshot_reader = OTF2_Reader_GetSnapReader(reader, id);
  ThrowIfError(OTF2_Reader_RegisterSnapCallbacks(reader, snapshot_reader,
                                                 callbacks, &context));
  uint64_t record_count = 0;
  ThrowIfError(OTF2_Reader_ReadAllLocalSnapshots(reader, snapshot_reader,
                                                 &record_count));
  OTF2_Reader_CloseSnapReader(reader, snapshot_reader);
  OTF2_SnapReaderCallbacks_Delete(callbacks);
}

void ReadMarkers(OTF2_Reader* reader, ReadContext& context) {
  auto* callbacks = OTF2_MarkerReaderCallbacks_New();
  OTF2_MarkerReaderCallbacks_SetDefMarkerCallback(
      callbacks, [](void* user_data, auto... values) {
        static_cast<ReadContext*>(user_data)->stream = Stream::kDefinitions;
        return CollectArguments(values...).EmitRecord(
            "marker id marker_group name severity", user_data);
      });
  OTF2_MarkerReaderCallbacks_SetMarkerCallback(
      callbacks,
      [](void* user_data, uint64_t time, uint64_t duration, uint32_t marker,
         uint8_t scope, uint64_t id, const char* text) {
        static_cast<ReadContext*>(user_data)->stream = Stream::kMarkers;
        return CollectArguments(duration, marker, scope, id, text)
            .EmitRecord("marker duration marker scope scope_id text", user_data,
                        time, scope == OTF2_MARKER_SCOPE_LOCATION ? id : 0);
      });
  auto* marker_reader = OTF2_Reader_GetMarkerReader(reader);
  ThrowIfError(OTF2_Reader_RegisterMarkerCallbacks(reader, marker_reader,
                                                   callbacks, &context));
  uint64_t record_count = 0;
  ThrowIfError(
      OTF2_Reader_ReadAllMarkers(reader, marker_reader, &record_count));
  OTF2_MarkerReaderCallbacks_Delete(callbacks);
}

}  // namespace

void ReadWithLibotf2(
    const fs::path& anchor,
    const std::function<void(Stream, const FlatRecord&)>& on_record) {
  const std::unique_ptr<OTF2_Reader, decltype(&OTF2_Reader_Close)> owner(
      OTF2_Reader_Open(anchor.c_str()), OTF2_Reader_Close);
  OTF2_Reader* reader = owner.get();
  ThrowIfError(OTF2_Reader_SetSerialCollectiveCallbacks(reader));
  ReadContext context = {on_record, Stream::kDefinitions};
  ReadDefinitions(reader, context);
  const fs::path stem = fs::path(anchor).replace_extension();
  if (fs::exists(stem.string() + ".marker")) ReadMarkers(reader, context);
  for (const LocationId id : context.locations) {
    OTF2_Reader_SelectLocation(reader, id);
  }
  OTF2_Reader_OpenDefFiles(reader);
  OTF2_Reader_OpenEvtFiles(reader);
  OTF2_Reader_OpenSnapFiles(reader);
  for (const LocationId id : context.locations) {
    const auto has_file = [&](const char* extension) {
      return fs::exists(stem / (std::to_string(id) + extension));
    };
    if (has_file(".def")) {
      auto* definition_reader = OTF2_Reader_GetDefReader(reader, id);
      uint64_t record_count = 0;
      ThrowIfError(OTF2_Reader_ReadAllLocalDefinitions(
          reader, definition_reader, &record_count));
      OTF2_Reader_CloseDefReader(reader, definition_reader);
    }
    context.stream = Stream::kEvents;
    if (has_file(".evt")) ReadEvents(reader, id, context);
    context.stream = Stream::kSnapshots;
    if (has_file(".snap")) ReadSnapshots(reader, id, context);
  }
}

}  // namespace traceq::testing
