// The commands that print the records stored in an archive: `defs`, `events`,
// `markers`, `snapshots` and `statistics`.

#include "client/cli/core/command.h"

namespace traceq::cli {
namespace {

Command MakeDefinitionsCommand() {
  RecordCommand<v1::ReadDefinitionsRequest> command(
      "defs", "Print definitions: regions, locations, communicators and others",
      "traceq defs melt --kinds region --name 'MPI_*'",
      {{"id", "name"}, {"part"}});
  auto& request = command.request();
  command.Add(MakeListFlag("--kinds",
                           "Only these kinds, such as region, location or comm",
                           request.mutable_kinds()));
  command.Add(
      MakeTextFlag("--name", "PATTERN",
                   "Only definitions that match this name or shell pattern",
                   request.mutable_name()));
  command.Add(MakeSwitch(
      "--local",
      "Each location's local definitions: id mappings and clock offsets",
      [&request] { request.set_local(true); }));
  return command.Finish();
}

Command MakeStreamCommand(std::string name, std::string summary,
                          std::string example, v1::RecordStream stream) {
  RecordCommand<v1::ReadEventsRequest> command(
      std::move(name), std::move(summary), std::move(example), {{"region"}});
  auto& request = command.request();
  request.set_stream(stream);
  command.AddSelection();
  command.Add(MakeListFlag(
      "--kinds", "Only these kinds, such as enter, leave, send or 'rma_*'",
      request.mutable_kinds()));
  command.Add(MakeListFlag(
      "--regions",
      "Only records of regions with these names, or shell patterns",
      request.mutable_regions()));
  command.Add(MakeSwitch("--unsorted",
                         "One location at a time, instead of in time order",
                         [&request] { request.set_unsorted(true); }));
  if (stream == v1::RECORD_STREAM_EVENTS) {
    command.Add(MakeSwitch(
        "--open-frames",
        "Start with the frames that are open at the start of the window",
        [&request] { request.set_open_frames(true); }));
  }
  return command.Finish();
}

}  // namespace

std::vector<Command> MakeRecordCommands() {
  return {
      MakeDefinitionsCommand(),
      MakeStreamCommand("events", "Print the events in a window",
                        "traceq events melt --from 50% --limit 20 --kinds send",
                        v1::RECORD_STREAM_EVENTS),
      MakeStreamCommand("markers",
                        "Print the markers that tools or users added",
                        "traceq markers melt", v1::RECORD_STREAM_MARKERS),
      MakeStreamCommand("snapshots", "Print the archive's snapshots",
                        "traceq snapshots melt --locations 0",
                        v1::RECORD_STREAM_SNAPSHOTS),
      MakeStreamCommand("statistics", "Print the archive's statistics records",
                        "traceq statistics wrf --from 90%",
                        v1::RECORD_STREAM_STATISTICS),
  };
}

}  // namespace traceq::cli
