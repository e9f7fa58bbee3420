#include "tests/conformance/otf_oracle.h"

#include <otf.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <bit>
#include <memory>
#include <stdexcept>
#include <tuple>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "storage/model/definitions.h"
#include "tests/conformance/otf_records.h"
#include "tests/support/test_trace.h"

namespace traceq::testing {
namespace {

using StringList = std::vector<std::string>;

void CheckLibotfResult(bool ok) {
  if (!ok) {
    throw std::runtime_error(absl::StrCat("libotf failed: ", otf_strerr));
  }
}

const StringList& FindDescriptor(absl::string_view entry) {
  return *std::ranges::find(
      GetOtfRecordDescriptors(), entry.substr(0, entry.find(' ')),
      [](const StringList& descriptor) -> absl::string_view {
        return descriptor[0];
      });
}

std::string FormatKeyValue(OTF_KeyValueList* list,
                           const OTF_KeyValuePair& pair) {
  switch (pair.type) {
    case OTF_CHAR:
      return std::string(1, pair.value.otf_char);
    case OTF_INT8:
      return absl::StrCat(static_cast<uint64_t>(int64_t{pair.value.otf_int8}));
    case OTF_INT16:
      return absl::StrCat(static_cast<uint64_t>(pair.value.otf_int16));
    case OTF_INT32:
      return absl::StrCat(static_cast<uint64_t>(pair.value.otf_int32));
    case OTF_UINT8:
      return absl::StrCat(pair.value.otf_uint8);
    case OTF_UINT16:
      return absl::StrCat(pair.value.otf_uint16);
    case OTF_UINT32:
    case OTF_FLOAT:
      return absl::StrCat(pair.value.otf_uint32);
    case OTF_BYTE_ARRAY: {
      uint32_t size = 0;
      OTF_KeyValueList_getArrayLength(list, pair.key, &size);
      std::string bytes(size, '\0');
      OTF_KeyValueList_getByteArray(
          list, pair.key, reinterpret_cast<uint8_t*>(bytes.data()), &size);
      return absl::BytesToHexString(bytes);
    }
    default:
      return absl::StrCat(pair.value.otf_uint64);
  }
}

void AppendArgument(OtfRecord& record, uint64_t number) {
  record.arguments.push_back(absl::StrCat(number));
}
void AppendArgument(OtfRecord& record, const char* text) {
  record.arguments.push_back(ToUtf8(text == nullptr ? "" : text));
}
void AppendArgument(OtfRecord& record, OTF_KeyValueList* list) {
  for (uint32_t i = 0; i < OTF_KeyValueList_getCount(list); ++i) {
    OTF_KeyValuePair* pair = nullptr;
    OTF_KeyValueList_getPairByIndex(list, i, &pair);
    absl::StrAppend(&record.key_values, " ", pair->key, "=",
                    FormatKeyValue(list, *pair));
  }
}
template <typename T>
void AppendArgument(OtfRecord& record, T* array) {
  record.arguments.push_back(
      absl::StrJoin(array, array + std::stoull(record.arguments.back()), ","));
}

std::string Inflate(std::string compressed) {
  z_stream zlib = {};
  zlib.next_in = reinterpret_cast<Bytef*>(compressed.data());
  zlib.avail_in = compressed.size();
  inflateInit(&zlib);
  std::string text;
  int result = Z_OK;
  while (result == Z_OK) {
    text.resize(zlib.total_out + (1 << 20));
    zlib.next_out = reinterpret_cast<Bytef*>(&text[zlib.total_out]);
    zlib.avail_out = 1 << 20;
    result = inflate(&zlib, Z_SYNC_FLUSH);
    text.resize(zlib.total_out);
  }
  inflateEnd(&zlib);
  return text;
}

// Calls libotf writer functions with random arguments, chosen by the argument
// names in the record's descriptor.
class RandomWriter {
 public:
  explicit RandomWriter(OTF_Writer* writer) : writer_(writer) {}

