// The record kinds of OTF 1.x and CLOG2 that have no OTF2 equivalent. All other
// records of these formats are converted to OTF2 kinds; see docs/formats.md.

#ifndef STORAGE_MODEL_LEGACY_KIND_TABLE_H_
#define STORAGE_MODEL_LEGACY_KIND_TABLE_H_

#include <array>

#include "storage/model/kind_spec.h"
#include "storage/model/kind_table.h"

namespace traceq::kind_table {

constexpr KindSpec MakeSnapshot(absl::string_view name, Fields fields) {
  return MakeRecord(Stream::kSnapshots, 0, name, fields);
}
constexpr KindSpec MakeStatistic(absl::string_view name, Fields fields) {
  return MakeRecord(Stream::kStatistics, 0, name, fields);
}

inline constexpr Field kText = Text("text");
inline constexpr Field kOperation = {"collective", Type::kCollective};
inline constexpr Field kRootProcess = U32("root_process");
inline constexpr Field kFile = {"file", Type::kIoFile};
inline constexpr Field kFileHandle = U64("file_handle");
inline constexpr Field kFileOperation =
    Enum("operation", enums::kFileOperation);
inline constexpr Field kFileFlags = Flags("flags", enums::kFileFlags);
inline constexpr Field kOrigin = U32("origin_process");
inline constexpr Field kTarget = U32("target_process");
inline constexpr Field kOriginalTime = Time("original_time");
inline constexpr Field kVisits = U64("visits");
inline constexpr Field kInclusive = Duration("inclusive_ticks");
inline constexpr Field kExclusive = Duration("exclusive_ticks");
inline constexpr Field kMembers = List("members");

inline constexpr auto kLegacyKinds = std::to_array<NumberedKind>({
    {142, MakeEvent(0, "no_op")},
    {143, MakeEvent(0, "comment", {kText})},
    {144, MakeEvent(0, "process_begin")},
    {145, MakeEvent(0, "process_end")},
    {146, MakeEvent(0, "collective",
                    {kOperation, kComm, kRootProcess, kBytesSent,
                     kBytesReceived, Duration("duration")})},
    {147, MakeEvent(0, "collective_start",
                    {kOperation, kMatchingId, kComm, kRootProcess, kBytesSent,
                     kBytesReceived})},
    {148, MakeEvent(0, "collective_finish", {kMatchingId})},
    {149, MakeEvent(0, "file_operation",
                    {kFile, kFileHandle, kFileOperation, kFileFlags, kBytes,
                     Duration("duration")})},
    {150, MakeEvent(0, "file_operation_begin", {kMatchingId})},
    {151, MakeEvent(0, "file_operation_end",
                    {kFile, kMatchingId, kFileHandle, kFileOperation,
                     kFileFlags, kBytes})},
    {152, MakeEvent(0, "remote_put", {kOrigin, kTarget, kComm, kTag, kBytes})},
    {153, MakeEvent(0, "remote_put_remote_end",
                    {kOrigin, kTarget, kComm, kTag, kBytes})},
    {154, MakeEvent(0, "remote_get", {kOrigin, kTarget, kComm, kTag, kBytes})},
    {155, MakeEvent(0, "remote_end", {kTarget, kComm, kTag})},
    {156, MakeEvent(0, "solo", {kRegion})},
    {157, MakeEvent(0, "comm_change",
                    {Enum("action", enums::kCommAction),
                     kComm,
                     {"parent", Type::kComm},
                     {"rank", Type::kRank}})},
    {158, MakeEvent(0, "time_shift", {{"seconds", Type::kDouble}})},

    {159, MakeSnapshot("comment", {kText})},
    {160, MakeSnapshot("open_file", {kOriginalTime, kFile, kFileHandle})},
    {161, MakeSnapshot("collective_start",
                       {kOriginalTime, kOperation, kMatchingId, kComm,
                        kRootProcess, kBytesSent, kBytesReceived})},
    {162, MakeSnapshot("file_operation_begin", {kOriginalTime, kMatchingId})},
    {163, MakeSnapshot("collective_count", {kComm, U64("count")})},

    {164, MakeStatistic("comment", {kText})},
    {165, MakeStatistic("region", {kRegion, kVisits, kExclusive, kInclusive})},
    {166, MakeStatistic("region_group", {{"region_group", Type::kRegionGroup},
                                         kVisits,
                                         kExclusive,
                                         kInclusive})},
    {167,
     MakeStatistic("messages", {U32("peer_process"), kComm, kTag, U64("sent"),
                                U64("received"), kBytesSent, kBytesReceived})},
    {168, MakeStatistic("collective",
                        {kComm, kOperation, U64("sent"), U64("received"),
                         kBytesSent, kBytesReceived})},
    {169, MakeStatistic("file", {kFile, U64("opens"), U64("closes"),
                                 U64("reads"), U64("writes"), U64("seeks"),
                                 U64("bytes_read"), U64("bytes_written")})},
    {170, MakeStatistic("file_group", {{"file_group", Type::kFileGroup},
                                       U64("opens"),
                                       U64("closes"),
                                       U64("reads"),
                                       U64("writes"),
                                       U64("seeks"),
                                       U64("bytes_read"),
                                       U64("bytes_written")})},

    {171, MakeDefinition(0, "stream",
                         {Id(Type::kNone), kMembers, U64("location"), kPart})},
    {172, MakeDefinition(0, "comment", {kText})},
    {173, MakeDefinition(0, "creator", {Text("name")})},
    {174,
     MakeDefinition(0, "version",
                    {U32("major"), U32("minor"), U32("patch"), Text("name")})},
    {175, MakeDefinition(0, "unique_id", {U64("value")})},
    {176, MakeDefinition(0, "time_range", {U64("minimum"), U64("maximum")})},
    {177, MakeDefinition(0, "sample_point",
                         {U64("tick"), Enum("type", enums::kSamplePoint)})},
    {178,
     MakeDefinition(0, "region_group", {Id(Type::kRegionGroup), Text("name")})},
    {179,
     MakeDefinition(0, "metric_group", {Id(Type::kMetricGroup), Text("name")})},
    {180,
     MakeDefinition(0, "file_group", {Id(Type::kFileGroup), Text("name")})},
    {181,
     MakeDefinition(0, "source_file", {Id(Type::kSourceFile), Text("name")})},
    {182, MakeDefinition(0, "collective",
                         {Id(Type::kCollective), Text("name"),
                          Enum("class", enums::kCollectiveClass)})},
    {183, MakeDefinition(0, "trait_list",
                         {Id(Type::kNone), List("traits"),
                          Enum("trait", enums::kProcessTrait)})},
    {184,
     MakeDefinition(0, "process_traits", {U64("process"), U64("trait_list")})},
    {185, MakeDefinition(
              0, "metric_assignment",
              {{"metric", Type::kMetric}, kMembers, U64("process"), kPart})},
    {186, MakeDefinition(0, "process_substitutes",
                         {U64("process"), kMembers, U64("process"), kPart})},
    {187, MakeDefinition(0, "constant", {Text("name"), I64("value")})},
});

}  // namespace traceq::kind_table

#endif  // STORAGE_MODEL_LEGACY_KIND_TABLE_H_
