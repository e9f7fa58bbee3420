#include "tests/bench/libotf2_baseline.h"

#include <otf2/otf2.h>

#include <vector>

#include "tests/conformance/otf2_records.h"

namespace traceq::bench {
namespace {

template <typename... OtherFields>
OTF2_CallbackCode AddToDigest(void* digest, uint64_t time, uint64_t location,
                              uint64_t first_field = 0,
                              OtherFields... /*other_fields*/) {
  if (digest != nullptr)
    static_cast<Digest*>(digest)->Add(time, location, first_field);
  return OTF2_CALLBACK_SUCCESS;
}

std::vector<uint64_t> SelectLocations(OTF2_Reader* reader) {
  std::vector<uint64_t> locations;
  auto* callbacks = OTF2_GlobalDefReaderCallbacks_New();
  OTF2_GlobalDefReaderCallbacks_SetLocationCallback(
      callbacks, [](void* user_data, uint64_t id, auto...) {
        static_cast<std::vector<uint64_t>*>(user_data)->push_back(id);
        return OTF2_CALLBACK_SUCCESS;
      });
  auto* definition_reader = OTF2_Reader_GetGlobalDefReader(reader);
  OTF2_Reader_RegisterGlobalDefCallbacks(reader, definition_reader, callbacks,
                                         &locations);
  uint64_t record_count = 0;
  OTF2_Reader_ReadAllGlobalDefinitions(reader, definition_reader,
                                       &record_count);
  OTF2_GlobalDefReaderCallbacks_Delete(callbacks);
  for (const uint64_t id : locations) OTF2_Reader_SelectLocation(reader, id);
  return locations;
}

}  // namespace

void ReadWithLibotf2(const std::filesystem::path& anchor, Order order,
                     Digest* digest) {
  auto* local_callbacks = OTF2_EvtReaderCallbacks_New();
  auto* global_callbacks = OTF2_GlobalEvtReaderCallbacks_New();
#define SET(Name, names)                                                      \
  OTF2_EvtReaderCallbacks_Set##Name##Callback(                                \
      local_callbacks,                                                        \
      [](uint64_t location, uint64_t time, uint64_t, void* user_data,         \
         OTF2_AttributeList*, auto... fields) {                               \
        return AddToDigest(user_data, time, location, fields...);             \
      });                                                                     \
  OTF2_GlobalEvtReaderCallbacks_Set##Name##Callback(                          \
      global_callbacks, [](uint64_t location, uint64_t time, void* user_data, \
                           OTF2_AttributeList*, auto... fields) {             \
        return AddToDigest(user_data, time, location, fields...);             \
      });
  OTF2_EVENTS(SET)
#undef SET
  OTF2_Reader* reader = OTF2_Reader_Open(anchor.c_str());
  OTF2_Reader_SetSerialCollectiveCallbacks(reader);
  const std::vector<uint64_t> locations = SelectLocations(reader);
  OTF2_Reader_OpenDefFiles(reader);
  OTF2_Reader_OpenEvtFiles(reader);
  uint64_t record_count = 0;
  for (const uint64_t id : locations) {
    auto* definition_reader = OTF2_Reader_GetDefReader(reader, id);
    OTF2_Reader_ReadAllLocalDefinitions(reader, definition_reader,
                                        &record_count);
    OTF2_Reader_CloseDefReader(reader, definition_reader);
    auto* event_reader = OTF2_Reader_GetEvtReader(reader, id);
    if (order == Order::kByTime) continue;
    OTF2_Reader_RegisterEvtCallbacks(reader, event_reader, local_callbacks,
                                     digest);
    OTF2_Reader_ReadAllLocalEvents(reader, event_reader, &record_count);
    OTF2_Reader_CloseEvtReader(reader, event_reader);
  }
  if (order == Order::kByTime) {
    auto* event_reader = OTF2_Reader_GetGlobalEvtReader(reader);
    OTF2_Reader_RegisterGlobalEvtCallbacks(reader, event_reader,
                                           global_callbacks, digest);
    OTF2_Reader_ReadAllGlobalEvents(reader, event_reader, &record_count);
  }
  OTF2_Reader_Close(reader);
  OTF2_EvtReaderCallbacks_Delete(local_callbacks);
  OTF2_GlobalEvtReaderCallbacks_Delete(global_callbacks);
}

}  // namespace traceq::bench
