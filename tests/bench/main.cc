// traceq_bench DIRECTORY [SUITE...]: prints how traceq compares with its
// baselines. Workloads are cached in DIRECTORY.

#include <algorithm>
#include <exception>
#include <iostream>

#include "tests/bench/report.h"

int main(int argc, char** argv) try {
  namespace bench = traceq::bench;
  const std::vector<std::pair<std::string, void (*)(const bench::Bench&)>>
      suites = {
          {"events", bench::BenchEvents},   {"analyses", bench::BenchAnalyses},
          {"formats", bench::BenchFormats}, {"sensors", bench::BenchSensors},
          {"growth", bench::BenchGrowth},   {"load", bench::BenchLoad},
          {"shards", bench::BenchShards},   {"untuned", bench::BenchUntuned},
          {"remote", bench::BenchRemote}};
  const bench::StringList selected_suites(argv + std::min(argc, 2),
                                          argv + argc);
  const auto is_suite_name = [&](const std::string& name) {
    return name == "interfaces" ||
           std::ranges::any_of(
               suites, [&](const auto& suite) { return suite.first == name; });
  };
  if (argc < 2 || !std::ranges::all_of(selected_suites, is_suite_name)) {
    std::cerr
        << "usage: traceq_bench DIRECTORY [SUITE...], where SUITE is one of:";
    for (const auto& [name, run_suite] : suites) std::cerr << ' ' << name;
    std::cerr << " interfaces\n";
    return 2;
  }
  bench::fs::create_directories(argv[1]);
  bench::Daemon daemon(bench::fs::canonical(argv[1]));
  bench::PrintTableHeader();
  for (const auto& [name, run_suite] : suites) {
    if (selected_suites.empty() ||
        std::ranges::count(selected_suites, name) > 0)
      run_suite({daemon});
  }
  bench::PrintMemory("Daemon's peak memory over all of that",
                     daemon.process().GetPeakRssBytes());
  // Runs last because it prints separate tables and restarts the daemon.
  if (selected_suites.empty() ||
      std::ranges::count(selected_suites, "interfaces") > 0)
    bench::BenchInterfaces({daemon});
  return 0;
} catch (const std::exception& error) {
  std::cerr << "traceq_bench: " << error.what() << '\n';
  return 1;
}
