#ifndef STORAGE_IMPORT_CLOG2_CLOG2_FORMAT_H_
#define STORAGE_IMPORT_CLOG2_CLOG2_FORMAT_H_

#include "storage/import/importer.h"

namespace traceq::clog2 {

// A merged file is one archive. The per-rank spill files of a directory
// together form one archive, with the anchor "*.clog2".
extern const Format kFormat;

}  // namespace traceq::clog2

#endif  // STORAGE_IMPORT_CLOG2_CLOG2_FORMAT_H_
