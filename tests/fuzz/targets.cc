// The libFuzzer targets for the project's parsers. $FUZZ_TARGET selects one;
// see tests/fuzz/run.

#include <google/protobuf/text_format.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <map>
#include <memory>
#include <span>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "client/cli/output/record_printer.h"
#include "client/sampler/variable.h"
#include "proto/column_codec.h"
#include "server/execution/cursor.h"
#include "server/execution/page_encoder.h"
#include "server/handlers/method_registry.h"
#include "storage/base/parallel.h"
#include "storage/base/status_macros.h"
#include "storage/index/builder/index_builder.h"
#include "storage/index/format/chunk.h"
#include "storage/index/format/definitions_codec.h"
#include "storage/index/format/manifest.h"
#include "storage/index/format/summaries.h"
#include "storage/query/core/query_context.h"
#include "tests/support/indexed_trace.h"
#include "tests/support/value_or_throw.h"

namespace traceq::testing {
namespace {

void Require(bool condition) {
  if (!condition) std::abort();
}

std::span<const uint8_t> ToByteSpan(absl::string_view text) {
  return {reinterpret_cast<const uint8_t*>(text.data()), text.size()};
}

using Request = google::protobuf::Message;

// Runs `request` and checks that a client can decode the encoded pages.
void RunQuery(const Index& index, const server::Method& method,
              const Request& request, Position start = {}) {
  constexpr size_t kMaxPages = 4;
  QueryContext query_context;
  const server::PlanContext context = {
      .index = index,
      .start = start,
      .is_unlimited = true,
      .open_trace = [&](const std::string&) { return &index; },
      .query_context = query_context};
  absl::StatusOr<server::QueryPlan> plan = method.plan(request, context);
  if (!plan.ok()) return;
  absl::StatusOr<QueryResult> result = std::move(*plan).CreateResult();
  if (!result.ok()) return;
  const server::PageEncoder encoder(index, *result, v1::ENCODING_COLUMNS);
  wire::Schema schema;
  v1::RecordPage first_page;
  encoder.AddHeader(first_page);
  Require(first_page.ParseFromString(first_page.SerializeAsString()) &&
          schema.SetHeader(std::make_shared<v1::Header>(first_page.header())));
  std::vector<server::EncodedPage> pages;
  for (const auto& part : result->parts) {
    Page page;
    while (pages.size() < kMaxPages) {
      if (!part->Next({.max_records = 500}, page).value_or(false)) break;
      encoder.Encode(page, pages);
    }
  }
  for (const server::EncodedPage& page : pages) {
    Require(wire::Batch().Decode(schema, page.message.columns()));
  }
}

// Returns the RPCs that stream records.
std::vector<const server::Method*> ListRecordMethods() {
  std::vector<const server::Method*> methods;
  for (const server::Method& method : server::GetMethods()) {
    if (method.plan) methods.push_back(&method);
  }
  return methods;
}

// Returns a request with its required fields set. `use_variant` selects a
// second set of options.
std::unique_ptr<Request> MakeDefaultRequest(const server::Method& method,
                                            bool use_variant) {
  std::unique_ptr<Request> request(method.request_prototype->New());
  const auto merge_if_has_field = [&](const std::string& field,
                                      const std::string& text) {
    if (request->GetDescriptor()->FindFieldByName(field) == nullptr) return;
    Require(google::protobuf::TextFormat::MergeFromString(text, request.get()));
  };
  merge_if_has_field("source", "source { metric: '*' }");
  merge_if_has_field("nth", "regions: '*'");
  merge_if_has_field("key", "key: PROFILE_KEY_CONTEXT");
  merge_if_has_field("other_trace", "other_trace: 'self'");
  if (!use_variant) return request;
  merge_if_has_field("selection", "selection { from: '37%' }");
  merge_if_has_field("source", "source { transform: TRANSFORM_RATE }");
  merge_if_has_field("bins", "bins: 5");
  merge_if_has_field("by_region", "by_region: true");
  merge_if_has_field("open_frames", "open_frames: true");
  merge_if_has_field("key", "key: PROFILE_KEY_PATH");
  return request;
}

absl::StatusOr<std::shared_ptr<const Index>> OpenIndex(const fs::path& path,
                                                       uint64_t fingerprint,
                                                       BlockCache& cache) {
  ASSIGN_OR_RETURN(BlockReader file, BlockReader::Open(path, fingerprint));
  return Index::Open(std::move(file), cache);
}

void OpenAndRunAllQueries(const fs::path& path, uint64_t fingerprint,
                          bool expect_valid) {
  BlockCache cache(1 << 20);
  const auto index = OpenIndex(path, fingerprint, cache);
  Require(index.ok() || !expect_valid);
  if (!index.ok()) return;
  for (const bool use_variant : {false, true}) {
    for (const server::Method* method : ListRecordMethods()) {
      RunQuery(**index, *method, *MakeDefaultRequest(*method, use_variant));
    }
  }
}

// Accepts a short name with an extension, in the archive's directory or its
// member directory. No such path leaves the temporary directory.
bool IsAllowedArchivePath(absl::string_view path) {
  const absl::string_view name =
      absl::StripPrefix(absl::StripPrefix(path, "all/"), "traces/");
  return name.size() <= 40 && absl::StrContains(name, '.') && name[0] != '.' &&
         name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789._") ==
             absl::string_view::npos;
}

// `input` is a sequence of files separated by "==FILE==" lines. The first line
// of each is its name.
void FuzzArchive(absl::string_view input) {
  const TempDirectory directory;
  for (const absl::string_view file :
       absl::StrSplit(input, absl::MaxSplits("\n==FILE==\n", 15))) {
    const std::pair<absl::string_view, absl::string_view> parts =
        absl::StrSplit(file, absl::MaxSplits('\n', 1));
    if (!IsAllowedArchivePath(parts.first)) return;
    WriteFile(directory / "t" / std::string(parts.first), parts.second);
  }
  const absl::StatusOr<Archive> archive = Archive::Find(
      ValueOrThrow(ConfinedDirectory::OpenRoot(directory.path())), "t");
  if (!archive.ok()) return;
  const fs::path index_path = directory / "index";
  if (!BuildIndex(*archive, index_path, {.chunk_capacity = 32}).ok()) return;
  // Queries are much slower than parsing, so only 1 in 4 inputs runs them.
  if (input.size() % 4 != 0) return;
  OpenAndRunAllQueries(index_path, archive->fingerprint(),
                       /*expect_valid=*/true);
}

// Decodes `input` as each block type, bypassing the checksum, and then as a
// complete index file.
void FuzzIndex(absl::string_view input) {
  constexpr size_t kFingerprintOffsetFromEnd = 56;
  const auto decode = [&](auto value) {
    ByteReader in(ToByteSpan(input));
    value.DecodeFrom(in);
  };
  decode(Manifest());
  decode(Chunk());
  decode(RegionTable());
  decode(PathTable());
  decode(CountTable());
  decode(ChannelTable());
  ByteReader in(ToByteSpan(input));
  DecodeDefinitions(in);

  if (input.size() < kFingerprintOffsetFromEnd) return;
  uint64_t fingerprint = 0;
  std::memcpy(&fingerprint, input.end() - kFingerprintOffsetFromEnd,
              sizeof(fingerprint));
  const TempDirectory directory;
  WriteFile(directory / "index", input);
  OpenAndRunAllQueries(directory / "index", fingerprint,
                       /*expect_valid=*/false);
}

// A cursor's checksum is unkeyed, so a client can forge any position. `input`
// is a method index (1 byte), a Position and a serialized request.
void FuzzCursor(absl::string_view input) {
  static const auto* const kTrace = new IndexedTrace(
      GenerateRandomTrace(1, {.events_per_location = 300}), 16);
  if (const auto cursor = server::Cursor::Decode(input, 1); cursor.ok()) {
    Require(cursor->Encode(1) == input);
  }
  Position start;
  if (input.size() <= sizeof(start)) return;
  std::memcpy(&start, input.data() + 1, sizeof(start));
  Require(server::Cursor::Decode(server::Cursor{7, start}.Encode(1), 1).ok());
  const std::vector<const server::Method*> methods = ListRecordMethods();
  const size_t method_index = static_cast<uint8_t>(input[0]);
  if (method_index >= methods.size()) return;
  const server::Method& method = *methods[method_index];
  const std::unique_ptr<Request> request =
      MakeDefaultRequest(method, /*use_variant=*/true);
  const std::string request_bytes(input.substr(1 + sizeof(start)));
  if (request->MergeFromString(request_bytes)) {
    RunQuery(**kTrace, method, *request, start);
  }
}

// Uses `input` as integers for a packing round trip, and as a serialized page
// with a header.
void FuzzColumns(absl::string_view input) {
  std::vector<uint64_t> values(input.size() / sizeof(uint64_t));
  std::copy_n(input.data(), values.size() * sizeof(uint64_t),
              reinterpret_cast<char*>(values.data()));
  for (const wire::Packing packing :
       {wire::Packing::kPlain, wire::Packing::kDeltas,
        wire::Packing::kDictionary}) {
    v1::Column column;
    wire::PackColumn(values, packing, column);
    wire::CompressColumn(column);
    std::vector<uint64_t> unpacked;
    Require(wire::UnpackColumn(column, unpacked) && unpacked == values);
  }

  v1::RecordPage page;
  wire::Schema schema;
  wire::Batch batch;
  if (!page.ParseFromString(std::string(input)) ||
      !schema.SetHeader(std::make_shared<v1::Header>(page.header()))) {
    return;
  }
  for (const v1::Name& name : page.names()) schema.AddName(name);
  if (!batch.Decode(schema, page.columns()) || batch.size() > 1000) return;
  for (wire::Batch::Walker walker(batch); !walker.done();) {
    v1::Row row;
    wire::ToRow(walker.Take(), row);
  }
  for (const cli::Format format :
       {cli::Format::kTable, cli::Format::kCsv, cli::Format::kJsonl}) {
    cli::Output null_output(-1);
    cli::RecordPrinter(schema, {{"region"}}, format, null_output).Print(batch);
  }
}

void FuzzSampler(absl::string_view input) {
  sampler::ParseSpecification(input).IgnoreError();
}

auto ChooseTarget() {
  SetThreadCount(1);
  google::protobuf::SetLogHandler(nullptr);
  const std::map<absl::string_view, void (*)(absl::string_view)> targets = {
      {"otf2", FuzzArchive},    {"otf", FuzzArchive},    {"clog2", FuzzArchive},
      {"csv", FuzzArchive},     {"index", FuzzIndex},    {"cursor", FuzzCursor},
      {"columns", FuzzColumns}, {"sampler", FuzzSampler}};
  return targets.at(absl::NullSafeStringView(secure_getenv("FUZZ_TARGET")));
}

}  // namespace
}  // namespace traceq::testing

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static const auto kTarget = traceq::testing::ChooseTarget();
  kTarget({reinterpret_cast<const char*>(data), size});
  return 0;
}
