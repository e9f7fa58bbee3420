#include "server/execution/page_encoder.h"

#include <google/protobuf/unknown_field_set.h>

#include <algorithm>
#include <memory>
#include <span>
#include <string>
#include <tuple>
#include <utility>

#include "proto/batch.h"
#include "proto/column_codec.h"
#include "server/execution/header_schema.h"
#include "server/execution/trace_info.h"

namespace traceq::server {
namespace {

using wire::Packing;

constexpr size_t kMaxRowBytes = 1 << 20;

// Dictionary packing shortens sparse IDs, but saves nothing if few IDs repeat.
Packing ChooseLocationPacking(const Index& index,
                              std::span<const LocationId> ids) {
  constexpr size_t kMaxDictionaryLocations = 256;
  if (index.locations().size() <= kMaxDictionaryLocations)
    return Packing::kDictionary;
  const bool is_sparse = std::ranges::max(ids) > UINT32_MAX;
  return is_sparse ? Packing::kDictionary : Packing::kPlain;
}

void CompressColumns(v1::Columns& columns) {
  for (v1::Column* column : {columns.mutable_kinds(), columns.mutable_times(),
                             columns.mutable_locations()}) {
    wire::CompressColumn(*column);
  }
  for (v1::Table& table : *columns.mutable_tables()) {
    for (v1::Column& column : *table.mutable_columns())
      wire::CompressColumn(column);
  }
}

}  // namespace

PageEncoder::PageEncoder(const Index& index, const QueryResult& result,
                         v1::Encoding encoding)
    : index_(index), result_(result), encoding_(encoding) {}

PageLimits PageEncoder::limits() const {
  if (encoding_ == v1::ENCODING_ROWS) return {.max_values = 1 << 13};
  return {};
}

void PageEncoder::AddHeader(v1::RecordPage& page) const {
  v1::Header& header = *page.mutable_header();
  *header.mutable_trace() = SummarizeTrace(index_);
  for (const auto& [name, total] : result_.totals)
    (*header.mutable_totals())[name] = total;
  header.set_has_times(result_.has_times);
  header.set_has_locations(result_.has_locations);
  if (encoding_ == v1::ENCODING_ROWS) return;
  v1::RecordPage::GetReflection()
      ->MutableUnknownFields(&page)
      ->AddLengthDelimited(v1::RecordPage::kHeaderFieldNumber,
                           SerializeHeaderSchema(result_));
}

bool PageEncoder::LookUpName(DefinitionId id, v1::Name& name) const {
  name.set_type(ToTypeTag(id.first));
  name.set_id(id.second);
  const Definitions& definitions = result_.definitions == nullptr
                                       ? index_.definitions()
                                       : *result_.definitions;
  name.set_text(ToUtf8(definitions.GetName(id.first, id.second)));
  return !name.text().empty();
}

void PageEncoder::Encode(const Page& page,
                         std::vector<EncodedPage>& out) const {
  EncodedPage encoded = {.record_count = page.records.size(),
                         .progress = page.progress};
  for (const std::string& note : page.notes)
    encoded.message.add_notes(ToUtf8(note));
  if (!page.records.empty()) EncodeColumns(page.records, encoded);
  if (encoding_ == v1::ENCODING_ROWS && !page.records.empty()) {
    EncodeRows(std::move(encoded), out);
  } else {
    out.push_back(std::move(encoded));
  }
  out.back().next_position = page.next;
}

void PageEncoder::EncodeColumns(const RecordBatch& records,
                                EncodedPage& page) const {
  v1::Columns& columns = *page.message.mutable_columns();
  wire::PackBytes(records.kinds(), *columns.mutable_kinds());
  if (result_.has_times) {
    wire::PackColumn(records.times(), Packing::kDeltas,
                     *columns.mutable_times());
  }
  if (result_.has_locations) {
    wire::PackColumn(records.locations(),
                     ChooseLocationPacking(index_, records.locations()),
                     *columns.mutable_locations());
  }
  for (const Table& table : records.tables()) {
    if (table.row_count > 0)
      PackTable(table, *columns.add_tables(), page.references);
  }
  if (encoding_ == v1::ENCODING_COMPRESSED_COLUMNS) CompressColumns(columns);
}

// Builds the rows by decoding `columns`, so that they match exactly what a
// client decodes from the column encoding.
void PageEncoder::EncodeRows(EncodedPage columns,
                             std::vector<EncodedPage>& out) const {
  const auto header = std::make_shared<v1::Header>();
  // Parsing cannot fail, because this process serialized the bytes.
  std::ignore = header->ParseFromString(SerializeHeaderSchema(result_));
  header->set_has_times(result_.has_times);
  wire::Schema schema;
  schema.SetHeader(header);
  v1::Name name;
  for (const DefinitionId& id : columns.references) {
    if (LookUpName(id, name)) schema.AddName(name);
  }
  wire::Batch batch;
  batch.Decode(schema, columns.message.columns());
  columns.message.clear_columns();
  out.push_back({.message = columns.message, .progress = columns.progress});
  columns.message.clear_notes();
  size_t page_bytes = 0;
  batch.ForEach([&](const wire::Record& record) {
    if (page_bytes > kMaxRowBytes) {
      out.push_back({.message = columns.message, .progress = columns.progress});
      page_bytes = 0;
    }
    v1::Row& row = *out.back().message.add_rows();
    wire::ToRow(record, row);
    page_bytes += row.ByteSizeLong();
    ++out.back().record_count;
    return true;
  });
}

}  // namespace traceq::server
