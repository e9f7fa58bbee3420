#ifndef CLIENT_SAMPLER_PROBE_H_
#define CLIENT_SAMPLER_PROBE_H_

#include <string>
#include <vector>

#include "client/sampler/variable.h"

namespace traceq::sampler {

// The 64-bit representation of a sampled value, or an error.
struct Reading {
  bool operator==(const Reading&) const = default;

  uint64_t bits = 0;
  const char* error_message = nullptr;  // Static string; null on success.
};

// Reads all variables. Each pass reads each file once, so the variables of one
// file are a consistent snapshot. Files in procfs and sysfs stay open; other
// files are reopened on every pass, so that a replaced file is detected.
class Probe {
 public:
  // `variables` must outlive the probe.
  explicit Probe(const std::vector<Variable>& variables);
  Probe(const Probe&) = delete;
  ~Probe();

  // Returns one reading per variable, valid until the next call.
  const std::vector<Reading>& Read();

 private:
  // A contiguous range of a file that is read once per pass.
  struct Source {
    std::string path;
    uint64_t begin;
    uint64_t end;             // The read extends at least to this byte offset,
    uint64_t min_line_count;  // and covers at least this many lines.
    std::vector<size_t> variable_indices;
    int descriptor = -1;
  };

  // Appends to `buffer_` until it covers `source` or the file ends. Returns an
  // error message, or null on success.
  const char* FillBuffer(const Source& source, int descriptor);
  // Reads `source` into `buffer_`. Returns an error message, or null on
  // success.
  const char* ReadSource(Source& source);

  const std::vector<Variable>& variables_;
  std::vector<Source> sources_;
  std::vector<char> buffer_;
  size_t buffered_bytes_ = 0;
  std::vector<Reading> readings_;
};

}  // namespace traceq::sampler

#endif  // CLIENT_SAMPLER_PROBE_H_
