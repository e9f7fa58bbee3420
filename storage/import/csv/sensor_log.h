#ifndef STORAGE_IMPORT_CSV_SENSOR_LOG_H_
#define STORAGE_IMPORT_CSV_SENSOR_LOG_H_

#include <memory>

#include "storage/import/csv/layout.h"
#include "storage/import/importer.h"

namespace traceq::csv {

// Opens a table that has a time column. Each numeric column becomes a metric.
// Key columns, such as "host", identify the source of a row, and each source
// becomes a location.
absl::StatusOr<std::unique_ptr<Importer>> OpenSensorLog(
    std::unique_ptr<const RandomAccessFile> file, Layout layout);

}  // namespace traceq::csv

#endif  // STORAGE_IMPORT_CSV_SENSOR_LOG_H_
