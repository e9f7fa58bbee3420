#include "server/auth/tokens.h"

#include <fcntl.h>
#include <openssl/rand.h>
#include <openssl/sha.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstddef>
#include <cstdint>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "server/auth/identity.h"
#include "storage/base/error.h"
#include "storage/base/file.h"
#include "storage/base/posix.h"
#include "storage/base/status_macros.h"

namespace traceq::server {
namespace {

constexpr char kHashPrefix[] = "sha256-";
constexpr size_t kTokenRandomBytes = 32;

// Tokens are random, so a fast unsalted hash is sufficient.
std::string HashToken(absl::string_view token) {
  std::string digest(SHA256_DIGEST_LENGTH, '\0');
  SHA256(reinterpret_cast<const uint8_t*>(token.data()), token.size(),
         reinterpret_cast<uint8_t*>(digest.data()));
  return absl::StrCat(kHashPrefix, absl::BytesToHexString(digest));
}

absl::StatusOr<std::string> GenerateToken() {
  std::string random_bytes(kTokenRandomBytes, '\0');
  if (RAND_bytes(reinterpret_cast<uint8_t*>(random_bytes.data()),
                 kTokenRandomBytes) != 1) {
    return absl::UnavailableError(
        "cannot generate a token: the random number generator failed");
  }
  return "tq_" + absl::WebSafeBase64Escape(random_bytes);
}

absl::StatusOr<ReloadingTable::Entry> ParseTokenEntry(
    ReloadingTable::Entry entry) {
  RETURN_IF_ERROR(ValidateIdentity(entry.name));
  absl::AsciiStrToLower(&entry.value);
  if (!entry.value.starts_with(kHashPrefix) ||
      entry.value.size() != HashToken("").size()) {
    return absl::InvalidArgumentError(
        "the value is not a token's hash; create the line with `traceqd "
        "token`");
  }
  return entry;
}

}  // namespace

absl::StatusOr<std::string> AddToken(const std::string& path,
                                     const std::string& identity) {
  RETURN_IF_ERROR(ValidateIdentity(identity));
  ASSIGN_OR_RETURN(std::string token, GenerateToken());

  const int descriptor = open(
      path.c_str(), O_RDWR | O_APPEND | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
  if (descriptor < 0) return MakeErrnoStatus("cannot write " + path);
  const File file(descriptor, path);
  ASSIGN_OR_RETURN(const std::string existing_text,
                   file.ReadPrefix(ReloadingTable::kMaxFileBytes));
  std::string line;
  if (!existing_text.empty() && !existing_text.ends_with('\n')) line = "\n";
  absl::StrAppend(&line, identity, ": ", HashToken(token), "\n");
  if (!WriteAll(descriptor, line) || fsync(descriptor) != 0) {
    return MakeErrnoStatus("cannot write " + path);
  }
  return token;
}

TokenTable::TokenTable(std::string path, const Clock& clock)
    : table_(std::move(path), ParseTokenEntry, clock) {}

std::optional<std::string> TokenTable::FindIdentity(
    absl::string_view token) const {
  // Only hashes are compared, so the comparison's timing leaks nothing about a
  // token.
  const std::string hash = HashToken(token);
  const auto snapshot = table_.Read();
  for (const auto& [identity, stored_hash] : snapshot->entries) {
    if (stored_hash == hash) return identity;
  }
  return std::nullopt;
}

}  // namespace traceq::server
