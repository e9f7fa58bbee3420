// The table of stored record kinds. It drives decoding, column storage, the
// wire format and printing, so a new kind needs only a new entry, which takes
// the next unused kind number and may stand anywhere. This file lists the OTF2
// kinds. Include kinds.h to use them.

#ifndef STORAGE_MODEL_KIND_TABLE_H_
#define STORAGE_MODEL_KIND_TABLE_H_

#include <array>

#include "storage/model/enum_names.h"
#include "storage/model/kind_spec.h"

namespace traceq::kind_table {

// Fields that several kinds share.
inline constexpr Field kName = String("name");
inline constexpr Field kRegion = {"region", Type::kRegion};
inline constexpr Field kComm = {"communicator", Type::kComm};
inline constexpr Field kGroup = {"group", Type::kGroup};
inline constexpr Field kWindow = {"window", Type::kRmaWindow};
inline constexpr Field kHandle = {"handle", Type::kIoHandle};
inline constexpr Field kContext = {"context", Type::kCallingContext};
inline constexpr Field kParameter = {"parameter", Type::kParameter};
inline constexpr Field kTeam = {"team", Type::kComm};
inline constexpr Field kContingent = {"contingent", Type::kComm};
inline constexpr Field kNode = {"node", Type::kSystemTreeNode};
inline constexpr Field kLocationGroup = {"location_group",
                                         Type::kLocationGroup};
inline constexpr Field kTag = U32("tag");
inline constexpr Field kBytes = U64("bytes");
inline constexpr Field kBytesSent = U64("bytes_sent");
inline constexpr Field kBytesReceived = U64("bytes_received");
inline constexpr Field kRequest = U64("request");
inline constexpr Field kMatchingId = U64("matching_id");
inline constexpr Field kRemote = U32("remote");
inline constexpr Field kRoot = U32("root");
inline constexpr Field kCollective = Enum("operation", enums::kCollective);
inline constexpr Field kModel = Enum("model", enums::kParadigm);
inline constexpr Field kParadigm = Enum("paradigm", enums::kParadigm);
inline constexpr Field kLockType = Enum("lock_type", enums::kLockType);
inline constexpr Field kSyncLevel = Flags("sync_level", enums::kRmaSyncLevel);
inline constexpr Field kIoStatus = Flags("status_flags", enums::kIoStatus);
inline constexpr Field kIoAccess = Enum("mode", enums::kIoAccess);
inline constexpr Field kLifetime = Flags("flags", enums::kLifetimeFlags);
inline constexpr Field kType = {"type", Type::kTypeTag};
inline constexpr Field kValue = {"value", Type::kValue};
// Before OTF2 2.0 a property's value was always a string.
inline constexpr Field kPropertyType =
    WithObsoleteField(Type::kString, Optional(kType, ToTypeTag(Type::kString)));
// The world rank of a message's peer.
inline constexpr Field kPeerWorldRank =
    Derived({"peer_world_rank", Type::kRank});
// The index of a record among those that a definition's long lists are split
// into.
inline constexpr Field kPart = Derived(U32("part"));
// The path in the system tree, as names joined by "/".
inline constexpr Field kPath = Derived(Text("path"));

inline constexpr auto kEvents = std::to_array<NumberedKind>({
    {0, MakeEvent(10, "buffer_flush", {Time("stop_time")})},
    {1, MakeEvent(11, "measurement_on_off",
                  {Enum("mode", enums::kMeasurementMode)})},
    {2, MakeEvent(12, "enter", {kRegion})},
    {3, MakeEvent(13, "leave", {kRegion})},
    {4, MakeEvent(14, "send",
                  {U32("receiver"), kComm, kTag, kBytes, kPeerWorldRank})},
    {5, MakeEvent(
            15, "isend",
            {U32("receiver"), kComm, kTag, kBytes, kRequest, kPeerWorldRank})},
    {6, MakeEvent(16, "isend_complete", {kRequest})},
    {7, MakeEvent(17, "irecv_request", {kRequest})},
    {8, MakeEvent(18, "recv",
                  {U32("sender"), kComm, kTag, kBytes, kPeerWorldRank})},
    {9,
     MakeEvent(19, "irecv",
               {U32("sender"), kComm, kTag, kBytes, kRequest, kPeerWorldRank})},
    {10, MakeEvent(20, "request_test", {kRequest})},
    {11, MakeEvent(21, "request_cancelled", {kRequest})},
    {12, MakeEvent(22, "collective_begin")},
    {13, MakeEvent(23, "collective_end",
                   {kCollective, kComm, kRoot, kBytesSent, kBytesReceived})},
    {14, MakeEvent(24, "omp_fork", {U32("threads")})},
    {15, MakeEvent(25, "omp_join")},
    {16, MakeEvent(26, "omp_acquire_lock", {U32("lock"), U32("order")})},
    {17, MakeEvent(27, "omp_release_lock", {U32("lock"), U32("order")})},
    {18, MakeEvent(28, "omp_task_create", {U64("task")})},
    {19, MakeEvent(29, "omp_task_switch", {U64("task")})},
    {20, MakeEvent(30, "omp_task_complete", {U64("task")})},
    {21, MakeEvent(31, "metric",
                   {{"metric", Type::kMetric},
                    ShortList("values", 2),
                    kType,
                    {"value", Type::kMetricValue}})},
    {22, MakeEvent(32, "parameter_string", {kParameter, String("value")})},
    {23, MakeEvent(33, "parameter_int", {kParameter, I64("value")})},
    {24, MakeEvent(34, "parameter_uint", {kParameter, U64("value")})},
    {25, MakeEvent(35, "rma_window_create", {kWindow})},
    {26, MakeEvent(36, "rma_window_destroy", {kWindow})},
    {27, MakeEvent(37, "rma_collective_begin")},
    {28, MakeEvent(38, "rma_collective_end",
                   {kCollective, kSyncLevel, kWindow, kRoot, kBytesSent,
                    kBytesReceived})},
    {29, MakeEvent(39, "rma_group_sync", {kSyncLevel, kWindow, kGroup})},
    {30, MakeEvent(40, "rma_request_lock",
                   {kWindow, kRemote, U64("lock"), kLockType})},
    {31, MakeEvent(41, "rma_acquire_lock",
                   {kWindow, kRemote, U64("lock"), kLockType})},
    {32,
     MakeEvent(42, "rma_try_lock", {kWindow, kRemote, U64("lock"), kLockType})},
    {33, MakeEvent(43, "rma_release_lock", {kWindow, kRemote, U64("lock")})},
    {34, MakeEvent(44, "rma_sync",
                   {kWindow, kRemote, Enum("sync_type", enums::kRmaSyncType)})},
    {35, MakeEvent(45, "rma_wait_change", {kWindow})},
    {36, MakeEvent(46, "rma_put", {kWindow, kRemote, kBytes, kMatchingId})},
    {37, MakeEvent(47, "rma_get", {kWindow, kRemote, kBytes, kMatchingId})},
    {38, MakeEvent(48, "rma_atomic",
                   {kWindow, kRemote, Enum("operation", enums::kRmaAtomic),
                    kBytesSent, kBytesReceived, kMatchingId})},
    {39, MakeEvent(49, "rma_complete_blocking", {kWindow, kMatchingId})},
    {40, MakeEvent(50, "rma_complete_non_blocking", {kWindow, kMatchingId})},
    {41, MakeEvent(51, "rma_test", {kWindow, kMatchingId})},
    {42, MakeEvent(52, "rma_complete_remote", {kWindow, kMatchingId})},
    {43, MakeEvent(53, "thread_fork", {kModel, U32("threads")})},
    {44, MakeEvent(54, "thread_join", {kModel})},
    {45, MakeEvent(55, "thread_team_begin", {kTeam})},
    {46, MakeEvent(56, "thread_team_end", {kTeam})},
    {47,
     MakeEvent(57, "thread_acquire_lock", {kModel, U32("lock"), U32("order")})},
    {48,
     MakeEvent(58, "thread_release_lock", {kModel, U32("lock"), U32("order")})},
    {49, MakeEvent(59, "thread_task_create",
                   {kTeam, U32("creator"), U32("generation")})},
    {50, MakeEvent(60, "thread_task_switch",
                   {kTeam, U32("creator"), U32("generation")})},
    {51, MakeEvent(61, "thread_task_complete",
                   {kTeam, U32("creator"), U32("generation")})},
    {52, MakeEvent(62, "thread_create", {kContingent, U64("sequence")})},
    {53, MakeEvent(63, "thread_begin", {kContingent, U64("sequence")})},
    {54, MakeEvent(64, "thread_wait", {kContingent, U64("sequence")})},
    {55, MakeEvent(65, "thread_end", {kContingent, U64("sequence")})},
    {56, MakeEvent(66, "calling_context_enter",
                   {kContext, U32("unwind_distance"), Derived(kRegion)})},
    {57, MakeEvent(67, "calling_context_leave", {kContext, Derived(kRegion)})},
    {58, MakeEvent(68, "calling_context_sample",
                   {kContext,
                    U32("unwind_distance"),
                    {"generator", Type::kInterruptGenerator},
                    Derived(kRegion)})},
    {59, MakeEvent(69, "io_create_handle",
                   {kHandle, kIoAccess,
                    Flags("creation_flags", enums::kIoCreation), kIoStatus})},
    {60, MakeEvent(70, "io_destroy_handle", {kHandle})},
    {61, MakeEvent(71, "io_duplicate_handle",
                   {kHandle, {"new_handle", Type::kIoHandle}, kIoStatus})},
    {62, MakeEvent(72, "io_seek",
                   {kHandle, I64("offset_request"),
                    Enum("whence", enums::kIoWhence), U64("offset_result")})},
    {63, MakeEvent(73, "io_change_status_flags", {kHandle, kIoStatus})},
    {64,
     MakeEvent(74, "io_delete_file",
               {{"io_paradigm", Type::kIoParadigm}, {"file", Type::kIoFile}})},
    {65, MakeEvent(75, "io_operation_begin",
                   {kHandle, Enum("mode", enums::kIoMode),
                    Flags("operation_flags", enums::kIoOperationFlags), kBytes,
                    kMatchingId})},
    {66, MakeEvent(76, "io_operation_test", {kHandle, kMatchingId})},
    {67, MakeEvent(77, "io_operation_issued", {kHandle, kMatchingId})},
    {68,
     MakeEvent(78, "io_operation_complete", {kHandle, kBytes, kMatchingId})},
    {69, MakeEvent(79, "io_operation_cancelled", {kHandle, kMatchingId})},
    {70, MakeEvent(80, "io_acquire_lock", {kHandle, kLockType})},
    {71, MakeEvent(81, "io_release_lock", {kHandle, kLockType})},
    {72, MakeEvent(82, "io_try_lock", {kHandle, kLockType})},
    {73, MakeEvent(83, "program_begin",
                   {String("program"), List("arguments"), String("argument")})},
    {74, MakeEvent(84, "program_end", {I64("exit_status")})},
    {75, MakeEvent(85, "icollective_request", {kRequest})},
    {76, MakeEvent(86, "icollective_complete",
                   {kCollective, kComm, kRoot, kBytesSent, kBytesReceived,
                    kRequest})},
    {77, MakeEvent(87, "comm_create", {kComm})},
    {78, MakeEvent(88, "comm_destroy", {kComm})},
    // Synthetic: a frame that is open at the start of a window. Its time is the
    // enter time, and the outermost frame has depth 0.
    {79, MakeEvent(0, "open_frame", {kRegion, U32("depth")})},
});

// Returns the snapshot kind that repeats an earlier event of the kind `name`:
// an `original_time` field followed by the event's fields.
constexpr KindSpec MakeSnapshotOfEvent(uint8_t otf2_id,
                                       absl::string_view name) {
  std::array<Field, KindSpec::kMaxFields> fields = {Time("original_time")};
  size_t field_count = 1;
  for (const auto& [number, event] : kEvents) {
    if (event.name != name) continue;
    for (const Field& field : event.declared_fields())
      fields[field_count++] = field;
  }
  return {Stream::kSnapshots, otf2_id, name, {fields.data(), field_count}};
}

inline constexpr auto kAnnotations = std::to_array<NumberedKind>({
    {80, MakeRecord(Stream::kMarkers, 6, "marker",
                    {Duration("duration"),
                     {"marker", Type::kMarker},
                     Enum("scope", enums::kMarkerScope),
                     U64("scope_id"),
                     Text("text")})},
    {81,
     MakeRecord(Stream::kSnapshots, 10, "snapshot_start", {U64("records")})},
    {82,
     MakeRecord(Stream::kSnapshots, 11, "snapshot_end", {U64("next_event")})},
    {83, MakeSnapshotOfEvent(12, "measurement_on_off")},
    {84, MakeSnapshotOfEvent(13, "enter")},
    {85, MakeSnapshotOfEvent(14, "send")},
    {86, MakeSnapshotOfEvent(15, "isend")},
    {87, MakeSnapshotOfEvent(16, "isend_complete")},
    {88, MakeSnapshotOfEvent(17, "recv")},
    {89, MakeSnapshotOfEvent(18, "irecv_request")},
    {90, MakeSnapshotOfEvent(19, "irecv")},
    {91, MakeSnapshotOfEvent(20, "collective_begin")},
    {92, MakeSnapshotOfEvent(21, "collective_end")},
    {93, MakeSnapshotOfEvent(22, "omp_fork")},
    {94, MakeSnapshotOfEvent(23, "omp_acquire_lock")},
    {95, MakeSnapshotOfEvent(24, "omp_task_create")},
    {96, MakeSnapshotOfEvent(25, "omp_task_switch")},
    {97, MakeSnapshotOfEvent(26, "metric")},
    {98, MakeSnapshotOfEvent(27, "parameter_string")},
    {99, MakeSnapshotOfEvent(28, "parameter_int")},
    {100, MakeSnapshotOfEvent(29, "parameter_uint")},
});

inline constexpr auto kDefinitions = std::to_array<NumberedKind>({
    {101, MakeDefinition(5, "clock_properties",
                         {U64("ticks_per_second"), U64("global_offset"),
                          U64("trace_length"), Optional(U64("realtime_ns"))})},
    {102,
     MakeDefinition(6, "paradigm",
                    {kParadigm, kName, Enum("class", enums::kParadigmClass)})},
    {103, MakeDefinition(7, "paradigm_property",
                         {kParadigm, Enum("property", enums::kParadigmProperty),
                          kType, kValue})},
    {104,
     MakeDefinition(
         8, "io_paradigm",
         {Id(Type::kIoParadigm), String("identification"), kName,
          Enum("class", enums::kIoClass),
          Flags("flags", enums::kIoParadigmFlags), ShortList("properties", 3),
          Enum("property", enums::kIoProperty), kType, kValue})},
    {105, MakeDefinition(10, "string", {Id(Type::kString), Text("name")})},
    {106, MakeDefinition(11, "attribute",
                         {Id(Type::kAttribute), kName, kType,
                          Optional(String("description"))})},
    {107, MakeDefinition(12, "system_tree_node",
                         {Id(Type::kSystemTreeNode),
                          kName,
                          String("class"),
                          {"parent", Type::kSystemTreeNode},
                          kPath})},
    {108, MakeDefinition(13, "location_group",
                         {Id(Type::kLocationGroup), kName,
                          Enum("type", enums::kLocationGroupType), kNode,
                          Optional({"creator", Type::kLocationGroup}), kPath})},
    {109, MakeDefinition(
              14, "location",
              {Id(Type::kLocation), kName, Enum("type", enums::kLocationType),
               U64("declared_events"), kLocationGroup, Derived(U64("events")),
               Derived({"rank", Type::kRank}), kPath})},
    {110,
     MakeDefinition(15, "region",
                    {Id(Type::kRegion), kName, String("description"),
                     WithObsoleteField(Type::kUint8, String("file")),
                     U32("begin_line"), U32("end_line"),
                     String("canonical_name"), Enum("role", enums::kRegionRole),
                     kParadigm, Flags("flags", enums::kRegionFlags)})},
    {111, MakeDefinition(16, "callsite",
                         {Id(Type::kCallsite),
                          String("file"),
                          U32("line"),
                          {"entered", Type::kRegion},
                          {"left", Type::kRegion}})},
    {112, MakeDefinition(
              17, "callpath",
              {Id(Type::kCallpath), {"parent", Type::kCallpath}, kRegion})},
    {113,
     MakeDefinition(18, "group",
                    {Id(Type::kGroup), kName,
                     WithObsoleteField(Type::kUint8, List("members")),
                     U64("member"), Enum("type", enums::kGroupType), kParadigm,
                     Flags("flags", enums::kGroupFlags), kPart})},
    {114, MakeDefinition(
              19, "metric_member",
              {Id(Type::kMetricMember), kName, String("description"),
               Enum("source", enums::kMetricSource),
               Enum("mode", enums::kMetricMode), kType,
               Enum("base", enums::kBase), I64("exponent"), String("unit")})},
    {115, MakeDefinition(20, "metric_class",
                         {Id(Type::kMetric),
                          ShortList("members"),
                          {"member", Type::kMetricMember},
                          Enum("occurrence", enums::kOccurrence),
                          Enum("recorder_kind", enums::kRecorderKind)})},
    {116, MakeDefinition(21, "metric_instance",
                         {Id(Type::kMetric),
                          {"metric", Type::kMetric},
                          {"recorder", Type::kLocation},
                          Enum("scope", enums::kMetricScope),
                          U64("scope_id")})},
    {117, MakeDefinition(22, "comm",
                         {Id(Type::kComm),
                          kName,
                          kGroup,
                          {"parent", Type::kComm},
                          Optional(kLifetime, 0),
                          Derived(List("members")),
                          U64("location"),
                          kPart})},
    {118, MakeDefinition(23, "parameter",
                         {Id(Type::kParameter), kName,
                          Enum("type", enums::kParameterType)})},
    {119, MakeDefinition(
              24, "rma_window",
              {Id(Type::kRmaWindow), kName, kComm, Optional(kLifetime, 1)})},
    {120, MakeDefinition(
              25, "metric_class_recorder",
              {{"metric", Type::kMetric}, {"recorder", Type::kLocation}})},
    {121, MakeDefinition(26, "system_tree_node_property",
                         {kNode, kName, kPropertyType, Optional(kValue)})},
    {122, MakeDefinition(27, "system_tree_node_domain",
                         {kNode, Enum("domain", enums::kDomain)})},
    {123,
     MakeDefinition(28, "location_group_property",
                    {kLocationGroup, kName, kPropertyType, Optional(kValue)})},
    {124,
     MakeDefinition(
         29, "location_property",
         {{"owner", Type::kLocation}, kName, kPropertyType, Optional(kValue)})},
    {125, MakeDefinition(30, "cart_dimension",
                         {Id(Type::kCartDimension), kName, U32("size"),
                          Enum("periodic", enums::kPeriodic)})},
    {126, MakeDefinition(31, "cart_topology",
                         {Id(Type::kCartTopology),
                          kName,
                          kComm,
                          ShortList("dimensions"),
                          {"dimension", Type::kCartDimension}})},
    {127, MakeDefinition(32, "cart_coordinate",
                         {{"topology", Type::kCartTopology},
                          U32("rank"),
                          ShortList("coordinates"),
                          U32("coordinate")})},
    {128,
     MakeDefinition(33, "source_location",
                    {Id(Type::kSourceLocation), String("file"), U32("line")})},
    {129, MakeDefinition(34, "calling_context",
                         {Id(Type::kCallingContext),
                          kRegion,
                          {"source_location", Type::kSourceLocation},
                          {"parent", Type::kCallingContext}})},
    {130, MakeDefinition(35, "calling_context_property",
                         {kContext, kName, kType, kValue})},
    {131, MakeDefinition(
              36, "interrupt_generator",
              {Id(Type::kInterruptGenerator), kName,
               Enum("mode", enums::kInterruptMode), Enum("base", enums::kBase),
               I64("exponent"), U64("period")})},
    {132, MakeDefinition(37, "io_file_property",
                         {{"file", Type::kIoFile}, kName, kType, kValue})},
    {133, MakeDefinition(38, "io_file", {Id(Type::kIoFile), kName, kNode})},
    {134,
     MakeDefinition(39, "io_directory", {Id(Type::kIoFile), kName, kNode})},
    {135, MakeDefinition(40, "io_handle",
                         {Id(Type::kIoHandle),
                          kName,
                          {"file", Type::kIoFile},
                          {"io_paradigm", Type::kIoParadigm},
                          Flags("flags", enums::kIoHandleFlags),
                          kComm,
                          {"parent", Type::kIoHandle}})},
    {136, MakeDefinition(41, "io_pre_created_handle_state",
                         {kHandle, kIoAccess, kIoStatus})},
    {137, MakeDefinition(
              42, "callpath_parameter",
              {{"callpath", Type::kCallpath}, kParameter, kType, kValue})},
    {138, MakeDefinition(43, "inter_comm",
                         {Id(Type::kComm),
                          kName,
                          {"group_a", Type::kGroup},
                          {"group_b", Type::kGroup},
                          {"parent", Type::kComm},
                          kLifetime,
                          Derived(List("members_a")),
                          U64("location"),
                          Derived(List("members_b")),
                          U64("location"),
                          kPart})},
    // OTF2 stores these three outside the global definitions, with type bytes
    // that collide with those of global definitions.
    {139, MakeDefinition(0, "marker",
                         {Id(Type::kMarker), Text("marker_group"), Text("name"),
                          Enum("severity", enums::kSeverity)})},
    {140, MakeDefinition(0, "mapping_table",
                         {Enum("type", enums::kMapping), List("pairs", 2),
                          U64("local"), U64("global"), kPart})},
    {141, MakeDefinition(
              0, "clock_offset",
              {Time("raw_time"), I64("offset"), {"deviation", Type::kDouble}})},
});

}  // namespace traceq::kind_table

#endif  // STORAGE_MODEL_KIND_TABLE_H_
