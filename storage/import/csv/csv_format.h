#ifndef STORAGE_IMPORT_CSV_CSV_FORMAT_H_
#define STORAGE_IMPORT_CSV_CSV_FORMAT_H_

#include "storage/import/importer.h"

namespace traceq::csv {

// Imports a .csv or .tsv file that has a time column as a trace of metrics,
// with nanosecond ticks.
extern const Format kFormat;

}  // namespace traceq::csv

#endif  // STORAGE_IMPORT_CSV_CSV_FORMAT_H_
