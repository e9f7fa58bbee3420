#ifndef CLIENT_CLI_OUTPUT_VALUE_FORMATTER_H_
#define CLIENT_CLI_OUTPUT_VALUE_FORMATTER_H_

#include <array>
#include <functional>
#include <string>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "client/cli/output/table_writer.h"
#include "proto/schema.h"
#include "storage/base/direct_mapped_cache.h"

namespace traceq::cli {

// Formats single values. Tables use seconds since the trace's start for times,
// and units for durations; CSV and JSON use exact ticks, and JSON quotes 64-bit
// integers. A returned Cell is valid until the next call.
class ValueFormatter {
 public:
  using EscapeFunction = std::function<OwnedCell(absl::string_view)>;

  // `escape` is called once for each distinct name or label. If `round_floats`
  // is set, floating-point values are rounded to four significant digits.
  ValueFormatter(const wire::Schema& schema, Format format,
                 EscapeFunction escape, bool round_floats = false)
      : schema_(schema),
        format_(format),
        escape_(std::move(escape)),
        round_floats_(round_floats) {}

  Cell FormatValue(const v1::Field& field, uint64_t type, uint64_t bits);
  OwnedCell FormatText(absl::string_view text) const { return escape_(text); }
  Cell FormatTime(uint64_t ticks);
  // Formats a 64-bit `id`; wire::kNone becomes null in JSON and empty
  // otherwise.
  Cell FormatId(uint64_t id) {
    return id == wire::kNone ? FormatNone() : FormatInteger(id, false, 64);
  }

  // Like FormatId(), with a direct-mapped cache for repeated ids.
  Cell FormatLocation(uint64_t id) {
    const CachedId& cached_id = id_cache_.Get(id, [this, id] {
      CachedId result;
      result.size =
          FormatId(id).text.copy(result.text.data(), result.text.size());
      return result;
    });
    return {{cached_id.text.data(), cached_id.size}};
  }

 private:
  struct CachedId {
    size_t size = 0;
    std::array<char, 24> text = {};
  };

  Cell FormatNone() const { return {format_ == Format::kJsonl ? "null" : ""}; }
  // Returns the text in `scratch_` up to `end`.
  Cell GetScratchCell(const char* end) const {
    return {{scratch_.data(), static_cast<size_t>(end - scratch_.data())}};
  }
  Cell FormatInteger(uint64_t magnitude, bool is_negative, uint32_t bit_width);
  Cell FormatNonFinite(double value) const;
  Cell FormatFloat(const v1::Type& type, uint64_t bits);
  Cell FormatNameOrLabel(const v1::Field& field, uint64_t type, uint64_t bits);

  const wire::Schema& schema_;
  const Format format_;
  const EscapeFunction escape_;
  const bool round_floats_;
  std::array<char, 64> scratch_ = {};
  std::string long_scratch_;
  DirectMappedCache<CachedId, 8, 1> id_cache_;
  // Keyed by (type, id) for a name, and by (field address, value) for a label.
  absl::flat_hash_map<std::pair<uint64_t, uint64_t>, OwnedCell> name_cache_;
};

}  // namespace traceq::cli

#endif  // CLIENT_CLI_OUTPUT_VALUE_FORMATTER_H_
