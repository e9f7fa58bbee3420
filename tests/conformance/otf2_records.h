// X-macro tables of libotf2's records. Each entry has libotf2's name for the
// record, and a string with traceq's kind name followed by the field name of
// each argument. A count and its arrays share one field name.

#ifndef TESTS_CONFORMANCE_OTF2_RECORDS_H_
#define TESTS_CONFORMANCE_OTF2_RECORDS_H_

#define OTF2_EVENTS(X)                                                        \
  X(BufferFlush, "buffer_flush stop_time")                                    \
  X(MeasurementOnOff, "measurement_on_off mode")                              \
  X(Enter, "enter region")                                                    \
  X(Leave, "leave region")                                                    \
  X(MpiSend, "send receiver communicator tag bytes")                          \
  X(MpiIsend, "isend receiver communicator tag bytes request")                \
  X(MpiIsendComplete, "isend_complete request")                               \
  X(MpiIrecvRequest, "irecv_request request")                                 \
  X(MpiRecv, "recv sender communicator tag bytes")                            \
  X(MpiIrecv, "irecv sender communicator tag bytes request")                  \
  X(MpiRequestTest, "request_test request")                                   \
  X(MpiRequestCancelled, "request_cancelled request")                         \
  X(MpiCollectiveBegin, "collective_begin")                                   \
  X(MpiCollectiveEnd,                                                         \
    "collective_end operation communicator root bytes_sent bytes_received")   \
  X(OmpFork, "omp_fork threads")                                              \
  X(OmpJoin, "omp_join")                                                      \
  X(OmpAcquireLock, "omp_acquire_lock lock order")                            \
  X(OmpReleaseLock, "omp_release_lock lock order")                            \
  X(OmpTaskCreate, "omp_task_create task")                                    \
  X(OmpTaskSwitch, "omp_task_switch task")                                    \
  X(OmpTaskComplete, "omp_task_complete task")                                \
  X(Metric, "metric metric values")                                           \
  X(ParameterString, "parameter_string parameter value")                      \
  X(ParameterInt, "parameter_int parameter value")                            \
  X(ParameterUnsignedInt, "parameter_uint parameter value")                   \
  X(RmaWinCreate, "rma_window_create window")                                 \
  X(RmaWinDestroy, "rma_window_destroy window")                               \
  X(RmaCollectiveBegin, "rma_collective_begin")                               \
  X(RmaCollectiveEnd,                                                         \
    "rma_collective_end operation sync_level window root bytes_sent "         \
    "bytes_received")                                                         \
  X(RmaGroupSync, "rma_group_sync sync_level window group")                   \
  X(RmaRequestLock, "rma_request_lock window remote lock lock_type")          \
  X(RmaAcquireLock, "rma_acquire_lock window remote lock lock_type")          \
  X(RmaTryLock, "rma_try_lock window remote lock lock_type")                  \
  X(RmaReleaseLock, "rma_release_lock window remote lock")                    \
  X(RmaSync, "rma_sync window remote sync_type")                              \
  X(RmaWaitChange, "rma_wait_change window")                                  \
  X(RmaPut, "rma_put window remote bytes matching_id")                        \
  X(RmaGet, "rma_get window remote bytes matching_id")                        \
  X(RmaAtomic,                                                                \
    "rma_atomic window remote operation bytes_sent bytes_received "           \
    "matching_id")                                                            \
  X(RmaOpCompleteBlocking, "rma_complete_blocking window matching_id")        \
  X(RmaOpCompleteNonBlocking, "rma_complete_non_blocking window matching_id") \
  X(RmaOpTest, "rma_test window matching_id")                                 \
  X(RmaOpCompleteRemote, "rma_complete_remote window matching_id")            \
  X(ThreadFork, "thread_fork model threads")                                  \
  X(ThreadJoin, "thread_join model")                                          \
  X(ThreadTeamBegin, "thread_team_begin team")                                \
  X(ThreadTeamEnd, "thread_team_end team")                                    \
  X(ThreadAcquireLock, "thread_acquire_lock model lock order")                \
  X(ThreadReleaseLock, "thread_release_lock model lock order")                \
  X(ThreadTaskCreate, "thread_task_create team creator generation")           \
  X(ThreadTaskSwitch, "thread_task_switch team creator generation")           \
  X(ThreadTaskComplete, "thread_task_complete team creator generation")       \
  X(ThreadCreate, "thread_create contingent sequence")                        \
  X(ThreadBegin, "thread_begin contingent sequence")                          \
  X(ThreadWait, "thread_wait contingent sequence")                            \
  X(ThreadEnd, "thread_end contingent sequence")                              \
  X(CallingContextEnter, "calling_context_enter context unwind_distance")     \
  X(CallingContextLeave, "calling_context_leave context")                     \
  X(CallingContextSample,                                                     \
    "calling_context_sample context unwind_distance generator")               \
  X(IoCreateHandle,                                                           \
    "io_create_handle handle mode creation_flags status_flags")               \
  X(IoDestroyHandle, "io_destroy_handle handle")                              \
  X(IoDuplicateHandle, "io_duplicate_handle handle new_handle status_flags")  \
  X(IoSeek, "io_seek handle offset_request whence offset_result")             \
  X(IoChangeStatusFlags, "io_change_status_flags handle status_flags")        \
  X(IoDeleteFile, "io_delete_file io_paradigm file")                          \
  X(IoOperationBegin,                                                         \
    "io_operation_begin handle mode operation_flags bytes matching_id")       \
  X(IoOperationTest, "io_operation_test handle matching_id")                  \
  X(IoOperationIssued, "io_operation_issued handle matching_id")              \
  X(IoOperationComplete, "io_operation_complete handle bytes matching_id")    \
  X(IoOperationCancelled, "io_operation_cancelled handle matching_id")        \
  X(IoAcquireLock, "io_acquire_lock handle lock_type")                        \
  X(IoReleaseLock, "io_release_lock handle lock_type")                        \
  X(IoTryLock, "io_try_lock handle lock_type")                                \
  X(ProgramBegin, "program_begin program arguments")                          \
  X(ProgramEnd, "program_end exit_status")                                    \
  X(NonBlockingCollectiveRequest, "icollective_request request")              \
  X(NonBlockingCollectiveComplete,                                            \
    "icollective_complete operation communicator root bytes_sent "            \
    "bytes_received request")                                                 \
  X(CommCreate, "comm_create communicator")                                   \
  X(CommDestroy, "comm_destroy communicator")

