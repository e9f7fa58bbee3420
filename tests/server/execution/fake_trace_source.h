#ifndef TESTS_SERVER_EXECUTION_FAKE_TRACE_SOURCE_H_
#define TESTS_SERVER_EXECUTION_FAKE_TRACE_SOURCE_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "server/execution/trace_source.h"
#include "storage/base/status_macros.h"
#include "storage/index/builder/index_builder.h"
#include "tests/support/fake_file.h"
#include "tests/support/files.h"
#include "tests/support/test_trace.h"
#include "tests/support/value_or_throw.h"

namespace traceq::testing {

// Serves one trace under every path. Each Open() reads its index through a new
// FakeFile, which is as good as a rebuilt index.
class FakeTraceSource final : public server::TraceSource {
 public:
  explicit FakeTraceSource(const TestTrace& trace) {
    trace.WriteOtf2(directory_ / "trace");
    const Archive archive = ValueOrThrow(Archive::Find(
        ValueOrThrow(ConfinedDirectory::OpenRoot(directory_.path())), "trace"));
    index_fingerprint_ = archive.fingerprint();
    BuildOptions options;
    options.chunk_capacity = 16;
    ValueOrThrow(BuildIndex(archive, directory_ / "index", options));
  }

  absl::StatusOr<server::OpenTrace> Open(
      const std::string& path,
      server::TraceStore::IndexingCallback on_indexing) override {
    for (const uint64_t done_bytes : indexing_steps) {
      if (!on_indexing(done_bytes, indexing_steps.back()))
        return absl::CancelledError("stopped waiting for the index");
    }
    server::OpenTrace trace;
    trace.name = path;
    trace.index_path = directory_ / "index";
    trace.fingerprint = archive_version;
    const auto wrap_file = [&](std::unique_ptr<RandomAccessFile> real_file) {
      auto fake_file = std::make_unique<FakeFile>(std::move(real_file));
      file = fake_file.get();
      return fake_file;
    };
    ASSIGN_OR_RETURN(
        BlockReader reader,
        BlockReader::Open(trace.index_path, index_fingerprint_, {}, wrap_file));
    ASSIGN_OR_RETURN(trace.index, Index::Open(std::move(reader), cache_));
    if (on_opened) on_opened();
    return trace;
  }

  void DiscardIndex(const server::OpenTrace& /*trace*/) override {
    ++discard_count;
  }
  absl::Status RecheckAccess() override { return access_status; }

  uint64_t archive_version = 1;
  std::vector<uint64_t> indexing_steps;  // Reported by each Open().
  std::function<void()> on_opened;
  absl::Status access_status;

  FakeFile* file = nullptr;  // Of the last opened index, while that is open.
  int discard_count = 0;

 private:
  TempDirectory directory_;
  uint64_t index_fingerprint_ = 0;
  BlockCache cache_{1 << 20};
};

}  // namespace traceq::testing

#endif  // TESTS_SERVER_EXECUTION_FAKE_TRACE_SOURCE_H_
