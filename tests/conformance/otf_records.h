// X-macro tables of libotf's records. Each entry has the record's constant,
// handler, writer and descriptor. The descriptor is traceq's STREAM/KIND
// followed by the field name of each argument. The prefix "$" marks a text, "@"
// an attribute and "*" a list. The test computes the arguments whose names are
// not fields.

#ifndef TESTS_CONFORMANCE_OTF_RECORDS_H_
#define TESTS_CONFORMANCE_OTF_RECORDS_H_

#define OTF_RECORDS(X)                                                         \
  X(DEFINITIONCOMMENT, DefinitionComment, DefinitionCommentKV,                 \
    "definitions/comment @stream $text")                                       \
  X(DEFTIMERRESOLUTION, DefTimerResolution, DefTimerResolutionKV,              \
    "definitions/clock_properties @stream ticks_per_second")                   \
  X(DEFPROCESS, DefProcess, DefProcessKV,                                      \
    "definitions/location @stream id $name @parent")                           \
  X(DEFPROCESSGROUP, DefProcessGroup, DefProcessGroupKV,                       \
    "definitions/group @stream id $name length *members")                      \
  X(DEFATTRLIST, DefAttributeList, DefAttributeListKV,                         \
    "definitions/trait_list @stream id length *traits")                        \
  X(DEFPROCESSORGROUPATTR, DefProcessOrGroupAttributes,                        \
    DefProcessOrGroupAttributesKV,                                             \
    "definitions/process_traits @stream process trait_list")                   \
  X(DEFFUNCTION, DefFunction, DefFunctionKV,                                   \
    "definitions/region @stream id $name @region_group @source")               \
  X(DEFFUNCTIONGROUP, DefFunctionGroup, DefFunctionGroupKV,                    \
    "definitions/region_group @stream id $name")                               \
  X(DEFCOLLOP, DefCollectiveOperation, DefCollectiveOperationKV,               \
    "definitions/collective @stream id $name class")                           \
  X(DEFCOUNTER, DefCounter, DefCounterKV,                                      \
    "definitions/metric_member @stream id $name @properties @metric_group "    \
    "$unit")                                                                   \
  X(DEFCOUNTERGROUP, DefCounterGroup, DefCounterGroupKV,                       \
    "definitions/metric_group @stream id $name")                               \
  X(DEFSCL, DefScl, DefSclKV,                                                  \
    "definitions/source_location @stream id @source_file line")                \
  X(DEFSCLFILE, DefSclFile, DefSclFileKV,                                      \
    "definitions/source_file @stream id $name")                                \
  X(DEFCREATOR, DefCreator, DefCreatorKV, "definitions/creator @stream $name") \
  X(DEFFILE, DefFile, DefFileKV,                                               \
    "definitions/io_file @stream id $name @file_group")                        \
  X(DEFFILEGROUP, DefFileGroup, DefFileGroupKV,                                \
    "definitions/file_group @stream id $name")                                 \
  X(DEFKEYVALUE, DefKeyValue, DefKeyValueKV,                                   \
    "definitions/attribute @stream id key_type $name $description")            \
  X(DEFTIMERANGE, DefTimeRange, DefTimeRange,                                  \
    "definitions/time_range @stream minimum maximum")                          \
  X(DEFCOUNTERASSIGNMENTS, DefCounterAssignments, DefCounterAssignments,       \
    "definitions/metric_assignment @stream metric length *members")            \
  X(DEFPROCESSSUBSTITUTES, DefProcessSubstitutes, DefProcessSubstitutes,       \
    "definitions/process_substitutes @stream process length *members")         \
  X(DEFAUXSAMPLEPOINT, DefAuxSamplePoint, DefAuxSamplePoint,                   \
    "definitions/sample_point @stream tick type")                              \
  X(DEFMARKER, DefMarker, DefMarkerKV,                                         \
    "definitions/marker @stream id $name marker_type")                         \
  X(MARKER, Marker, MarkerKV, "markers/marker time location marker $text")     \
  X(NOOP, NoOp, NoOpKV, "events/no_op time location")                          \
  X(ENTER, Enter, EnterKV, "events/enter time region location @source")        \
  X(LEAVE, Leave, LeaveKV, "events/leave time region location @source")        \
  X(SEND, SendMsg, SendMsgKV,                                                  \
    "events/send time location peer communicator tag bytes @source")           \
  X(RECEIVE, RecvMsg, RecvMsgKV,                                               \
    "events/recv time location peer communicator tag bytes @source")           \
  X(COUNTER, Counter, CounterKV,                                               \
    "events/metric time location metric counter_value")                        \
  X(COLLOP, CollectiveOperation, CollectiveOperationKV,                        \
    "events/collective time location collective communicator root_process "    \
    "bytes_sent bytes_received duration @source")                              \
  X(BEGINCOLLOP, BeginCollectiveOperation, BeginCollectiveOperationKV,         \
    "events/collective_start time location collective matching_id "            \
    "communicator root_process bytes_sent bytes_received @source")             \
  X(ENDCOLLOP, EndCollectiveOperation, EndCollectiveOperationKV,               \
    "events/collective_finish time location matching_id")                      \
  X(EVENTCOMMENT, EventComment, EventCommentKV,                                \
    "events/comment time location $text")                                      \
  X(BEGINPROCESS, BeginProcess, BeginProcessKV,                                \
    "events/process_begin time location")                                      \
  X(ENDPROCESS, EndProcess, EndProcessKV, "events/process_end time location")  \
  X(FILEOPERATION, FileOperation, FileOperationKV,                             \
    "events/file_operation time file location file_handle file_operation "     \
    "bytes duration @source")                                                  \
  X(BEGINFILEOP, BeginFileOperation, BeginFileOperationKV,                     \
    "events/file_operation_begin time location matching_id @source")           \
  X(ENDFILEOP, EndFileOperation, EndFileOperationKV,                           \
    "events/file_operation_end time location file matching_id file_handle "    \
    "file_operation bytes @source")                                            \
  X(RMAPUT, RMAPut, RMAPutKV,                                                  \
    "events/remote_put time location origin_process target_process "           \
    "communicator tag bytes @source")                                          \
  X(RMAPUTRE, RMAPutRemoteEnd, RMAPutRemoteEndKV,                              \
    "events/remote_put_remote_end time location origin_process "               \
    "target_process communicator tag bytes @source")                           \
  X(RMAGET, RMAGet, RMAGetKV,                                                  \
    "events/remote_get time location origin_process target_process "           \
    "communicator tag bytes @source")                                          \
  X(RMAEND, RMAEnd, RMAEndKV,                                                  \
    "events/remote_end time location target_process communicator tag @source") \
  X(SNAPSHOTCOMMENT, SnapshotComment, SnapshotCommentKV,                       \
    "snapshots/comment time location $text")                                   \
  X(ENTERSNAPSHOT, EnterSnapshot, EnterSnapshotKV,                             \
    "snapshots/enter time original_time region location @source")              \
  X(SENDSNAPSHOT, SendSnapshot, SendSnapshotKV,                                \
    "snapshots/send time original_time location peer communicator tag bytes "  \
    "@source")                                                                 \
  X(OPENFILESNAPSHOT, OpenFileSnapshot, OpenFileSnapshotKV,                    \
    "snapshots/open_file time original_time file location file_handle "        \
    "@source")                                                                 \
  X(BEGINCOLLOPSNAPSHOT, BeginCollopSnapshot, BeginCollopSnapshotKV,           \
    "snapshots/collective_start time original_time location collective "       \
    "matching_id communicator root_process bytes_sent bytes_received @source") \
  X(BEGINFILEOPSNAPSHOT, BeginFileOpSnapshot, BeginFileOpSnapshotKV,           \
    "snapshots/file_operation_begin time original_time location matching_id "  \
    "@source")                                                                 \
  X(COLLOPCOUNTSNAPSHOT, CollopCountSnapshot, CollopCountSnapshot,             \
    "snapshots/collective_count time location communicator count")             \
  X(COUNTERSNAPSHOT, CounterSnapshot, CounterSnapshot,                         \
    "snapshots/metric time original_time location metric counter_value")       \
  X(SUMMARYCOMMENT, SummaryComment, SummaryCommentKV,                          \
    "statistics/comment time location $text")                                  \
  X(FUNCTIONSUMMARY, FunctionSummary, FunctionSummaryKV,                       \
    "statistics/region time region location visits exclusive_ticks "           \
    "inclusive_ticks")                                                         \
  X(FUNCTIONGROUPSUMMARY, FunctionGroupSummary, FunctionGroupSummaryKV,        \
    "statistics/region_group time region_group location visits "               \
    "exclusive_ticks inclusive_ticks")                                         \
  X(MESSAGESUMMARY, MessageSummary, MessageSummaryKV,                          \
    "statistics/messages time location peer_process communicator tag sent "    \
    "received bytes_sent bytes_received")                                      \
  X(COLLOPSUMMARY, CollopSummary, CollopSummaryKV,                             \
    "statistics/collective time location communicator collective sent "        \
    "received bytes_sent bytes_received")                                      \
  X(FILEOPERATIONSUMMARY, FileOperationSummary, FileOperationSummaryKV,        \
    "statistics/file time file location opens closes reads writes seeks "      \
    "bytes_read bytes_written")                                                \
  X(FILEGROUPOPERATIONSUMMARY, FileGroupOperationSummary,                      \
    FileGroupOperationSummaryKV,                                               \
    "statistics/file_group time file_group location opens closes reads "       \
    "writes seeks bytes_read bytes_written")

// Records that the libotf writer emits automatically.
#define OTF_AUTOMATIC_RECORDS(X)                           \
  X(DEFVERSION, DefVersion, ,                              \
    "definitions/version @stream major minor patch $name") \
  X(DEFUNIQUEID, DefUniqueId, , "definitions/unique_id @stream value")

#endif  // TESTS_CONFORMANCE_OTF_RECORDS_H_
