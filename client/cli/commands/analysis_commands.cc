// The commands `profile`, `timeline`, `stack`, `matrix`, `messages`, `waits`,
// `find` and `compare`.

#include <algorithm>
#include <format>
#include <span>

#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "client/cli/charts/chart_command.h"
#include "client/cli/core/command.h"

namespace traceq::cli {
namespace {

// A value of --by. Choices with the same `exclusion_group` are mutually
// exclusive.
struct Choice {
  std::string name;
  int exclusion_group;
  std::function<void()> apply;
};

std::vector<std::string> ListChoiceNames(std::span<const Choice> choices) {
  std::vector<std::string> names;
  for (const Choice& choice : choices) names.push_back(choice.name);
  return names;
}

// Applies the choices that the comma-separated `value` names.
absl::Status ApplyChoices(std::span<const Choice> choices,
                          const std::string& value) {
  std::vector<const Choice*> applied_choices;
  const std::vector<std::string> names = absl::StrSplit(value, ',');
  for (const std::string& name : names) {
    const auto choice = std::ranges::find(choices, name, &Choice::name);
    if (choice == choices.end()) {
      return absl::InvalidArgumentError(
          std::format("must be one of {}, got \"{}\"",
                      absl::StrJoin(ListChoiceNames(choices), ", "), name));
    }
    for (const Choice* applied_choice : applied_choices) {
      if (applied_choice->exclusion_group != choice->exclusion_group) continue;
      return absl::InvalidArgumentError(std::format(
          "{} and {} are mutually exclusive", applied_choice->name, name));
    }
    applied_choices.push_back(&*choice);
    choice->apply();
  }
  return absl::OkStatus();
}

Flag MakeByFlag(std::string help, const std::vector<Choice>& choices) {
  return {.name = "--by",
          .value_name = "KEY",
          .help = std::move(help),
          .set_value =
              [choices](const std::string& value) {
                return ApplyChoices(choices, value);
              },
          .choices = ListChoiceNames(choices),
          .fields = {"grouping", "key", "view"}};
}

template <typename Request>
std::vector<Choice> MakeGroupingChoices(Request& request) {
  const auto make_choice = [&request](std::string name, v1::Grouping grouping) {
    return Choice{std::move(name), 0,
                  [&request, grouping] { request.set_grouping(grouping); }};
  };
  return {make_choice("location", v1::GROUPING_LOCATION),
          make_choice("rank", v1::GROUPING_RANK),
          make_choice("node", v1::GROUPING_NODE),
          make_choice("all", v1::GROUPING_ALL)};
}

Command MakeProfileCommand() {
  RecordCommand<v1::ReadProfileRequest> command(
      "profile", "Visit counts, and inclusive and exclusive time, by region",
      "traceq profile melt --by region,rank --top 3",
      {{}, {"mean_ticks", "worst_location", "depth"}, true});
  auto& request = command.request();
  command.AddSelection();
  std::vector<Choice> choices = MakeGroupingChoices(request);
  for (const auto& [name, key] :
       {std::pair("region", v1::PROFILE_KEY_UNSPECIFIED),
        std::pair("path", v1::PROFILE_KEY_PATH),
        std::pair("paradigm", v1::PROFILE_KEY_PARADIGM),
        std::pair("context", v1::PROFILE_KEY_CONTEXT)}) {
    choices.push_back({name, 1, [&request, key] { request.set_key(key); }});
  }
  command.Add(MakeByFlag(
      "region (default), path, paradigm or context (of samples); and, "
      "after a comma or alone, location, rank or node",
      choices));
  command.Add(MakeSwitch(
      "--inclusive",
      "Sort by inclusive time, and show its statistics across locations",
      [&request] { request.set_inclusive(true); }));
  command.Add(
      MakeCountFlag("--top", "Only the top N rows, and one for the remainder",
                    [&request](uint64_t count) { request.set_top(count); }));
  AddChartFlags(command);
  return command.Finish();
}

Command MakeTimelineCommand() {
  RecordCommand<v1::ReadTimelineRequest> command(
      "timeline",
      "The dominant region and the time by paradigm, for each location and bin",
      "traceq timeline melt --bins 10 --by all", {{}, {"node", "paradigms"}});
  auto& request = command.request();
  command.run = [&request, print = command.run](Session& session) {
    if (request.bins() == 0) request.set_bins(20);
    return print(session);
  };
  command.AddSelection();
  command.Add(MakeCountFlag(
      "--bins",
      "The number of bins (default: as many as fit a chart, or 20 for rows)",
      [&request](uint64_t count) { request.set_bins(count); }, UINT32_MAX));
  command.Add(MakeByFlag("location (default), rank, node or all",
                         MakeGroupingChoices(request)));
  command.Add(WithFields(
      {"equal_bins"},
      MakeSwitch(
          "--equal",
          "Use exactly equal bins, even where aligned edges are much faster",
          [&request] { request.set_equal_bins(true); })));
  AddChartFlags(command);
  return command.Finish();
}

Command MakeStackCommand() {
  RecordCommand<v1::ReadStacksRequest> command(
      "stack", "The call stacks at one time, with identical stacks grouped",
      "traceq stack melt --at 50%", {{}, {"locations", "depth"}});
  command.Add(MakeTextFlag(
      "--at", "T", "The time (default: --from, or else the end of the window)",
      command.request().mutable_at()));
  command.AddSelection();
  return command.Finish();
}

Command MakeMatrixCommand() {
  RecordCommand<v1::ReadMatrixRequest> command(
      "matrix", "Messages and bytes between world ranks",
      "traceq matrix melt --by size");
  auto& request = command.request();
  command.AddSelection();
  const auto make_choice = [&request](std::string name, v1::MatrixView view) {
    return Choice{std::move(name), 0,
                  [&request, view] { request.set_view(view); }};
  };
  command.Add(
      MakeByFlag("rank (default), node, size for a histogram of message sizes, "
                 "or collective for collective operations",
                 {make_choice("rank", v1::MATRIX_VIEW_UNSPECIFIED),
                  make_choice("node", v1::MATRIX_VIEW_NODES),
                  make_choice("size", v1::MATRIX_VIEW_SIZES),
                  make_choice("collective", v1::MATRIX_VIEW_COLLECTIVES)}));
  AddChartFlags(command);
  return command.Finish();
}

Command MakeMessagesCommand() {
  RecordCommand<v1::MatchMessagesRequest> command(
      "messages", "Sends matched with their receives",
      "traceq messages run --unmatched",
      {{}, {"send_location", "receive_location"}});
  auto& request = command.request();
  command.AddSelection();
  command.Add(
      WithFields({"only_unmatched"},
                 MakeSwitch("--unmatched", "Only unmatched sends and receives",
                            [&request] { request.set_only_unmatched(true); })));
  return command.Finish();
}

Command MakeWaitsCommand() {
  RecordCommand<v1::ReadWaitsRequest> command(
      "waits", "Wait time by rank and cause: late senders and collectives",
      "traceq waits run --limit 10");
  command.AddSelection();
  return command.Finish();
}

Command MakeFindCommand() {
  RecordCommand<v1::FindVisitsRequest> command(
      "find",
      "The longest, the n-th or the next visit of a region, or a histogram",
      "traceq find melt MPI_Allreduce --longest 3", {{}, {"end"}});
  auto& request = command.request();
  command.Add(WithFields(
      {"regions"},
      MakeTextFlag("REGION", "REGION", "A region name, or a shell pattern",
                   request.add_regions())));
  command.AddSelection();
  command.Add(MakeCountFlag(
      "--longest", "The N longest visits (default 10)",
      [&request](uint64_t count) { request.set_longest(count); }));
  command.Add(
      MakeCountFlag("--nth", "The N-th visit in the window, from 1",
                    [&request](uint64_t count) { request.set_nth(count); }));
  command.Add(MakeSwitch("--next", "The first visit at or after --from",
                         [&request] { request.set_nth(1); }));
  command.Add(MakeSwitch("--histogram", "The number of visits by duration",
                         [&request] { request.set_histogram(true); }));
  return command.Finish();
}

Command MakeCompareCommand() {
  RecordCommand<v1::CompareProfilesRequest> command(
      "compare", "Two traces' profiles side by side, with difference and ratio",
      "traceq compare before after", {{}, {"ticks", "other_ticks"}, true});
  auto& request = command.request();
  command.Add(WithFields({"other_trace"},
                         MakeTextFlag("OTHER", "OTHER", "The second trace",
                                      request.mutable_other_trace())));
  command.AddSelection();
  command.Add(MakeSwitch("--inclusive", "Compare inclusive time, not exclusive",
                         [&request] { request.set_inclusive(true); }));
  return command.Finish();
}

}  // namespace

std::vector<Command> MakeAnalysisCommands() {
  return {MakeProfileCommand(), MakeTimelineCommand(), MakeStackCommand(),
          MakeMatrixCommand(),  MakeMessagesCommand(), MakeWaitsCommand(),
          MakeFindCommand(),    MakeCompareCommand()};
}

}  // namespace traceq::cli
