#ifndef TESTS_BENCH_LIBOTF2_BASELINE_H_
#define TESTS_BENCH_LIBOTF2_BASELINE_H_

#include <cstdint>
#include <filesystem>

namespace traceq::bench {

// An order-independent checksum of events, which also records whether they were
// added in time order.
struct Digest {
  void Add(uint64_t time, uint64_t location, uint32_t first_field) {
    is_sorted = is_sorted && time >= last_time;
    last_time = time;
    sum +=
        (time + 1) * (2 * location + 1) + uint64_t{first_field} * first_field;
    ++event_count;
  }

  uint64_t event_count = 0;
  uint64_t sum = 0;
  uint64_t last_time = 0;
  bool is_sorted = true;
};

enum class Order { kByLocation, kByTime };

// Reads all events with libotf2 and adds them to `digest`. If `digest` is null,
// the callbacks do nothing.
void ReadWithLibotf2(const std::filesystem::path& anchor, Order order,
                     Digest* digest = nullptr);

}  // namespace traceq::bench

#endif  // TESTS_BENCH_LIBOTF2_BASELINE_H_
