#ifndef STORAGE_IMPORT_OTF2_OTF2_FORMAT_H_
#define STORAGE_IMPORT_OTF2_OTF2_FORMAT_H_

#include "storage/import/importer.h"

namespace traceq::otf2 {

// The anchor is NAME.otf2. The same directory contains NAME.def, NAME.marker
// and the subdirectory NAME, which has ID.evt, ID.def and ID.snap for each
// location.
extern const Format kFormat;

}  // namespace traceq::otf2

#endif  // STORAGE_IMPORT_OTF2_OTF2_FORMAT_H_
