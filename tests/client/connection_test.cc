// Runs the connection cases that the C++ client shares with the Python package.

#include <unistd.h>

#include <cstdlib>
#include <functional>
#include <map>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "client/cpp/client.h"
#include "client/cpp/credentials.h"
#include "client/cpp/endpoint.h"
#include "client/cpp/retry_policy.h"
#include "gmock/gmock.h"
#include "storage/base/error.h"
#include "tests/support/files.h"
#include "tests/support/process.h"
#include "tests/support/value_or_throw.h"

namespace traceq::testing {
namespace {

using Json = nlohmann::json;

// Overrides environment variables until it is destroyed.
class ScopedEnvironment {
 public:
  ScopedEnvironment() = default;
  ScopedEnvironment(const ScopedEnvironment&) = delete;
  ScopedEnvironment& operator=(const ScopedEnvironment&) = delete;
  ~ScopedEnvironment() {
    for (const auto& [name, value] : original_values_) Assign(name, value);
  }

  // nullopt unsets the variable.
  void Set(const std::string& name, const std::optional<std::string>& value) {
    std::optional<std::string> original_value;
    const char* text = secure_getenv(name.c_str());
    if (text != nullptr) original_value = text;
    original_values_.try_emplace(name, original_value);
    Assign(name, value);
  }

 private:
  // NOLINTBEGIN(concurrency-mt-unsafe): no other thread uses the environment.
  static void Assign(const std::string& name,
                     const std::optional<std::string>& value) {
    if (value.has_value()) {
      setenv(name.c_str(), value->c_str(), /*replace=*/1);
    } else {
      unsetenv(name.c_str());
    }
  }
  // NOLINTEND(concurrency-mt-unsafe)

  std::map<std::string, std::optional<std::string>> original_values_;
};

Json DescribeError(const absl::Status& status) {
  const ErrorDetails details = GetErrorDetails(status);
  return {{"code", absl::StatusCodeToString(status.code())},
          {"message", std::string(status.message())},
          {"reason", details.reason},
          {"field", details.field}};
}

// Replaces each run of spaces by one space, and removes those around a quote.
std::string NormalizeSpaces(std::string text) {
  absl::RemoveExtraAsciiWhitespace(&text);
  return absl::StrReplaceAll(text, {{"-c ' ", "-c '"}, {" ' sh", "' sh"}});
}

class ConnectionCases : public ::testing::Test {
 protected:
  ConnectionCases() {
    cases_ = Json::parse(absl::StrReplaceAll(
        ReadFile(GetSourceDirectory() / "tests/client/connection_cases.json"),
        {{"{directory}", directory_.path().string()},
         {"{uid}", absl::StrCat(geteuid())}}));
    for (const auto& file : cases_.at("files").items()) {
      WriteFile(directory_ / file.key(), file.value().get<std::string>());
    }
    for (const auto& entry : cases_.at("directories").items()) {
      const int mode = std::stoi(entry.value().get<std::string>(), nullptr, 8);
      fs::create_directories(directory_ / entry.key());
      fs::permissions(directory_ / entry.key(), static_cast<fs::perms>(mode));
    }
    for (const char* name :
         {"TRACEQ_SERVER", "TRACEQ_TOKEN", "TRACEQ_TOKEN_FILE", "TRACEQ_CA",
          "TRACEQ_CERT", "TRACEQ_KEY", "TRACEQ_KEEPALIVE_SECONDS"}) {
      environment_.Set(name, std::nullopt);
    }
  }

  // Calls `run_case` for each case of `section`, in the case's environment.
  void ForEachCase(const char* section,
                   const std::function<void(const Json&)>& run_case) const {
    ASSERT_FALSE(cases_.at(section).empty());
    for (const Json& test_case : cases_.at(section)) {
      SCOPED_TRACE(test_case.dump());
      ScopedEnvironment environment;
      const Json variables = test_case.value("environment", Json::object());
      for (const auto& variable : variables.items()) {
        environment.Set(variable.key(), variable.value().get<std::string>());
      }
      run_case(test_case);
    }
  }

  static client::Endpoint ParseAddress(const Json& test_case) {
    return ValueOrThrow(client::ParseEndpoint(test_case.at("address")));
  }

