// Reads the files that exist once per archive: global definitions and markers.

#ifndef STORAGE_IMPORT_OTF2_GLOBAL_FILES_H_
#define STORAGE_IMPORT_OTF2_GLOBAL_FILES_H_

#include <map>

#include "storage/import/importer.h"
#include "storage/import/otf2/anchor.h"

namespace traceq::otf2 {

void ReadGlobalDefinitions(const RandomAccessFile& file, const Anchor& anchor,
                           Importer::Header& header);

// Adds the marker definitions to `header`, and returns the markers keyed by the
// location that is their scope. Markers with a wider scope have the key
// kUndefined.
std::map<LocationId, RecordBatch> ReadMarkers(const RandomAccessFile& file,
                                              const Anchor& anchor,
                                              Importer::Header& header);

}  // namespace traceq::otf2

#endif  // STORAGE_IMPORT_OTF2_GLOBAL_FILES_H_
