#include <bit>
#include <csignal>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "client/sampler/log_writer.h"
#include "client/sampler/probe.h"
#include "gmock/gmock.h"
#include "tests/support/daemon.h"

namespace traceq::testing {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

class SamplerTest : public ::testing::Test {
 protected:
  // Replaces each "~" in `text` with the temporary directory.
  std::string ExpandTilde(const std::string& text) const {
    return absl::StrReplaceAll(text, {{"~", directory_.path().string()}});
  }

  sampler::Reading ReadVariable(const std::string& specification) const {
    const auto variables =
        ValueOrThrow(sampler::ParseSpecification(ExpandTilde(specification)));
    return sampler::Probe(variables).Read().back();
  }
  StringList MakeCommand(const std::string& specification,
                         const std::string& script = "") const {
    StringList command = {GetProgramPath("traceq-sample"),
                          ExpandTilde(specification),
                          "--output",
                          directory_ / "log.csv",
                          "--period",
                          "2ms"};
    if (!script.empty())
      command.insert(command.end(), {"--", "bash", "-c", ExpandTilde(script)});
    return command;
  }

  TempDirectory directory_;
};

TEST_F(SamplerTest, ReadsTextByLineFieldAndSeparator) {
  WriteFile(directory_ / "rapl:0/a+b@c", "010\n  x   -7  0xFF 2.5\n1,,2;3\n");
  const std::vector<std::pair<std::string, uint64_t>> cases = {
      {"~/rapl:0/a+b@c+", 10},
      {"two words:~/rapl:0/a+b@c+R=1;C=1", -7},
      {"MB/s:UINT_HEX@~/rapl:0/a+b@c+;l=1c=2s= ", 255},
      {"double@~/rapl:0/a+b@c+r=1;c=3;p;", std::bit_cast<uint64_t>(2.5)},
      {"a:~/rapl:0/a+b@c+, b:uint@~/rapl:0/a+b@c+r=2;s=;;c=1", 3},
      {"~/rapl:0/a+b@c+r=2;s=,;a", 1}};
  for (const auto& [specification, expected_bits] : cases)
    EXPECT_EQ(ReadVariable(specification), sampler::Reading{expected_bits})
        << specification;
  for (const char* invalid_specification :
       {"~/rapl:0/a+b@c+r=1", "uint@~/rapl:0/a+b@c+r=1;c=1",
        "~/rapl:0/a+b@c+r=9", "~/rapl:0/a+b@c+c=1", "~/absent+"}) {
    EXPECT_NE(ReadVariable(invalid_specification).error_message, nullptr)
        << invalid_specification;
  }
}

TEST_F(SamplerTest, ReadsEachBinaryTypeAtAnyOffset) {
  const float float_value = 1.5;
  const double double_value = -0.25;
  WriteFile(directory_ / "b",
            std::string(4092, '\xFE') +
                std::string(reinterpret_cast<const char*>(&double_value), 8) +
                std::string(reinterpret_cast<const char*>(&float_value), 4));
  for (const int bit_width : {8, 16, 32, 64}) {
    const uint64_t pattern = 0xFEFE'FEFE'FEFE'FEFE >> (64 - bit_width);
    EXPECT_EQ(
        ReadVariable(absl::StrCat("uint", bit_width, "_bin@~/b+b=0")).bits,
        pattern);
    EXPECT_EQ(ReadVariable(absl::StrCat("int", bit_width, "_bin@~/b+b=3")).bits,
              pattern | ~(~uint64_t{0} >> (64 - bit_width)));
  }
  EXPECT_EQ(ReadVariable("x:int8_bin@~/b+,double_bin@~/b+b=4092").bits,
            std::bit_cast<uint64_t>(double_value));
  EXPECT_EQ(ReadVariable("float_bin@~/b+b=4100").bits,
            std::bit_cast<uint64_t>(1.5));
  EXPECT_NE(ReadVariable("double_bin@~/b+b=4100").error_message, nullptr);
  EXPECT_NE(ReadVariable("x:int8_bin@~/b+,int8_bin@~/b+b=9000").error_message,
            nullptr);
}

TEST_F(SamplerTest, RejectsInvalidSpecificationAndNamesVariable) {
  WriteFile(directory_ / "x", "text\n");
  for (const char* invalid_specification :
       {"bad:uint128@~/x+", "bad:~/x+q", "bad:~/x+r=two", "bad:int@+",
        "bad:~/x+b=4", "bad:~/x+,bad:~/x+", "bad:~/x+", "bad:~/absent+"}) {
    const ProcessResult result =
        RunProgram(MakeCommand(invalid_specification, "touch ~/ran"));
    EXPECT_EQ(result.exit_code, 2) << invalid_specification;
    EXPECT_THAT(result.stderr_text, HasSubstr("bad"));
  }
  EXPECT_THAT(ListFileNames(directory_.path()), ElementsAre("x"));
}

TEST_F(SamplerTest, RejectsExistingLogWithoutLeakingDescriptor) {
  const fs::path path = directory_ / "log.csv";
  WriteFile(path, "earlier run\n");
  EXPECT_TRUE(absl::IsAlreadyExists(sampler::OpenLog(path).status()));
  EXPECT_EQ(ReadFile(path), "earlier run\n");
  for (const auto& descriptor : fs::directory_iterator("/proc/self/fd")) {
    std::error_code ignored_error;
    EXPECT_FALSE(fs::equivalent(descriptor, path, ignored_error));
  }
}

TEST_F(SamplerTest, LogsChangesGapsAndFinalSampleAndPropagatesExitCode) {
  WriteFile(directory_ / "v", "10\n");
  // Each step waits until the log contains the previous step's row.
  const std::string script = R"sh(
      wait_for_rows() {
        until [ "$(grep -c '^[sg].*"plain"' ~/log.csv)" -ge "$1" ]; do
          sleep 0.02
        done
      }
      set_value() { echo "$1" >~/next; mv ~/next ~/v; }
      set_value 12; wait_for_rows 2
      rm ~/v; wait_for_rows 3
      set_value 7; wait_for_rows 4
      exit 42)sh";
  EXPECT_EQ(
      RunProgram(MakeCommand("plain:uint@~/v+,=less:uint@~/v+d;p", script))
          .exit_code,
      42);
  const Daemon daemon(directory_.path());
  EXPECT_THAT(daemon.QueryCsvRows({"series", "log.csv", "plain"}, {"value"}),
              ElementsAre("10", "12", "", "7", "7"));
  EXPECT_THAT(daemon.QueryCsvRows(
                  {"series", "log.csv", "=less", "--changes-only"}, {"value"}),
              ElementsAre("0", "2", "", "-3"));
  EXPECT_THAT(daemon.QueryCsvRows({"metrics", "log.csv"},
                                  {"name", "type", "mode", "samples"}),
              ElementsAre("plain,uint64,absolute_next,5",
                          "'=less,int64,absolute_point,5"));
  EXPECT_EQ(
      daemon.QueryCsvRows({"metrics", "log.csv"}, {"samples_taken"}).at(0),
      ParseCsv(ReadFile(directory_ / "log.csv")).back()[4]);
  EXPECT_EQ(daemon.RunCli({"info", "log.csv"}).exit_code, 0);
  EXPECT_THAT(RunProgram(MakeCommand("~/v+", "true")).stderr_text,
              HasSubstr("never overwritten"));
}

