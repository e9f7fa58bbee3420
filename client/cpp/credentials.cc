#include "client/cpp/credentials.h"

#include <algorithm>
#include <fstream>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "client/cpp/environment.h"
#include "storage/base/error.h"
#include "storage/base/status_macros.h"
#include "storage/base/text.h"

namespace traceq::client {
namespace {

// A member of ConnectOptions that names a file.
struct FileOption {
  std::string ConnectOptions::* member;
  const char* name;
  const char* environment_variable;
  const char* description;
};

constexpr FileOption kTokenFile = {&ConnectOptions::token_file, "token_file",
                                   "TRACEQ_TOKEN_FILE", "token"};
constexpr FileOption kCaFile = {&ConnectOptions::ca_file, "ca_file",
                                "TRACEQ_CA", "CA certificate"};
constexpr FileOption kCertFile = {&ConnectOptions::cert_file, "cert_file",
                                  "TRACEQ_CERT", "client certificate"};
constexpr FileOption kKeyFile = {&ConnectOptions::key_file, "key_file",
                                 "TRACEQ_KEY", "private key"};

// Returns the contents of the file, or "" if none is configured.
absl::StatusOr<std::string> ReadCredentialFile(const ConnectOptions& options,
                                               const FileOption& option) {
  const std::string path =
      GetValueOrEnv(options.*option.member, option.environment_variable);
  std::string contents;
  if (path.empty()) return contents;
  std::ifstream file(path);
  if (std::getline(file, contents, '\0')) return contents;
  // The error omits `path`, which may be a secret passed there by mistake.
  return AttachDetails(
      absl::FailedPreconditionError(absl::StrCat(
          "the ", option.description,
          " file is missing, empty or unreadable; check its path")),
      {.reason = error_reasons::kInvalidValue, .field = option.name});
}

absl::StatusOr<std::string> LoadToken(const ConnectOptions& options) {
  std::string text = options.token;
  if (text.empty()) {
    ASSIGN_OR_RETURN(text, ReadCredentialFile(options, kTokenFile));
  }
  if (text.empty()) text = GetEnv("TRACEQ_TOKEN");
  const absl::string_view token =
      absl::StripAsciiWhitespace(StripByteOrderMark(text));
  if (!std::ranges::all_of(token, absl::ascii_isgraph)) {
    return absl::InvalidArgumentError(
        "the token must be printable ASCII without spaces; use only the "
        "output of `traceqd token`, saved as UTF-8");
  }
  return std::string(token);
}

absl::Status MakeMissingFileError(const FileOption& missing_option,
                                  const FileOption& present_option) {
  return AttachDetails(
      absl::InvalidArgumentError(absl::StrCat("a ", present_option.description,
                                              " requires a ",
                                              missing_option.description)),
      {.reason = error_reasons::kMissingValue, .field = missing_option.name});
}

}  // namespace

absl::StatusOr<Credentials> LoadCredentials(const Endpoint& endpoint,
                                            const ConnectOptions& options) {
  Credentials credentials;
  if (endpoint.scheme != Endpoint::Scheme::kTcp) return credentials;
  ASSIGN_OR_RETURN(credentials.token, LoadToken(options));
  ASSIGN_OR_RETURN(credentials.ca, ReadCredentialFile(options, kCaFile));
  ASSIGN_OR_RETURN(credentials.cert, ReadCredentialFile(options, kCertFile));
  ASSIGN_OR_RETURN(credentials.key, ReadCredentialFile(options, kKeyFile));
  const bool has_cert = !credentials.cert.empty();
  const bool has_key = !credentials.key.empty();
  if (has_cert && !has_key) return MakeMissingFileError(kKeyFile, kCertFile);
  if (has_key && !has_cert) return MakeMissingFileError(kCertFile, kKeyFile);
  credentials.uses_tls =
      !endpoint.is_local || !credentials.ca.empty() || has_cert;
  return credentials;
}

}  // namespace traceq::client
