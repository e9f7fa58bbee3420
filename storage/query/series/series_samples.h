#ifndef STORAGE_QUERY_SERIES_SERIES_SAMPLES_H_
#define STORAGE_QUERY_SERIES_SERIES_SAMPLES_H_

#include "storage/query/series/series_set.h"

namespace traceq {

struct SampleQuery {
  // Omits samples whose recorded bits equal the previous sample's, except the
  // first sample in the window.
  bool changes_only = false;
  // Includes the last sample before the window and the first one after it.
  bool edges = false;
};

// Returns the samples in the window, ordered by series and then time. With
// kDelta or kRate, a series' first sample has no value and is omitted.
QueryResult QuerySamples(SeriesSet set, SampleQuery query, Position start);

}  // namespace traceq

#endif  // STORAGE_QUERY_SERIES_SERIES_SAMPLES_H_