  template <typename... Parameters>
  void Write(int (*function)(OTF_Writer*, Parameters...),
             const StringList& descriptor) {
    size_t index = 0;
    const auto get_next_name = [&] {
      ++index;
      return index < descriptor.size() ? descriptor[index] : "";
    };
    const std::tuple<OTF_Writer*, Parameters...> arguments{
        writer_, GenerateArgument<Parameters>(get_next_name())...};
    CheckLibotfResult(std::apply(function, arguments) != 0);
  }

 private:
  template <typename T>
  T GenerateArgument(const std::string& argument_name) {
    if constexpr (std::is_same_v<T, OTF_KeyValueList*>) {
      return GenerateKeyValues();
    } else if constexpr (std::is_same_v<T, const char*>) {
      return random_.PickElement(std::array{"plain", "two words", "caf\xE9"});
    } else if constexpr (std::is_pointer_v<T>) {
      static std::array<std::remove_cvref_t<decltype(*T())>, 8> array;
      for (auto& element : array) {
        element = static_cast<std::remove_cvref_t<decltype(element)>>(
            1 + random_.NextBelow(4));
      }
      return array.data();
    } else {
      return static_cast<T>(GenerateNumber(argument_name));
    }
  }

  uint64_t GenerateNumber(const std::string& argument_name) {
    if (argument_name == "time") {
      time_ += random_.NextBelow(3);
      return time_;
    }
    if (argument_name == "location" || argument_name == "peer" ||
        argument_name == "length") {
      return 1 + random_.NextBelow(4);
    }
    if (argument_name == "@stream" || argument_name == "type") {
      return random_.NextBelow(3);
    }
    if (argument_name == "key_type") return random_.NextBelow(12);
    // With properties below 16, the importer preserves the bits of counter
    // values. Another test covers counter types.
    if (argument_name == "@properties") return random_.NextBelow(16);
    if (argument_name == "id") return ++last_token_;
    if (argument_name == "communicator") {
      return random_.NextBelow(last_token_ + 1);
    }
    if (argument_name == "@source" || argument_name == "@parent") {
      return random_.NextBelow(2) * random_.NextLogUniform(31);
    }
    // libotf reads some file handles as 32-bit values.
    return 1 + random_.NextLogUniform(argument_name == "file_handle" ? 31 : 63);
  }

  OTF_KeyValueList* GenerateKeyValues() {
    OTF_KeyValueList* list = list_.get();
    OTF_KeyValueList_reset(list);
    if (!random_.OneIn(3)) return list;
    std::array<uint8_t, 250> bytes = {};
    for (uint8_t& byte : bytes) byte = random_.NextBits();
    OTF_KeyValueList_appendChar(list, 1, 'x');
    OTF_KeyValueList_appendInt8(list, 2,
                                static_cast<int8_t>(random_.NextBits()));
    OTF_KeyValueList_appendUint8(list, 3, random_.NextBits());
    OTF_KeyValueList_appendInt16(list, 4,
                                 static_cast<int16_t>(random_.NextBits()));
    OTF_KeyValueList_appendUint16(list, 5, random_.NextBits());
    OTF_KeyValueList_appendInt32(list, 6,
                                 static_cast<int32_t>(random_.NextBits()));
    OTF_KeyValueList_appendUint32(list, 7, random_.NextBits());
    OTF_KeyValueList_appendInt64(list, 8,
                                 static_cast<int64_t>(random_.NextBits()));
    OTF_KeyValueList_appendUint64(list, 9, random_.NextBits());
    OTF_KeyValueList_appendFloat(list, 10, 0.1F);
    OTF_KeyValueList_appendByteArray(list, 11, bytes.data(),
                                     1 + random_.NextBelow(bytes.size()));
    OTF_KeyValueList_appendDouble(list, 12, -2.5);
    return list;
  }

