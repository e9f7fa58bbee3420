#ifndef STORAGE_IMPORT_OTF_OTF_FORMAT_H_
#define STORAGE_IMPORT_OTF_OTF_FORMAT_H_

#include "storage/import/importer.h"

namespace traceq::otf {

// OTF 1.x. The anchor is the master file, NAME.otf. In the same directory, each
// stream has NAME.ID.def, .events, .snaps, .stats and .marker, each with an
// optional ".z" suffix.
extern const Format kFormat;

}  // namespace traceq::otf

#endif  // STORAGE_IMPORT_OTF_OTF_FORMAT_H_
