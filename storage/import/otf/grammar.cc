#include "storage/import/otf/grammar.h"

#include <span>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"

namespace traceq::otf {
namespace {

struct SyntaxRow {
  // The short, long and deprecated spellings are separated by "|".
  absl::string_view keywords;
  Kind kind;
  // Separated by spaces, in the order of the kind's fields. Each part is its
  // keywords followed by the character of its PartType. A "?" suffix makes the
  // part optional. "@" expands to kSource, the optional source code location.
  absl::string_view parts;
};

consteval Kind GetSnapshotKind(absl::string_view name) {
  return GetKindByName(Stream::kSnapshots, name);
}
consteval Kind GetStatisticKind(absl::string_view name) {
  return GetKindByName(Stream::kStatistics, name);
}

constexpr absl::string_view kSource = "X|SCL|S#?";
#define NAME " NM|NAME|N$"
#define COMM " C|COMM#"
#define TAG " T|TAG#"
#define OTIME " O|OTIME#"
#define ROOT_AND_SIZES " RT|ROOT# S|SENT# R|RECVD#"
#define FILE_OPERATION " H|HANDLEID# OP|OPERATION# B|BYTES#"
#define REMOTE "# P|PROCESS#" COMM TAG " L|LEN# @"
#define TIMES "# N|COUNT|C# E|EXCL# I|INCL#"
#define TRAFFIC " NS|NUMSENT# NR|NUMRECVD# S|SENT# R|RECVD#"
#define FILE_COUNTS                                                      \
  "# NO|NUMOPEN# NC|NUMCLOSE# NRD|NUMREAD# NW|NUMWRITTEN# NSK|NUMSEEK# " \
  "BR|BYTESREAD# BW|BYTESWRITE#"

constexpr auto kDefinitions = std::to_array<SyntaxRow>({
    {"CMT|COMMENT", GetDefinitionKind("comment"), "$"},
    {"CR|CREATOR", GetDefinitionKind("creator"), "$"},
    {"V|VERSION", GetDefinitionKind("version"), "# . . $"},
    {"UI|UNIQUEID", GetDefinitionKind("unique_id"), "#"},
    {"TR|TIMERRESOLUTION", kinds::kClockProperties, "#"},
    {"TRG|TIMERANGE", GetDefinitionKind("time_range"), "# T|TIME#"},
    {"AUX|AUXSAMPLEPOINT", GetDefinitionKind("sample_point"), "# Y|TYPE#"},
    {"P|PROCESS", kinds::kLocation, "#" NAME "? PT|PARENT|P#?"},
    {"PG|PROCESSGROUP", kinds::kGroup, "# M|MEMBERS*" NAME},
    {"PS|PROCESSSUBSTITUTES", GetDefinitionKind("process_substitutes"),
     "# M|MEMBERS*"},
    {"A|ATTRIBUTELIST", GetDefinitionKind("trait_list"), "# M|MEMBERS*"},
    {"PGA|PROCESSORGROUPATTR", GetDefinitionKind("process_traits"),
     "# V|VALUE#"},
    {"F|FUNCTION", kinds::kRegion, "# G|GROUP#" NAME " @"},
    {"FG|FUNCTIONGROUP", GetDefinitionKind("region_group"), "#" NAME},
    {"CO|COLLOP", GetDefinitionKind("collective"), "#" NAME " Y|TYPE|T#"},
    {"CNT|COUNTER", kinds::kMetricMember,
     "# G|GROUP#" NAME " P|PROPERTIES# U|UNIT$"},
    {"CG|COUNTERGROUP", GetDefinitionKind("metric_group"), "#" NAME},
    {"CA|COUNTERASSIGNMENTS", GetDefinitionKind("metric_assignment"),
     "# M|MEMBERS*"},
    {"S|SCL", GetDefinitionKind("source_location"), "# F|FILE# LN|LINE|L#"},
    {"SF|SCLFILE", GetDefinitionKind("source_file"), "#" NAME},
    {"FL|FILE", GetDefinitionKind("io_file"), "#" NAME " G|GROUP#"},
    {"FLG|FILEGROUP", GetDefinitionKind("file_group"), "#" NAME},
    {"K|KEYVALUE", GetDefinitionKind("attribute"), "# Y|TYPE#" NAME " T|TAG$"},
});

constexpr auto kEvents = std::to_array<SyntaxRow>({
    {"E|ENTER", kinds::kEnter, "# @"},
    {"L|LEAVE", kinds::kLeave, "#? @"},
    {"S|SEND", kinds::kSend, "#" COMM TAG " L|LEN# @"},
    {"R|RECEIVE", kinds::kRecv, "#" COMM TAG " L|LEN# @"},
    {"CNT|COUNTER", kinds::kMetric, "# V|VALUE#"},
    {"N|NOOP", GetEventKind("no_op"), ""},
    {"#|#EVTCOMMENT", GetEventKind("comment"), "$"},
    {"PB|PROCESSBEGIN", GetEventKind("process_begin"), ""},
    {"PE|PROCESSEND", GetEventKind("process_end"), ""},
    {"COP|COLLOP", GetEventKind("collective"),
     "#" COMM ROOT_AND_SIZES " D|DUR# @"},
    {"COPB|COLLOPBEGIN", GetEventKind("collective_start"),
     "# H|HANDLEID#" COMM ROOT_AND_SIZES " @"},
    {"COPE|COLLOPEND", GetEventKind("collective_finish"), "#"},
    {"F|FILEOP", GetEventKind("file_operation"),
     "#" FILE_OPERATION " D|DUR# @"},
    {"FA|FILEOPBEGINNEW|FB|FILEOPBEGIN", GetEventKind("file_operation_begin"),
     "# @"},
    {"FF|FILEOPENDNEW", GetEventKind("file_operation_end"),
     "# MI|MATCHID#" FILE_OPERATION " @"},
    // The older form stores the matching id under the handle's keyword, and has
    // no handle.
    {"FE|FILEOPEND", GetEventKind("file_operation_end"),
     "# H|HANDLEID# -#? OP|OPERATION# B|BYTES# @"},
    {"T|TRMAPUT", GetEventKind("remote_put"), REMOTE},
    {"U|URMAPUTRE", GetEventKind("remote_put_remote_end"), REMOTE},
    {"G|GRMAGET", GetEventKind("remote_get"), REMOTE},
    {"M|MRMAEND", GetEventKind("remote_end"), "#" COMM TAG " @"},
});

constexpr auto kSnapshots = std::to_array<SyntaxRow>({
    {"C|COMMENT", GetSnapshotKind("comment"), "$"},
    {"E|ENTER", GetSnapshotKind("enter"), OTIME " # @"},
    {"S|SEND", GetSnapshotKind("send"), OTIME " # G|GROUP#" TAG " L|LEN#? @"},
    {"OF|OPENFILE", GetSnapshotKind("open_file"), OTIME " # H|HANDLEID# @"},
    {"BC|BEGINCOLLOP", GetSnapshotKind("collective_start"),
     "# CL|COLL# H|HANDLEID# G|GROUP#" ROOT_AND_SIZES " @"},
    {"BF|BEGINFILEOP", GetSnapshotKind("file_operation_begin"),
     "# MI|MATCHID# @"},
    {"COC|COLLOPCOUNT", GetSnapshotKind("collective_count"), "# N|COUNT#"},
    {"CNT|COUNTER", GetSnapshotKind("metric"), "# CNT|COUNTER# V|VALUE#"},
});

constexpr auto kStatistics = std::to_array<SyntaxRow>({
    {"C|COMMENT", GetStatisticKind("comment"), "$"},
    {"F|FUNCTION", GetStatisticKind("region"), TIMES},
    {"G|FUNCTIONGROUP", GetStatisticKind("region_group"), TIMES},
    {"M|MESSAGE", GetStatisticKind("messages"), "#" COMM " T|TAG|A#" TRAFFIC},
    {"CO|COLLMESSAGE", GetStatisticKind("collective"), "# CL|COLL#" TRAFFIC},
    {"FL|FILEOPERATION", GetStatisticKind("file"), FILE_COUNTS},
    {"FLG|FILEGROUPOPERATION", GetStatisticKind("file_group"), FILE_COUNTS},
});

constexpr auto kMarkers = std::to_array<SyntaxRow>({
    {"D|DEF", GetDefinitionKind("marker"), "#" NAME " Y|TYPE#"},
    {"S|SPOT", kinds::kMarker, "# T|TIME# P|PROCESS# V|VALUE$"},
});

// The value is a hexadecimal byte string, which for most types encodes one
// number.
constexpr SyntaxRow kKeyValue = {"K|KEY", 0, "# Y|TYPE# V|VALUE% L|LEN#?"};

#undef NAME
#undef COMM
#undef TAG
#undef OTIME
#undef ROOT_AND_SIZES
#undef FILE_OPERATION
#undef REMOTE
#undef TIMES
#undef TRAFFIC
#undef FILE_COUNTS

Syntax::Part CompilePart(absl::string_view text) {
  if (text == "@") text = kSource;
  Syntax::Part part;
  part.is_optional = absl::ConsumeSuffix(&text, "?");
  part.type = static_cast<PartType>(text.back());
  text.remove_suffix(1);
  // A part with fewer spellings repeats them.
  const std::vector<absl::string_view> keywords = absl::StrSplit(text, '|');
  for (size_t i = 0; i < part.keywords.size(); ++i) {
    part.keywords[i] = HashKeyword(keywords[i % keywords.size()]);
  }
  return part;
}

Syntax CompileSyntax(const SyntaxRow& row) {
  Syntax syntax = {.kind = row.kind,
                   .parts = {},
                   .has_source = absl::StrContains(row.parts, '@')};
  for (const absl::string_view text :
       absl::StrSplit(row.parts, ' ', absl::SkipEmpty())) {
    syntax.parts.push_back(CompilePart(text));
  }
  return syntax;
}

void AddRows(absl::string_view prefixes, std::span<const SyntaxRow> rows,
             KeywordTable& keywords) {
  for (const absl::string_view prefix : absl::StrSplit(prefixes, '|')) {
    for (const SyntaxRow& row : rows) {
      for (const absl::string_view keyword :
           absl::StrSplit(row.keywords, '|')) {
        keywords[HashKeyword(absl::StrCat(prefix, keyword))] =
            CompileSyntax(row);
      }
    }
  }
}

using KeywordTables = std::array<KeywordTable, kFileTypeCount>;

KeywordTables BuildKeywordTables() {
  KeywordTables tables;
  const auto get_table = [&tables](FileType type) -> KeywordTable& {
    return tables[std::to_underlying(type)];
  };
  AddRows("D|DEF", kDefinitions, get_table(FileType::kDefinitions));
  AddRows("", kEvents, get_table(FileType::kEvents));
  AddRows("T", kSnapshots, get_table(FileType::kEvents));
  AddRows("T", kSnapshots, get_table(FileType::kSnapshots));
  AddRows("S|SUM", kStatistics, get_table(FileType::kStatistics));
  AddRows("M|MARKER", kMarkers, get_table(FileType::kMarkers));
  for (KeywordTable& keywords : tables) {
    AddRows("", std::span(&kKeyValue, 1), keywords);
  }
  return tables;
}

}  // namespace

const KeywordTable& GetKeywordTable(FileType type) {
  static const auto* const kTables = new KeywordTables(BuildKeywordTables());
  return (*kTables)[std::to_underlying(type)];
}

}  // namespace traceq::otf
