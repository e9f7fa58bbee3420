#define OTF2_IGNORE_ATTRIBUTE_DEPRECATED
#include <otf2/otf2.h>

#include <array>
#include <bit>
#include <stdexcept>
#include <tuple>
#include <type_traits>

#include "tests/conformance/otf2_oracle.h"
#include "tests/conformance/otf2_records.h"
#include "tests/support/test_trace.h"

namespace traceq::testing {
namespace {

constexpr int kRoundCount = 12;
constexpr std::array<LocationId, 3> kLocations = {0, 7, 1'000'000'000'000};

void CheckErrorCode(OTF2_ErrorCode code) {
  if (code != OTF2_SUCCESS) {
    throw std::runtime_error(OTF2_Error_GetDescription(code));
  }
}

// Calls libotf2 functions with random arguments that are valid for the
// parameter types.
class RandomCaller {
 public:
  explicit RandomCaller(uint64_t seed) : random_(seed) {}

  Random& random() { return random_; }

  // Calls `function` with `fixed`, followed by random values for the remaining
  // parameters.
  template <typename... Parameters, typename... Fixed>
  void Call(OTF2_ErrorCode (*function)(Parameters...), Fixed... fixed) {
    using ParameterTuple = std::tuple<Parameters..., void>;
    [&]<size_t... kIndex>(std::index_sequence<kIndex...>) {
      constexpr size_t kFixedCount = sizeof...(Fixed);
      CheckErrorCode(function(
          fixed...,
          GenerateArgument<
              std::tuple_element_t<kFixedCount + kIndex, ParameterTuple>,
              std::tuple_element_t<kFixedCount + kIndex + 1,
                                   ParameterTuple>>()...));
    }(std::make_index_sequence<sizeof...(Parameters) - sizeof...(Fixed)>());
  }

  // Returns kUndefined 10% of the time, and often a value below 20 so that id
  // mappings apply.
  uint64_t GenerateNumber() {
    if (random_.OneIn(10)) return kUndefined;
    if (random_.OneIn(2)) return random_.NextBelow(20);
    return random_.NextLogUniform(64);
  }

 private:
  static constexpr size_t kMaxLength = 60;

  template <typename T, typename Next>
  T GenerateArgument() {
    if constexpr (std::is_same_v<T, const char*>) {
      return random_.PickElement(
          std::array{"", "plain", "caf\xC3\xA9", "caf\xE9"});
    } else if constexpr (std::is_pointer_v<T>) {
      static std::array<std::remove_cvref_t<decltype(*T())>, kMaxLength> array;
      for (auto& element : array) {
        element =
            GenerateArgument<std::remove_cvref_t<decltype(element)>, void>();
      }
      return array.data();
    } else if constexpr (std::is_pointer_v<Next> &&
                         !std::is_same_v<Next, const char*>) {
      return random_.NextBelow(kMaxLength);
    } else if constexpr (std::is_same_v<T, uint8_t>) {
      // A valid OTF2_Type.
      return 1 + random_.NextBelow(OTF2_TYPE_LOCATION_GROUP);
    } else if constexpr (std::is_union_v<T>) {
      return std::bit_cast<T>(GenerateNumber());
    } else {
      return static_cast<T>(GenerateNumber());
    }
  }

