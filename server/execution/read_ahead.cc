#include "server/execution/read_ahead.h"

#include <algorithm>
#include <utility>

#include "storage/base/parallel.h"
#include "storage/base/status_macros.h"

namespace traceq::server {
namespace {

constexpr size_t kBytesPerTask = 4 << 20;

// The buffer of the calling pool thread, which all of its tasks reuse.
Page& GetPoolThreadPage() {
  thread_local Page page;
  return page;
}

}  // namespace

ReadAhead::ReadAhead(std::vector<std::unique_ptr<RecordReader>> parts,
                     const PageEncoder& encoder, size_t prefetch_count)
    : encoder_(encoder),
      prefetch_count_(prefetch_count),
      uses_pool_(parts.size() > 1) {
  for (auto& reader : parts) parts_.push_back({std::move(reader)});
}

ReadAhead::~ReadAhead() {
  is_stopping_ = true;
  for (Part& part : parts_) {
    if (part.task.valid()) part.task.wait();
  }
}

absl::StatusOr<bool> ReadAhead::Next(PageLimits limits,
                                     std::vector<EncodedPage>& pages) {
  pages.clear();
  while (pages.empty() && !parts_.empty()) {
    StartPrefetching(limits);
    Part& part = parts_.front();
    AwaitPages(part, limits);
    RETURN_IF_ERROR(part.status);
    pages.swap(part.pages);
    if (part.reader != nullptr) continue;
    parts_.pop_front();
    started_count_ = std::max<size_t>(1, started_count_ - 1);
  }
  return !pages.empty();
}

void ReadAhead::StartPrefetching(PageLimits limits) {
  const size_t end_index = std::min(parts_.size(), 1 + prefetch_count_);
  while (started_count_ < end_index) {
    StartTask(parts_[started_count_], limits, kBytesPerTask);
    ++started_count_;
  }
}

void ReadAhead::AwaitPages(Part& part, PageLimits limits) {
  if (!uses_pool_) {
    ReadPages(part, limits, 0, page_);
  } else if (!has_first_page_) {
    Page first_page;
    ReadPages(part, limits, 0, first_page);
    has_first_page_ = true;
  } else {
    if (!part.task.valid()) StartTask(part, limits, 0);
    part.task.get();
  }
}

void ReadAhead::StartTask(Part& part, PageLimits limits,
                          size_t max_buffered_bytes) const {
  part.task = RunInBackground([this, &part, limits, max_buffered_bytes] {
    ReadPages(part, limits, max_buffered_bytes, GetPoolThreadPage());
  });
}

void ReadAhead::ReadPages(Part& part, PageLimits limits,
                          size_t max_buffered_bytes, Page& page) const {
  constexpr size_t kPageOverheadBytes = 1024;
  size_t buffered_bytes = 0;
  while (buffered_bytes <= max_buffered_bytes && !is_stopping_) {
    page.notes.clear();
    const absl::StatusOr<bool> has_more = part.reader->Next(limits, page);
    if (!has_more.value_or(false)) {
      part.status = has_more.status();
      part.reader = nullptr;
      return;
    }
    const size_t first_new_index = part.pages.size();
    encoder_.Encode(page, part.pages);
    if (max_buffered_bytes == 0) return;
    for (size_t i = first_new_index; i < part.pages.size(); ++i) {
      buffered_bytes +=
          kPageOverheadBytes + part.pages[i].message.SpaceUsedLong();
    }
  }
}

}  // namespace traceq::server
