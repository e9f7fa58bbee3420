// Reads the per-location files: local definitions, events and snapshots.

#ifndef STORAGE_IMPORT_OTF2_LOCATION_FILES_H_
#define STORAGE_IMPORT_OTF2_LOCATION_FILES_H_

#include "storage/import/importer.h"
#include "storage/import/otf2/anchor.h"
#include "storage/import/otf2/local_context.h"

namespace traceq::otf2 {

// Writes the local definitions to `sink`. Returns the id mappings and clock
// correction to pass to ReadEvents().
LocalContext ReadLocalDefinitions(const RandomAccessFile& file,
                                  const Anchor& anchor, LocationId location,
                                  PartSink& sink);

void ReadEvents(const RandomAccessFile& file, const Anchor& anchor,
                LocationId location, LocalContext context, PartSink& sink);

// Needs no LocalContext: snapshots already have global ids and corrected times.
void ReadSnapshots(const RandomAccessFile& file, const Anchor& anchor,
                   LocationId location, PartSink& sink);

}  // namespace traceq::otf2

#endif  // STORAGE_IMPORT_OTF2_LOCATION_FILES_H_
