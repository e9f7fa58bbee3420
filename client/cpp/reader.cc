#include "client/cpp/reader.h"

#include <algorithm>
#include <span>
#include <utility>

#include "absl/strings/str_cat.h"
#include "storage/base/status_macros.h"

namespace traceq::client {

void Reader::On(const std::string& kind, Handler handler) {
  Rewind();
  handlers_[kind] = std::move(handler);
}

void Reader::SetTimeInterval(uint64_t from, uint64_t to) {
  Rewind();
  from_ = from;
  to_ = to;
}

void Reader::SetLocationEnabled(uint64_t location, bool enabled) {
  Rewind();
  toggled_locations_.erase(location);
  if (enabled != all_enabled_) toggled_locations_.insert(location);
}

void Reader::SetAllLocationsEnabled(bool enabled) {
  Rewind();
  all_enabled_ = enabled;
  toggled_locations_.clear();
}

absl::Status Reader::SelectStream(uint64_t stream) {
  ASSIGN_OR_RETURN(const auto streams, Streams());
  if (!streams.contains(stream)) {
    return absl::NotFoundError(absl::StrCat(trace_, " has no stream ", stream));
  }
  SetAllLocationsEnabled(false);
  for (const uint64_t location : streams.at(stream)) {
    SetLocationEnabled(location, true);
  }
  return absl::OkStatus();
}

void Reader::SetSorted(bool sorted) {
  Rewind();
  sorted_ = sorted;
}

void Reader::Rewind() {
  walker_.reset();
  stream_.reset();
  cursor_.clear();
  last_time_.reset();
  at_end_ = false;
}

void Reader::Reset() {
  SetTimeInterval(0, ~uint64_t{0});
  SetAllLocationsEnabled(true);
  SetRecordLimit(0);
}

template <typename Request>
absl::StatusOr<RecordStream> Reader::SendRequest(Request request) const {
  request.set_trace(trace_);
  request.mutable_options()->set_batch_size(batch_size_);
  request.mutable_options()->set_cursor(cursor_);
  for (const auto& [kind, handler] : handlers_) request.add_kinds(kind);
  return client_.Read(std::move(request));
}

v1::ReadEventsRequest Reader::BuildEventsRequest() const {
  v1::ReadEventsRequest request;
  request.set_stream(static_cast<v1::RecordStream>(source_));
  request.set_unsorted(!sorted_);
  v1::Selection& selection = *request.mutable_selection();
  selection.set_from(absl::StrCat("@", from_));
  if (to_ != ~uint64_t{0}) selection.set_to(absl::StrCat("@", to_));
  if (!all_enabled_) selection.add_locations("!*");
  for (const uint64_t location : toggled_locations_) {
    selection.add_locations(absl::StrCat(all_enabled_ ? "!" : "", location));
  }
  return request;
}

void Reader::BindHandlers(const v1::Header& header) {
  for (const v1::Kind& kind : header.kinds()) {
    auto handler = handlers_.find(kind.name());
    if (handler == handlers_.end()) handler = handlers_.find("*");
    handlers_by_kind_.resize(
        std::max<size_t>(handlers_by_kind_.size(), kind.number() + 1));
    handlers_by_kind_[kind.number()] =
        handler == handlers_.end() ? nullptr : &handler->second;
  }
}

absl::Status Reader::Open() {
  if (stream_) return absl::OkStatus();
  if (source_ == Source::kDefinitions) {
    ASSIGN_OR_RETURN(stream_, SendRequest(v1::ReadDefinitionsRequest()));
  } else {
    ASSIGN_OR_RETURN(stream_, SendRequest(BuildEventsRequest()));
  }
  BindHandlers(stream_->schema().header());
  return absl::OkStatus();
}

absl::Status Reader::ReadNextBatch() {
  RETURN_IF_ERROR(Open());
  walker_.reset();
  progress_before_batch_ = stream_->progress();
  if (stream_->Next()) {
    walker_.emplace(stream_->batch());
    cursor_ = stream_->cursor();
    return absl::OkStatus();
  }
  absl::Status status = stream_->status();
  if (status.ok()) {
    at_end_ = true;
  } else {
    stream_.reset();  // The next call resumes at `cursor_`.
  }
  return status;
}

absl::StatusOr<uint64_t> Reader::Read() {
  if (handlers_.empty()) at_end_ = true;
  uint64_t record_count = 0;
  while (!at_end_ && (record_limit_ == 0 || record_count < record_limit_)) {
    if (!walker_ || walker_->done()) {
      RETURN_IF_ERROR(ReadNextBatch());
      continue;
    }
    const Record record = walker_->Take();
    const Handler* handler = handlers_by_kind_[record.table->kind->number()];
    last_time_ = record.time;
    ++record_count;
    if (handler != nullptr && (*handler)(record) == Flow::kStop) break;
  }
  if (walker_ && walker_->done() && stream_->finished()) at_end_ = true;
  return record_count;
}

absl::StatusOr<v1::Progress> Reader::Progress() {
  RETURN_IF_ERROR(Open());
  v1::Progress progress = stream_->progress();
  if (!walker_ || walker_->done()) return progress;
  // The daemon reports progress at the end of the batch, so interpolate to the
  // current record.
  const double consumed_fraction = static_cast<double>(walker_->taken()) /
                                   static_cast<double>(stream_->batch().size());
  const auto interpolate_gauge = [consumed_fraction](const v1::Gauge& before,
                                                     v1::Gauge& after) {
    after.set_current(
        before.current() +
        static_cast<uint64_t>(
            consumed_fraction *
            static_cast<double>(after.current() - before.current())));
  };
  interpolate_gauge(progress_before_batch_.bytes(), *progress.mutable_bytes());
  interpolate_gauge(progress_before_batch_.time(), *progress.mutable_time());
  if (sorted_ && last_time_) progress.mutable_time()->set_current(*last_time_);
  return progress;
}

absl::StatusOr<std::map<uint64_t, std::vector<uint64_t>>> Reader::Streams()
    const {
  std::map<uint64_t, std::vector<uint64_t>> streams;
  Reader definitions(client_, trace_, Source::kDefinitions);
  definitions.On("stream", [&](const Record& record) {
    const std::span<const uint64_t> members =
        record.List(wire::FindField(*record.table->kind, "members"));
    streams[record["id"]].append_range(members);
    return Flow::kContinue;
  });
  RETURN_IF_ERROR(definitions.Read().status());
  return streams;
}

}  // namespace traceq::client