#define OTF2_DEFINITIONS(X)                                                   \
  X(ClockProperties,                                                          \
    "clock_properties ticks_per_second global_offset trace_length "           \
    "realtime_ns")                                                            \
  X(Paradigm, "paradigm paradigm name class")                                 \
  X(ParadigmProperty, "paradigm_property paradigm property type value")       \
  X(IoParadigm, "io_paradigm id identification name class flags properties")  \
  X(String, "string id name")                                                 \
  X(Attribute, "attribute id name description type")                          \
  X(SystemTreeNode, "system_tree_node id name class parent")                  \
  X(LocationGroup, "location_group id name type node creator")                \
  X(Location, "location id name type declared_events location_group")         \
  X(Region,                                                                   \
    "region id name canonical_name description role paradigm flags file "     \
    "begin_line end_line")                                                    \
  X(Callsite, "callsite id file line entered left")                           \
  X(Callpath, "callpath id parent region")                                    \
  X(Group, "group id name type paradigm flags members")                       \
  X(MetricMember,                                                             \
    "metric_member id name description source mode type base exponent unit")  \
  X(MetricClass, "metric_class id members occurrence recorder_kind")          \
  X(MetricInstance, "metric_instance id metric recorder scope scope_id")      \
  X(Comm, "comm id name group parent flags")                                  \
  X(Parameter, "parameter id name type")                                      \
  X(RmaWin, "rma_window id name communicator flags")                          \
  X(MetricClassRecorder, "metric_class_recorder metric recorder")             \
  X(SystemTreeNodeProperty, "system_tree_node_property node name type value") \
  X(SystemTreeNodeDomain, "system_tree_node_domain node domain")              \
  X(LocationGroupProperty,                                                    \
    "location_group_property location_group name type value")                 \
  X(LocationProperty, "location_property owner name type value")              \
  X(CartDimension, "cart_dimension id name size periodic")                    \
  X(CartTopology, "cart_topology id name communicator dimensions")            \
  X(CartCoordinate, "cart_coordinate topology rank coordinates")              \
  X(SourceCodeLocation, "source_location id file line")                       \
  X(CallingContext, "calling_context id region source_location parent")       \
  X(CallingContextProperty,                                                   \
    "calling_context_property context name type value")                       \
  X(InterruptGenerator,                                                       \
    "interrupt_generator id name mode base exponent period")                  \
  X(IoFileProperty, "io_file_property file name type value")                  \
  X(IoRegularFile, "io_file id name node")                                    \
  X(IoDirectory, "io_directory id name node")                                 \
  X(IoHandle, "io_handle id name file io_paradigm flags communicator parent") \
  X(IoPreCreatedHandleState,                                                  \
    "io_pre_created_handle_state handle mode status_flags")                   \
  X(CallpathParameter, "callpath_parameter callpath parameter type value")    \
  X(InterComm, "inter_comm id name group_a group_b parent flags")

#define OTF2_SNAPSHOTS(X)                                                    \
  X(SnapshotStart, "snapshot_start records")                                 \
  X(SnapshotEnd, "snapshot_end next_event")                                  \
  X(MeasurementOnOff, "measurement_on_off original_time mode")               \
  X(Enter, "enter original_time region")                                     \
  X(MpiSend, "send original_time receiver communicator tag bytes")           \
  X(MpiIsend, "isend original_time receiver communicator tag bytes request") \
  X(MpiIsendComplete, "isend_complete original_time request")                \
  X(MpiRecv, "recv original_time sender communicator tag bytes")             \
  X(MpiIrecvRequest, "irecv_request original_time request")                  \
  X(MpiIrecv, "irecv original_time sender communicator tag bytes request")   \
  X(MpiCollectiveBegin, "collective_begin original_time")                    \
  X(MpiCollectiveEnd,                                                        \
    "collective_end original_time operation communicator root bytes_sent "   \
    "bytes_received")                                                        \
  X(OmpFork, "omp_fork original_time threads")                               \
  X(OmpAcquireLock, "omp_acquire_lock original_time lock order")             \
  X(OmpTaskCreate, "omp_task_create original_time task")                     \
  X(OmpTaskSwitch, "omp_task_switch original_time task")                     \
  X(Metric, "metric original_time metric values")                            \
  X(ParameterString, "parameter_string original_time parameter value")       \
  X(ParameterInt, "parameter_int original_time parameter value")             \
  X(ParameterUnsignedInt, "parameter_uint original_time parameter value")

#endif  // TESTS_CONFORMANCE_OTF2_RECORDS_H_