TEST_F(SamplerTest, ExitsOnSigtermAndLeavesReadableLogAfterSigkill) {
  WriteFile(directory_ / "v", "5\n");
  for (const int signal : {SIGTERM, SIGKILL}) {
    const std::string log_name = absl::StrCat(signal, ".csv");
    Process process(
        {"env", ExpandTilde("SCOREP_METRIC_FILEPARSER_PLUGIN=v:~/v+"),
         "SCOREP_METRIC_FILEPARSER_PLUGIN_PERIOD=5000",
         GetProgramPath("traceq-sample"), "--output", directory_ / log_name});
    ASSERT_TRUE(WaitUntil([&] {
      const std::string text = ReadFile(directory_ / log_name);
      return text.find("alive") != text.rfind("alive");
    }));
    EXPECT_EQ(process.Stop(signal).exit_code,
              signal == SIGTERM ? 0 : 128 + SIGKILL);
    const Daemon daemon(directory_.path());
    EXPECT_THAT(daemon.QueryCsvRows({"series", log_name, "v"}, {"value"}),
                ElementsAre("5", "5"));
    const ProcessResult info_result = daemon.RunCli({"info", log_name});
    EXPECT_EQ(info_result.exit_code, signal == SIGTERM ? 0 : 3);
    EXPECT_THAT(info_result.stdout_text,
                AllOf(HasSubstr("period_ns"), HasSubstr("5000000")));
  }
}

}  // namespace
}  // namespace traceq::testing