  OTF_Writer* writer_;
  Random random_{1};
  uint64_t time_ = 0;
  uint64_t last_token_ = 0;
  std::unique_ptr<OTF_KeyValueList, decltype(&OTF_KeyValueList_close)> list_{
      OTF_KeyValueList_new(), OTF_KeyValueList_close};
};

}  // namespace

const std::vector<StringList>& GetOtfRecordDescriptors() {
#define SPLIT_DESCRIPTOR(CONSTANT, Handler, Writer, descriptor) \
  StringList(absl::StrSplit(descriptor, ' ')),
  static const auto* const kDescriptors = new std::vector<StringList>(
      {OTF_RECORDS(SPLIT_DESCRIPTOR) OTF_AUTOMATIC_RECORDS(SPLIT_DESCRIPTOR)});
#undef SPLIT_DESCRIPTOR
  return *kDescriptors;
}

std::vector<OtfRecord> ReadWithLibotf(const fs::path& master) {
  const TempDirectory copy_directory;
  for (const std::string& name : ListFileNames(master.parent_path())) {
    const std::string bytes = ReadFile(master.parent_path() / name);
    if (name.ends_with(".z")) {
      WriteFile(copy_directory / fs::path(name).stem(), Inflate(bytes));
    } else if (name.ends_with(".otf")) {
      WriteFile(copy_directory / name, bytes + "\n");
    } else {
      WriteFile(copy_directory / name, bytes);
    }
  }
  std::vector<OtfRecord> records;
  OTF_HandlerArray* handlers = OTF_HandlerArray_open();
#define SET(CONSTANT, Handler, Writer, descriptor)                          \
  {                                                                         \
    OTF_Handler_##Handler* handler = [](void* user_data,                    \
                                        auto... arguments) -> int {         \
      static const StringList& kDescriptor = FindDescriptor(descriptor);    \
      OtfRecord& record =                                                   \
          static_cast<std::vector<OtfRecord>*>(user_data)->emplace_back(    \
              OtfRecord{&kDescriptor});                                     \
      (AppendArgument(record, arguments), ...);                             \
      return OTF_RETURN_OK;                                                 \
    };                                                                      \
    OTF_HandlerArray_setHandler(handlers,                                   \
                                reinterpret_cast<OTF_FunctionPointer*>(     \
                                    reinterpret_cast<void (*)()>(handler)), \
                                OTF_##CONSTANT##_RECORD);                   \
    OTF_HandlerArray_setFirstHandlerArg(handlers, &records,                 \
                                        OTF_##CONSTANT##_RECORD);           \
  }
  OTF_RECORDS(SET)
  OTF_AUTOMATIC_RECORDS(SET)
#undef SET
  OTF_FileManager* file_manager = OTF_FileManager_open(100);
  OTF_Reader* reader = OTF_Reader_open(
      (copy_directory / master.filename()).c_str(), file_manager);
  CheckLibotfResult(reader != nullptr);
  for (const auto read_records :
       {OTF_Reader_readDefinitions, OTF_Reader_readMarkers,
        OTF_Reader_readEventsUnsorted, OTF_Reader_readSnapshotsUnsorted,
        OTF_Reader_readStatisticsUnsorted}) {
    CheckLibotfResult(read_records(reader, handlers) != OTF_READ_ERROR);
  }
  OTF_Reader_close(reader);
  OTF_FileManager_close(file_manager);
  OTF_HandlerArray_close(handlers);
  return records;
}

void WriteEveryRecordWithLibotf(const fs::path& directory, bool long_form,
                                bool compressed) {
  fs::create_directories(directory);
  OTF_FileManager* file_manager = OTF_FileManager_open(100);
  OTF_Writer* writer =
      OTF_Writer_open((directory / "all").c_str(), 2, file_manager);
  OTF_Writer_setFormat(
      writer, long_form ? OTF_WSTREAM_FORMAT_LONG : OTF_WSTREAM_FORMAT_SHORT);
  OTF_Writer_setCompression(writer, compressed
                                        ? OTF_FILECOMPRESSION_COMPRESSED
                                        : OTF_FILECOMPRESSION_UNCOMPRESSED);
  for (const uint32_t process : {1, 2, 3, 4}) {
    OTF_Writer_assignProcess(writer, process, 1 + process % 2);
  }
  RandomWriter random_writer(writer);
  for (int round = 0; round < 20; ++round) {
#define WRITE(CONSTANT, Handler, Writer, descriptor) \
  random_writer.Write(OTF_Writer_write##Writer, FindDescriptor(descriptor));
    OTF_RECORDS(WRITE)
#undef WRITE
  }
  OTF_Writer_close(writer);
  OTF_FileManager_close(file_manager);
}

}  // namespace traceq::testing
