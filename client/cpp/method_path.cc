#include "client/cpp/method_path.h"

#include <cxxabi.h>

#include <cstdlib>
#include <memory>
#include <typeinfo>

#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "absl/strings/strip.h"

namespace traceq::client {

// Uses the name of the class, which equals that of its descriptor. The first
// access to a descriptor builds those of the entire API, which takes more than
// a tenth of the time of a short `traceq` command.
std::string GetMethodPath(const google::protobuf::Message& request) {
  const std::unique_ptr<char, decltype(&std::free)> class_name(
      abi::__cxa_demangle(typeid(request).name(), nullptr, nullptr, nullptr),
      std::free);
  absl::string_view method = absl::NullSafeStringView(class_name.get());
  absl::ConsumePrefix(&method, "traceq::v1::");
  absl::ConsumeSuffix(&method, "Request");
  return absl::StrCat("/traceq.v1.TraceService/", method);
}

}  // namespace traceq::client
