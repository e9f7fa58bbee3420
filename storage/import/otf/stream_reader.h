#ifndef STORAGE_IMPORT_OTF_STREAM_READER_H_
#define STORAGE_IMPORT_OTF_STREAM_READER_H_

#include <array>
#include <functional>
#include <memory>
#include <utility>
#include <vector>

#include "absl/container/node_hash_map.h"
#include "storage/base/direct_mapped_cache.h"
#include "storage/import/importer.h"
#include "storage/import/otf/definition_reader.h"
#include "storage/import/otf/syntax.h"
#include "storage/import/otf/text_file.h"

namespace traceq::otf {

// Translates the events, snapshots and statistics of one stream.
class StreamReader {
 public:
  // `claim_process` returns whether a process's records belong to this stream.
  // Records before the first process line belong to `default_process`.
  StreamReader(const DefinitionLookup& lookup,
               std::move_only_function<bool(LocationId)> claim_process,
               LocationId default_process, PartSink& sink)
      : lookup_(lookup),
        claim_process_(std::move(claim_process)),
        default_process_(default_process),
        sink_(sink) {}

  void Read(const RandomAccessFile& file, FileType type);
  // Finishes all tracks. Call it once, after the last Read().
  void Finish();

 private:
  struct Process {
    bool is_owned;
    std::array<std::unique_ptr<TrackSink>, 4> tracks;  // Indexed by Stream.
  };

  struct Peer {
    // The rank in the group if `is_member`, and otherwise the world rank.
    uint64_t rank;
    uint64_t world_rank;
    bool is_member;
  };

  // Reads consecutive time, process, enter, leave, send and receive lines in
  // their short form. Returns the start of the first other line, or `end`.
  const char* ReadFastPath(const char* next, const char* end);
  void ReadLine(const char*& next, FileType type, TextFile& text);
  // Applies the time or process line at `next`. Returns false if it is
  // malformed.
  bool ReadTimeOrProcessLine(const char*& next);
  void HandleMalformedLine(absl::string_view line, TextFile& text);
  // Appends `line_`, which was parsed from `line`, to its track.
  void HandleRecord(absl::string_view line, TextFile& text);
  void SetProcess(LocationId id);
  // Returns the current process's track, opening it on first use. Returns null
  // if no process is set or it belongs to another stream.
  TrackSink* GetTrack(Stream stream);
  void AppendRecord(TrackSink& track);
  // Replaces the raw counter value that ends `row_` with a list of one value.
  void TranslateCounterValue();
  const Peer& FindPeer(uint64_t group, LocationId process);
  void TranslatePeer(size_t field_index);

  const DefinitionLookup& lookup_;
  std::move_only_function<bool(LocationId)> claim_process_;
  const LocationId default_process_;
  PartSink& sink_;
  absl::node_hash_map<LocationId, Process> processes_;
  DirectMappedCache<Peer> peers_;

  Ticks time_ = 0;
  // Set from corruption until the next time line.
  bool is_time_unknown_ = false;
  LocationId process_id_ = kUndefined;
  Process* process_ = nullptr;
  Line line_;
  Row row_;
  std::vector<Attribute> attributes_;  // Pending for the next record.
};

}  // namespace traceq::otf

#endif  // STORAGE_IMPORT_OTF_STREAM_READER_H_
