// Sums the bytes sent to each rank, reading 1000 records per call:
//
//   traceq_example TRACE

#include <cstdint>
#include <iostream>
#include <map>

#include "client/cpp/reader.h"

using traceq::client::Client;
using traceq::client::Reader;
using traceq::client::Record;

int main(int argc, char** argv) {
  const absl::StatusOr<Client> client = Client::Connect();
  if (argc != 2 || !client.ok()) {
    std::cerr << "usage: traceq_example TRACE, with a daemon running\n";
    return 2;
  }
  std::map<uint64_t, uint64_t> bytes_by_rank;
  Reader reader(*client, argv[1]);
  for (const char* kind : {"send", "isend"}) {
    reader.On(kind, [&](const Record& send) {
      bytes_by_rank[send["peer_world_rank"]] += send["bytes"];
      return Reader::Flow::kContinue;
    });
  }
  reader.SetRecordLimit(1000);
  while (!reader.at_end()) {
    const absl::StatusOr<uint64_t> record_count = reader.Read();
    const auto progress =
        record_count.ok() ? reader.Progress() : record_count.status();
    if (!progress.ok()) {
      std::cerr << progress.status().message() << '\n';
      return 1;
    }
    std::cerr << "at tick " << progress->time().current() << " of "
              << progress->time().maximum() << '\n';
  }
  for (const auto& [rank, bytes] : bytes_by_rank) {
    std::cout << "rank " << rank << " received " << bytes << " bytes\n";
  }
  return 0;
}
