#include "client/cpp/record_stream.h"

#include <algorithm>
#include <utility>

namespace traceq::client {
namespace {

absl::Status CreateMalformedResponseError() {
  return absl::InternalError(
      "the daemon's response is malformed; use a daemon and a client of the "
      "same version");
}

}  // namespace

absl::StatusOr<RecordStream> RecordStream::Open(
    std::unique_ptr<PageSource> source, OnIndexing on_indexing) {
  RecordStream stream(std::move(source), std::move(on_indexing));
  if (!stream.ReadPage()) {
    if (!stream.status_.ok()) return stream.status_;
    return CreateMalformedResponseError();
  }
  if (!stream.schema_->SetHeader({stream.page_, &stream.page_->header()})) {
    return CreateMalformedResponseError();
  }
  stream.has_pending_page_ = true;
  stream.progress_ = stream.page_->progress();
  for (v1::Gauge* gauge :
       {stream.progress_.mutable_time(), stream.progress_.mutable_bytes()}) {
    gauge->set_current(gauge->minimum());
  }
  return stream;
}

bool RecordStream::ReadPage() {
  while (!ended_) {
    auto page = source_->Read();
    status_ = page.status();
    ended_ = !page.ok() || *page == nullptr;
    if (ended_) break;
    page_ = *std::move(page);
    if (!page_->has_indexing()) break;
    if (on_indexing_) on_indexing_(page_->indexing());
  }
  return !ended_;
}

bool RecordStream::Next() {
  if (!has_pending_page_ && !ReadPage()) return false;
  has_pending_page_ = false;
  for (const v1::Name& name : page_->names()) schema_->AddName(name);
  if (!batch_.Decode(*schema_, page_->columns())) {
    status_ = CreateMalformedResponseError();
    ended_ = true;
    return false;
  }
  progress_ = page_->progress();
  cursor_ = page_->cursor();
  finished_ = page_->finished();
  // A resumed stream may repeat notes.
  for (const std::string& note : page_->notes()) {
    if (!std::ranges::contains(notes_, note)) notes_.push_back(note);
  }
  return true;
}

}  // namespace traceq::client
