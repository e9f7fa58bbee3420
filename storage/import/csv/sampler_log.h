#ifndef STORAGE_IMPORT_CSV_SAMPLER_LOG_H_
#define STORAGE_IMPORT_CSV_SAMPLER_LOG_H_

#include <memory>

#include "storage/import/importer.h"

namespace traceq::csv {

// Opens a traceq-sample log, whose format docs/sampler.md describes. Every
// released version of the format must remain readable.
absl::StatusOr<std::unique_ptr<Importer>> OpenSamplerLog(
    std::unique_ptr<const RandomAccessFile> file, char delimiter);

}  // namespace traceq::csv

#endif  // STORAGE_IMPORT_CSV_SAMPLER_LOG_H_