  Random random_;
};

void WriteLocalDefinitions(OTF2_DefWriter* writer, Random& random) {
  for (uint8_t mapping = 0; mapping < OTF2_MAPPING_MAX; ++mapping) {
    const bool is_dense = random.OneIn(2);
    OTF2_IdMap* map = OTF2_IdMap_Create(
        is_dense ? OTF2_ID_MAP_DENSE : OTF2_ID_MAP_SPARSE, 16);
    // The mapping must be injective, or an event could have a duplicate
    // attribute.
    uint64_t id = 0;
    while (id < 16) {
      OTF2_IdMap_AddIdPair(map, id, 1000 * (1 + mapping) + id);
      ++id;
      if (!is_dense) id += random.NextBelow(3);
    }
    CheckErrorCode(OTF2_DefWriter_WriteMappingTable(writer, mapping, map));
    OTF2_IdMap_Free(map);
  }
  for (const Ticks time : {1'100'000, 1'300'000, 1'300'002, 1'500'000}) {
    CheckErrorCode(OTF2_DefWriter_WriteClockOffset(
        writer, time, static_cast<int64_t>(random.NextBelow(2000)) - 1000,
        0.5));
  }
}

// BufferFlush is written only in the last round, because its random stop time
// advances the clock correction to the last interval. WriteLocation writes
// Leave with a defined region, because traceq replaces an undefined one with
// the region that it closes.
bool ShouldWriteEvent(const std::string& event, int round) {
  return event != "Leave" &&
         (event != "BufferFlush" || round == kRoundCount - 1);
}

void WriteLocation(OTF2_Archive* archive, LocationId location,
                   RandomCaller& caller) {
  if (location != 0) {
    WriteLocalDefinitions(OTF2_Archive_GetDefWriter(archive, location),
                          caller.random());
  }
  OTF2_Archive_CloseDefWriter(archive,
                              OTF2_Archive_GetDefWriter(archive, location));
  OTF2_EvtWriter* event_writer = OTF2_Archive_GetEvtWriter(archive, location);
  OTF2_SnapWriter* snapshot_writer =
      OTF2_Archive_GetSnapWriter(archive, location);
  OTF2_AttributeList* attribute_list = OTF2_AttributeList_New();
  const auto generate_attributes = [&] {
    for (uint32_t id = 0; id < 40; ++id) {
      if (caller.random().OneIn(3)) break;
      caller.Call(OTF2_AttributeList_AddAttribute, attribute_list, id);
    }
    return attribute_list;
  };
  Ticks time = 1'000'000;
  for (int round = 0; round < kRoundCount; ++round) {
    caller.Call(OTF2_EvtWriter_Leave, event_writer, generate_attributes(), time,
                round);
#define WRITE(Name, names)                                                  \
  if (ShouldWriteEvent(#Name, round)) {                                     \
    time += caller.random().NextBelow(1500);                                \
    caller.Call(OTF2_EvtWriter_##Name, event_writer, generate_attributes(), \
                time);                                                      \
  }
// Real archives contain the records that libotf2 deprecates.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
    OTF2_EVENTS(WRITE)
#pragma GCC diagnostic pop
#undef WRITE
#define WRITE(Name, names)                                                    \
  caller.Call(OTF2_SnapWriter_##Name, snapshot_writer, generate_attributes(), \
              time);
    OTF2_SNAPSHOTS(WRITE)
#undef WRITE
  }
  OTF2_AttributeList_Delete(attribute_list);
  OTF2_Archive_CloseEvtWriter(archive, event_writer);
  OTF2_Archive_CloseSnapWriter(archive, snapshot_writer);
}

}  // namespace

void WriteEveryKindWithLibotf2(const fs::path& directory, uint64_t seed) {
  RandomCaller caller(seed);
  OTF2_Archive* archive = OTF2_Archive_Open(
      directory.c_str(), "all", OTF2_FILEMODE_WRITE, OTF2_CHUNK_SIZE_MIN,
      OTF2_CHUNK_SIZE_MIN, OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE);
  const OTF2_FlushCallbacks flush_callbacks = {
      [](auto...) -> OTF2_FlushType { return OTF2_FLUSH; }, nullptr};
  CheckErrorCode(
      OTF2_Archive_SetFlushCallbacks(archive, &flush_callbacks, nullptr));
  CheckErrorCode(OTF2_Archive_SetSerialCollectiveCallbacks(archive));
  OTF2_Archive_OpenEvtFiles(archive);
  OTF2_Archive_OpenDefFiles(archive);
  OTF2_Archive_OpenSnapFiles(archive);
  OTF2_Archive_SetNumberOfSnapshots(archive, kRoundCount);
  for (const LocationId location : kLocations) {
    WriteLocation(archive, location, caller);
  }

  OTF2_GlobalDefWriter* definition_writer =
      OTF2_Archive_GetGlobalDefWriter(archive);
  OTF2_MarkerWriter* marker_writer = OTF2_Archive_GetMarkerWriter(archive);
  for (const LocationId location : kLocations) {
    caller.Call(OTF2_GlobalDefWriter_WriteLocation, definition_writer,
                location);
  }
  for (uint32_t round = 0; round < kRoundCount; ++round) {
#define WRITE(Name, names)              \
  if (std::string(#Name) != "Location") \
    caller.Call(OTF2_GlobalDefWriter_Write##Name, definition_writer);
// Real archives contain the records that libotf2 deprecates.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
    OTF2_DEFINITIONS(WRITE)
#pragma GCC diagnostic pop
#undef WRITE
    caller.Call(OTF2_MarkerWriter_WriteDefMarker, marker_writer, round);
    caller.Call(OTF2_MarkerWriter_WriteMarker, marker_writer, 1000 + round,
                caller.GenerateNumber(), round, round % 6,
                kLocations[round % 3]);
  }
  OTF2_Archive_CloseMarkerWriter(archive, marker_writer);
  OTF2_Archive_CloseEvtFiles(archive);
  OTF2_Archive_CloseDefFiles(archive);
  OTF2_Archive_CloseSnapFiles(archive);
  CheckErrorCode(OTF2_Archive_Close(archive));
}

}  // namespace traceq::testing
