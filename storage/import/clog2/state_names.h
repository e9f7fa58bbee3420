#ifndef STORAGE_IMPORT_CLOG2_STATE_NAMES_H_
#define STORAGE_IMPORT_CLOG2_STATE_NAMES_H_

#include "storage/model/enum_names.h"

namespace traceq::clog2 {

// The names of MPE's built-in states, by index. State s opens with event id 2s
// and closes with event id 2s + 1.
inline constexpr enums::Names kBuiltInStates =
    "MPI_Allgather MPI_Allgatherv MPI_Allreduce MPI_Alltoall MPI_Alltoallv "
    "MPI_Barrier MPI_Bcast MPI_Gather MPI_Gatherv MPI_Op_create MPI_Op_free "
    "MPI_Reduce_scatter MPI_Reduce MPI_Scan MPI_Scatter MPI_Scatterv "
    "MPI_Attr_delete MPI_Attr_get MPI_Attr_put MPI_Comm_compare "
    "MPI_Comm_create MPI_Comm_dup MPI_Comm_free MPI_Comm_group MPI_Comm_rank "
    "MPI_Comm_remote_group MPI_Comm_remote_size MPI_Comm_size MPI_Comm_split "
    "MPI_Comm_test_inter MPI_Group_compare MPI_Group_difference "
    "MPI_Group_excl MPI_Group_free MPI_Group_incl MPI_Group_intersection "
    "MPI_Group_rank MPI_Group_range_excl MPI_Group_range_incl MPI_Group_size "
    "MPI_Group_translate_ranks MPI_Group_union MPI_Intercomm_create "
    "MPI_Intercomm_merge MPI_Keyval_create MPI_Keyval_free MPI_Abort "
    "MPI_Error_class MPI_Errhandler_create MPI_Errhandler_free "
    "MPI_Errhandler_get MPI_Error_string MPI_Errhandler_set "
    "MPI_Get_processor_name MPI_Initialized MPI_Wtick MPI_Wtime MPI_Address "
    "MPI_Bsend MPI_Bsend_init MPI_Buffer_attach MPI_Buffer_detach MPI_Cancel "
    "MPI_Request_free MPI_Recv_init MPI_Send_init MPI_Get_elements "
    "MPI_Get_count MPI_Ibsend MPI_Iprobe MPI_Irecv MPI_Irsend MPI_Isend "
    "MPI_Issend MPI_Pack MPI_Pack_size MPI_Probe MPI_Recv MPI_Rsend "
    "MPI_Rsend_init MPI_Send MPI_Sendrecv MPI_Sendrecv_replace MPI_Ssend "
    "MPI_Ssend_init MPI_Start MPI_Startall MPI_Test MPI_Testall MPI_Testany "
    "MPI_Test_cancelled MPI_Testsome MPI_Type_commit MPI_Type_contiguous "
    "MPI_Type_extent MPI_Type_free MPI_Type_hindexed MPI_Type_hvector "
    "MPI_Type_indexed MPI_Type_lb MPI_Type_size MPI_Type_struct MPI_Type_ub "
    "MPI_Type_vector MPI_Unpack MPI_Wait MPI_Waitall MPI_Waitany MPI_Waitsome "
    "MPI_Cart_coords MPI_Cart_create MPI_Cart_get MPI_Cart_map MPI_Cart_shift "
    "MPI_Cartdim_get MPI_Dims_create MPI_Graph_create MPI_Graph_get "
    "MPI_Graph_map MPI_Graph_neighbors MPI_Graph_neighbors_count "
    "MPI_Graphdims_get MPI_Topo_test MPI_Recv_idle MPI_Cart_rank MPI_Cart_sub "
    "MPI_File_open=128 MPI_File_close MPI_File_delete MPI_File_set_size "
    "MPI_File_preallocate MPI_File_get_size MPI_File_get_group "
    "MPI_File_get_amode MPI_File_set_info MPI_File_get_info MPI_File_set_view "
    "MPI_File_get_view MPI_File_read_at MPI_File_read_at_all "
    "MPI_File_write_at MPI_File_write_at_all MPI_File_iread_at "
    "MPI_File_iwrite_at MPI_File_read MPI_File_read_all MPI_File_write "
    "MPI_File_write_all MPI_File_iread MPI_File_iwrite MPI_File_seek "
    "MPI_File_get_position MPI_File_get_byte_offset MPI_File_read_shared "
    "MPI_File_write_shared MPI_File_iread_shared MPI_File_iwrite_shared "
    "MPI_File_read_ordered MPI_File_write_ordered MPI_File_seek_shared "
    "MPI_File_get_position_shared MPI_File_read_at_all_begin "
    "MPI_File_read_at_all_end MPI_File_write_at_all_begin "
    "MPI_File_write_at_all_end MPI_File_read_all_begin MPI_File_read_all_end "
    "MPI_File_write_all_begin MPI_File_write_all_end "
    "MPI_File_read_ordered_begin MPI_File_read_ordered_end "
    "MPI_File_write_ordered_begin MPI_File_write_ordered_end "
    "MPI_File_get_type_extent MPI_Register_datarep MPI_File_set_atomicity "
    "MPI_File_get_atomicity MPI_File_sync MPI_Accumulate=181 MPI_Alloc_mem "
    "MPI_Free_mem MPI_Get MPI_Put MPI_Win_complete MPI_Win_create "
    "MPI_Win_fence MPI_Win_free MPI_Win_get_group MPI_Win_get_name "
    "MPI_Win_lock MPI_Win_post MPI_Win_set_name MPI_Win_start MPI_Win_test "
    "MPI_Win_unlock MPI_Win_wait MPI_Comm_spawn=201 MPI_Comm_spawn_multiple "
    "MPI_Comm_get_parent MPI_Comm_accept MPI_Comm_connect MPI_Comm_disconnect "
    "MPI_Comm_join MPI_Comm_set_name MPI_Comm_get_name MPI_Open_port "
    "MPI_Close_port MPI_Lookup_name MPI_Publish_name MPI_Unpublish_name "
    "MPI_Dist_graph_create_adjacent MPI_Dist_graph_create "
    "MPI_Dist_graph_neighbors=218 MPI_Mprobe MPI_Mrecv MPI_Improbe MPI_Imrecv "
    "MPI_Comm_create_group MPI_Comm_idup=225 MPI_Comm_dup_with_info "
    "MPI_Comm_set_info MPI_Comm_get_info MPE_Isend_waited=250 "
    "MPE_Irecv_waited MPE_Imrecv_waited CLOG_Buffer_write2disk=280 ";

}  // namespace traceq::clog2

#endif  // STORAGE_IMPORT_CLOG2_STATE_NAMES_H_