  TempDirectory directory_;
  ScopedEnvironment environment_;
  Json cases_;
};

TEST_F(ConnectionCases, ParsesAddress) {
  using Scheme = client::Endpoint::Scheme;
  const std::map<Scheme, std::string> scheme_names = {
      {Scheme::kUnix, "unix"}, {Scheme::kSsh, "ssh"}, {Scheme::kTcp, "tcp"}};
  ForEachCase("endpoints", [&](const Json& test_case) {
    const auto endpoint = client::ParseEndpoint(test_case.at("address"));
    if (test_case.contains("error")) {
      EXPECT_EQ(DescribeError(endpoint.status()), test_case.at("error"));
      return;
    }
    ASSERT_TRUE(endpoint.ok()) << endpoint.status();
    const Json actual = {
        {"scheme", scheme_names.at(endpoint->scheme)},
        {"address", endpoint->address},
        {"encoding", v1::Encoding_Name(client::GetDefaultEncoding(*endpoint))}};
    EXPECT_EQ(actual, test_case.at("expected"));
  });
}

TEST_F(ConnectionCases, BuildsSshCommand) {
  StringList lines = absl::StrSplit(
      ReadFile(GetSourceDirectory() / "client/python/traceq/relay.sh"), '\n',
      absl::SkipEmpty());
  std::erase_if(lines, [](const auto& line) { return line.starts_with('#'); });
  const std::string script = absl::StrJoin(lines, " ");
  ForEachCase("ssh_commands", [&](const Json& test_case) {
    const client::Endpoint endpoint = ParseAddress(test_case);
    StringList command = client::BuildSshCommand(endpoint, /*may_prompt=*/true);
    EXPECT_EQ(command.back().find('\n'), std::string::npos);
    command.back() = absl::StrReplaceAll(NormalizeSpaces(command.back()),
                                         {{script, "{script}"}});
    EXPECT_EQ(Json(command), test_case.at("expected"));
    EXPECT_EQ(client::BuildSshCommand(endpoint, /*may_prompt=*/false).at(1),
              "-oBatchMode=yes");
  });
}

TEST_F(ConnectionCases, LoadsCredentials) {
  ForEachCase("credentials", [](const Json& test_case) {
    const Json options = test_case.value("options", Json::object());
    const auto credentials = client::LoadCredentials(
        ParseAddress(test_case), {.token = options.value("token", ""),
                                  .token_file = options.value("token_file", ""),
                                  .ca_file = options.value("ca_file", ""),
                                  .cert_file = options.value("cert_file", ""),
                                  .key_file = options.value("key_file", "")});
    if (test_case.contains("error")) {
      EXPECT_EQ(DescribeError(credentials.status()), test_case.at("error"));
      return;
    }
    ASSERT_TRUE(credentials.ok()) << credentials.status();
    const Json actual = {{"uses_tls", credentials->uses_tls},
                         {"token", credentials->token}};
    EXPECT_EQ(actual, test_case.at("expected"));
  });
}

TEST_F(ConnectionCases, DescribesConnectionError) {
  ForEachCase("connection_errors", [](const Json& test_case) {
    const absl::Status status = client::MakeConnectionError(
        ParseAddress(test_case), test_case.at("cause").get<std::string>());
    EXPECT_EQ(DescribeError(status), test_case.at("error"));
  });
}

TEST_F(ConnectionCases, DescribesMissingAndFailedSsh) {
  environment_.Set("PATH", directory_.path().string());
  const client::Client client =
      ValueOrThrow(client::Client::Connect("ssh://login.invalid"));
  EXPECT_EQ(DescribeError(client.ListTraces({}).status()),
            cases_.at("missing_ssh_error"));
  WriteFile(directory_ / "ssh", "#!/bin/sh\nexit 255\n");
  fs::permissions(directory_ / "ssh", fs::perms::owner_all);
  EXPECT_EQ(DescribeError(client.ListTraces({}).status()),
            cases_.at("failed_ssh_error"));
}

TEST_F(ConnectionCases, RetriesOnlyDisconnectionsForDefaultTimeout) {
  constexpr int kMaxCode =
      std::to_underlying(absl::StatusCode::kUnauthenticated);
  Json retried_codes = Json::array();
  for (int number = 0; number <= kMaxCode; ++number) {
    const auto code = static_cast<absl::StatusCode>(number);
    if (client::IsDisconnection(code)) {
      retried_codes.push_back(absl::StatusCodeToString(code));
    }
  }
  EXPECT_EQ(retried_codes, cases_.at("retried_codes"));
  EXPECT_EQ(client::ConnectOptions().retry_for,
            absl::Seconds(cases_.at("default_retry_seconds").get<int>()));
}

TEST_F(ConnectionCases, BacksOffUntilTimeout) {
  ForEachCase("backoffs", [](const Json& test_case) {
    const absl::Duration timeout =
        absl::Milliseconds(test_case.at("timeout_ms").get<int>());
    const absl::Duration attempt_duration =
        absl::Milliseconds(test_case.at("attempt_ms").get<int>());
    MonotonicTime now;
    client::RetryPolicy policy(now + timeout);
    Json delays_ms = Json::array();
    while (const auto delay = policy.GetNextDelay(now)) {
      delays_ms.push_back(absl::ToInt64Milliseconds(*delay));
      now = now + *delay + attempt_duration;
    }
    EXPECT_EQ(delays_ms, test_case.at("expected_delays_ms"));
  });
}

TEST_F(ConnectionCases, ReadsKeepaliveInterval) {
  ForEachCase("keepalives", [](const Json& test_case) {
    const auto interval = client::GetKeepaliveInterval();
    if (test_case.contains("error")) {
      EXPECT_EQ(DescribeError(interval.status()), test_case.at("error"));
      return;
    }
    EXPECT_EQ(ValueOrThrow(interval),
              absl::Seconds(test_case.at("expected_seconds").get<int>()));
  });
}

}  // namespace
}  // namespace traceq::testing
