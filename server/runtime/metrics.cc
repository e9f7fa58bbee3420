#include "server/runtime/metrics.h"

#include <prometheus/counter.h>
#include <prometheus/exposer.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <iterator>
#include <ranges>
#include <system_error>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"

namespace traceq::server {
namespace {

struct MetricFamilies {
  std::shared_ptr<prometheus::Registry> registry =
      std::make_shared<prometheus::Registry>();
  prometheus::Family<prometheus::Counter>& call_counts =
      prometheus::BuildCounter()
          .Name("traceq_requests_total")
          .Help("Completed calls")
          .Register(*registry);
  prometheus::Family<prometheus::Histogram>& call_durations =
      prometheus::BuildHistogram()
          .Name("traceq_request_seconds")
          .Help("Duration of completed calls")
          .Register(*registry);
  prometheus::Family<prometheus::Histogram>& import_durations =
      prometheus::BuildHistogram()
          .Name("traceq_indexing_seconds")
          .Help("Duration of completed imports")
          .Register(*registry);
};

MetricFamilies& GetMetricFamilies() {
  static auto* const kFamilies = new MetricFamilies();
  return *kFamilies;
}

void ObserveDuration(prometheus::Family<prometheus::Histogram>& family,
                     const prometheus::Labels& labels,
                     absl::Duration duration) {
  family
      .Add(labels,
           prometheus::Histogram::BucketBoundaries{0.0003, 0.001, 0.003, 0.01,
                                                   0.03, 0.1, 0.3, 1, 3, 10, 30,
                                                   100, 1000})
      .Observe(absl::ToDoubleSeconds(duration));
}

uint64_t GetResidentBytes() {
  uint64_t total_page_count = 0;
  uint64_t resident_page_count = 0;
  std::ifstream("/proc/self/statm") >> total_page_count >> resident_page_count;
  return resident_page_count * getpagesize();
}

uint64_t CountOpenDescriptors() {
  std::error_code ignored_error;
  return std::ranges::distance(
      std::filesystem::directory_iterator("/proc/self/fd", ignored_error));
}

prometheus::MetricFamily ToMetricFamily(const MetricSample& sample) {
  prometheus::ClientMetric metric;
  if (absl::EndsWith(sample.name, "_total")) {
    metric.counter.value = static_cast<double>(sample.value);
    return {
        sample.name, sample.help, prometheus::MetricType::Counter, {metric}};
  }
  metric.gauge.value = static_cast<double>(sample.value);
  return {sample.name, sample.help, prometheus::MetricType::Gauge, {metric}};
}

class SampleCollector final : public prometheus::Collectable {
 public:
  explicit SampleCollector(SampleCallback collect_samples)
      : collect_samples_(std::move(collect_samples)) {}

  std::vector<prometheus::MetricFamily> Collect() const override {
    std::vector<MetricSample> samples = collect_samples_();
    samples.push_back({"process_resident_memory_bytes",
                       "Resident memory of the daemon, without its importers",
                       GetResidentBytes()});
    samples.push_back(
        {"process_open_fds", "Open file descriptors", CountOpenDescriptors()});
    return samples | std::views::transform(ToMetricFamily) |
           std::ranges::to<std::vector>();
  }

 private:
  SampleCallback collect_samples_;
};

}  // namespace

void RecordCallMetrics(const std::string& method, absl::StatusCode code,
                       absl::Duration duration) {
  GetMetricFamilies()
      .call_counts
      .Add({{"method", method}, {"code", absl::StatusCodeToString(code)}})
      .Increment();
  ObserveDuration(GetMetricFamilies().call_durations, {{"method", method}},
                  duration);
}

void RecordImportMetrics(absl::StatusCode code, absl::Duration duration) {
  ObserveDuration(GetMetricFamilies().import_durations,
                  {{"code", absl::StatusCodeToString(code)}}, duration);
}

absl::StatusOr<std::shared_ptr<void>> ServeMetrics(
    const std::string& address, SampleCallback collect_samples, int& port) {
  struct Server {
    std::shared_ptr<SampleCollector> collector;
    prometheus::Exposer exposer;
  };
  try {
    const std::shared_ptr<Server> server(new Server{
        std::make_shared<SampleCollector>(std::move(collect_samples)),
        prometheus::Exposer(address)});
    server->exposer.RegisterCollectable(GetMetricFamilies().registry);
    server->exposer.RegisterCollectable(server->collector);
    port = server->exposer.GetListeningPorts().at(0);
    return std::shared_ptr<void>(server);
  } catch (const std::exception&) {
    return absl::UnavailableError(absl::StrCat(
        "cannot serve metrics on ", address,
        "; set --metrics to an IP address and a free port, such as "
        "127.0.0.1:9464"));
  }
}

}  // namespace traceq::server
