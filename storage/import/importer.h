// The interface that every archive format implements. Importers translate
// records into the model's record kinds, and leave their interpretation to
// other layers.

#ifndef STORAGE_IMPORT_IMPORTER_H_
#define STORAGE_IMPORT_IMPORTER_H_

#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "storage/base/confined_directory.h"
#include "storage/base/status_macros.h"
#include "storage/model/anomalies.h"
#include "storage/model/definitions.h"
#include "storage/model/record_batch.h"

namespace traceq {

// Receives one stream of one location, in archive order. Append each record to
// batch(), then call Commit(). Call Finish() before destroying the sink.
class TrackSink {
 public:
  virtual ~TrackSink() = default;

  RecordBatch& batch() { return batch_; }
  void Commit() {
    if (GetWeightedSize(batch_) >= capacity_) [[unlikely]] {
      Drain();
    }
  }
  // Appends and commits every record in `records`.
  void CommitAll(const RecordBatch& records);
  // Consumes the remaining records and ends the stream. Call it exactly once,
  // even if reading stopped early. A write error is the PartSink's to report.
  virtual void Finish() = 0;

 protected:
  explicit TrackSink(size_t capacity) : capacity_(capacity) {}

 private:
  // Sixteen list values count as one record against capacity_.
  static size_t GetWeightedSize(const RecordBatch& records) {
    return records.size() + records.list_value_count() / 16;
  }

  // Consumes some of the records in batch_. Called when it reaches capacity_.
  virtual void Drain() = 0;

  RecordBatch batch_;
  size_t capacity_;
};

// Receives the tracks, progress and anomalies of one part of an archive.
class PartSink {
 public:
  virtual ~PartSink() = default;

  // Each (`stream`, `location`) pair is opened once, by one part. Several
  // tracks may be open at once, and each may be written by a different thread.
  virtual std::unique_ptr<TrackSink> OpenTrack(Stream stream,
                                               LocationId location) = 0;
  // Reports that `bytes` more bytes of the part were read. If it returns false,
  // the importer must stop reading.
  virtual bool ReportProgress(uint64_t bytes) = 0;
  virtual Anomalies& anomalies() = 0;
};

// An opened archive whose global definitions have been read.
class Importer {
 public:
  struct Header {
    Definitions definitions;
    Properties properties;
    Anomalies anomalies;
    std::vector<uint64_t> part_bytes;  // The size of each part, by part index.
    // If false, a part may have the tracks of many locations open at once.
    bool has_part_per_location = false;
  };

  virtual ~Importer() = default;

  const Header& header() const { return header_; }

  // Reads one part into `sink`. Parts are read in parallel. Corruption is
  // reported as an anomaly, not as an error.
  virtual void ReadPart(size_t part_index, PartSink& sink) const = 0;

 protected:
  Header& mutable_header() { return header_; }

 private:
  Header header_;
};

// A file in an archive's member directory, with its size at the time that the
// fingerprint was computed.
struct MemberFile {
  std::string name;
  uint64_t bytes = 0;
};

// Identifies the files of the archive that an importer opens.
struct ArchiveDescriptor {
  ConfinedDirectory directory;
  std::string anchor;
  std::span<const MemberFile> member_files;  // Unordered.
};

// Receives the `names` of archive files in `directory`. The files need not
// exist.
using MemberVisitor = absl::FunctionRef<void(
    const ConfinedDirectory& directory, std::span<const std::string> names)>;

// The callbacks and properties that describe one archive format.
struct Format {
  absl::string_view name;
  // Returns the anchor name of each archive among `entries`. An anchor is the
  // file that identifies an archive, or a pattern that matches its files.
  std::vector<std::string> (*find_anchors)(
      const ConfinedDirectory& directory,
      std::span<const ConfinedDirectory::Entry> entries);
  // Checks the contents of `anchor`, for formats whose file name is not
  // conclusive. May be null.
  bool (*is_valid_anchor)(const ConfinedDirectory& directory,
                          const std::string& anchor) = nullptr;
  // Whether the archive has files in a subdirectory whose name is the anchor's
  // without the extension.
  bool has_member_directory = false;
  // Whether `name` is that of a non-anchor file of this format. Null if the
  // format has no such files.
  bool (*is_member)(absl::string_view name) = nullptr;
  // The error text for a path that has member files but no anchor.
  absl::string_view missing_anchor_message = {};
  // Calls `visit` with the names of all files of the archive.
  void (*visit_members)(const ConfinedDirectory& directory,
                        const std::string& anchor, MemberVisitor visit);
  absl::StatusOr<std::unique_ptr<Importer>> (*open)(
      const ArchiveDescriptor& descriptor);
};

// Implements Format::open for an importer that has a method `absl::Status
// Open(const ArchiveDescriptor&)`.
template <typename FormatImporter>
absl::StatusOr<std::unique_ptr<Importer>> OpenImporter(
    const ArchiveDescriptor& descriptor) {
  auto importer = std::make_unique<FormatImporter>();
  RETURN_IF_ERROR(importer->Open(descriptor));
  return importer;
}

// Finishes and destroys `track`, which frees its buffers. It may be null.
void FinishTrack(std::unique_ptr<TrackSink>& track);

// Writes `markers` to one marker track per location. Markers whose scope is
// wider than a location have the key kUndefined.
void CommitMarkers(const std::map<LocationId, RecordBatch>& markers,
                   PartSink& sink);

// Returns the entries of `directory` sorted by name, or none if it cannot be
// listed.
std::vector<ConfinedDirectory::Entry> ListEntriesIfReadable(
    const ConfinedDirectory& directory);

// Returns the names of the non-directory `entries` that end in `extension`.
std::vector<std::string> FilterByExtension(
    absl::string_view extension,
    std::span<const ConfinedDirectory::Entry> entries);

}  // namespace traceq

#endif  // STORAGE_IMPORT_IMPORTER_H_
