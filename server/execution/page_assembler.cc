#include "server/execution/page_assembler.h"

#include <algorithm>
#include <string>
#include <utility>

#include "storage/model/definitions.h"

namespace traceq::server {
namespace {

// Names beyond this size are sent before their records, in separate messages.
constexpr size_t kMaxNameBytes = 256 << 10;

// A restarted query repeats some work, but `current` must never decrease.
void AdvanceGauge(const Progress::Gauge& update, Progress::Gauge& gauge) {
  const uint64_t previous = std::min(gauge.current, update.maximum);
  gauge = update;
  gauge.current = std::max(update.current, previous);
}

void SetGauge(const Progress::Gauge& gauge, v1::Gauge& message) {
  message.set_minimum(gauge.minimum);
  message.set_current(gauge.current);
  message.set_maximum(gauge.maximum);
}

}  // namespace

void PageAssembler::AddHeader(const PageEncoder& encoder,
                              const QueryResult& result, uint64_t fingerprint,
                              bool is_complete) {
  has_header_ = true;
  cursor_.fingerprint = fingerprint;
  progress_ = result.initial_progress;
  encoder.AddHeader(message_);
  message_.mutable_header()->mutable_trace()->set_complete(is_complete);
  for (const std::string& note : result.notes) message_.add_notes(ToUtf8(note));
}

bool PageAssembler::Append(EncodedPage& page, const PageEncoder& encoder) {
  if (has_records_ && page.record_count > 0) return false;
  if (!AppendNames(page, encoder)) return false;
  if (page.record_count > 0) {
    message_.mutable_rows()->Swap(page.message.mutable_rows());
    message_.set_allocated_columns(page.message.release_columns());
    has_records_ = true;
  }
  message_.mutable_notes()->MergeFrom(page.message.notes());
  UpdateProgress(page.progress);
  if (page.next_position) {
    cursor_.position = *page.next_position;
    cursor_.delivered_count = 0;
  } else {
    cursor_.delivered_count += page.record_count;
  }
  return true;
}

bool PageAssembler::AppendNames(const EncodedPage& page,
                                const PageEncoder& encoder) {
  for (const DefinitionId& id : page.references) {
    if (name_bytes_ > kMaxNameBytes) return false;
    const bool is_new = seen_name_ids_.insert(id).second;
    v1::Name name;
    if (!is_new || !encoder.LookUpName(id, name)) continue;
    name_bytes_ += name.ByteSizeLong();
    *message_.add_names() = std::move(name);
  }
  return name_bytes_ <= kMaxNameBytes;
}

void PageAssembler::UpdateProgress(const Progress& progress) {
  AdvanceGauge(progress.time, progress_.time);
  AdvanceGauge(progress.bytes, progress_.bytes);
}

void PageAssembler::MarkFinished() {
  message_.set_finished(true);
  progress_.time.current = progress_.time.maximum;
  progress_.bytes.current = progress_.bytes.maximum;
}

v1::RecordPage PageAssembler::TakePage() {
  v1::RecordPage page;
  page.Swap(&message_);
  has_records_ = false;
  name_bytes_ = 0;
  SetGauge(progress_.time, *page.mutable_progress()->mutable_time());
  SetGauge(progress_.bytes, *page.mutable_progress()->mutable_bytes());
  page.set_cursor(cursor_.Encode(query_hash_));
  return page;
}

}  // namespace traceq::server
