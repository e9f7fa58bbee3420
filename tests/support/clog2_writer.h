#ifndef TESTS_SUPPORT_CLOG2_WRITER_H_
#define TESTS_SUPPORT_CLOG2_WRITER_H_

#include <cstdint>
#include <fstream>
#include <string>

#include "tests/support/files.h"

namespace traceq::testing {

// Writes a merged CLOG-02.44 file. All records use MPI_COMM_WORLD.
// The file is incomplete until Finish().
class Clog2Writer {
 public:
  static constexpr size_t kBlockBytes = 4096;

  Clog2Writer(const fs::path& path, int rank_count, bool big_endian = true,
              size_t block_bytes = kBlockBytes);

  void DefineState(int opening_id, int closing_id, const std::string& name,
                   const std::string& format = "");
  // Writes a cargo event if `payload` is not empty, else a bare event.
  void WriteEvent(double seconds, int rank, int id,
                  const std::string& payload = "", int thread = 0);
  void WriteMessage(double seconds, int rank, bool is_send, int peer, int tag,
                    uint32_t bytes);
  // Writes the last block and closes the file. Throws on a write error.
  void Finish();

 private:
  void BeginRecord(double seconds, int rank, int type, size_t body_bytes,
                   int thread = 0);
  void WriteHeader(double seconds, int rank, int type, int thread);
  void WriteInteger(uint64_t value, size_t bytes = 4);
  void WriteString(const std::string& text, size_t bytes);
  void EndBlock(int terminator);

  const fs::path path_;
  std::ofstream file_;
  const bool big_endian_;
  const size_t block_bytes_;
  std::string block_;
};

}  // namespace traceq::testing

#endif  // TESTS_SUPPORT_CLOG2_WRITER_H_
