"""`traceq export`, which writes the Trace Event JSON format that Perfetto reads."""

import json
import signal
import subprocess
from collections import Counter, defaultdict
from decimal import Decimal

import pytest
from support import run_command, wait_until


def export_trace(daemon, trace, *flags):
    result = daemon.run_traceq("export", trace, "--output", "-", *flags, expected_status=None)
    assert result.returncode in (0, 3), result.stderr
    assert result.stdout.isascii()
    assert "\033" not in result.stdout
    return json.loads(result.stdout, parse_float=Decimal)


def filter_by_phase(exported, phases):
    """Returns the events whose phase ("ph") is one of the characters in `phases`."""
    return [event for event in exported["traceEvents"] if event["ph"] in phases]


def convert_to_ticks(microseconds, ticks_per_second):
    return round(Decimal(microseconds) * ticks_per_second / 10**6)


def replay_slices(exported):
    """Replays begin and end events as a viewer does.

    Returns the visit counts, inclusive ticks and exclusive ticks by region name, without zeros.
    """
    ticks_per_second = int(exported["otherData"]["ticks_per_second"])
    stacks, last_times = defaultdict(list), {}
    visits, inclusive, exclusive = Counter(), Counter(), Counter()
    for event in filter_by_phase(exported, "BE"):
        stack = stacks[event["tid"]]
        now = convert_to_ticks(event["ts"], ticks_per_second)
        elapsed_ticks = now - last_times.get(event["tid"], now)
        last_times[event["tid"]] = now
        assert elapsed_ticks >= 0
        exclusive.update(dict.fromkeys(stack[-1:], elapsed_ticks))
        inclusive.update(dict.fromkeys(stack, elapsed_ticks))
        if event["ph"] == "B":
            stack.append(event["name"])
            visits[event["name"]] += "args" not in event
        else:
            assert stack.pop() == event["name"]
    assert not any(stacks.values())
    return +visits, +inclusive, +exclusive


@pytest.mark.parametrize(
    "served_trace",
    [
        "sample:melt",
        "generated:special_characters",
        "generated:ring/clog2",
        "real:otf/vt-jacobi-mpi-cuda",
        "real:otf2/casita-cuda-simple",
        "real:otf2/pipit-pingpong-papi",
        *(f"generated:random{seed}" for seed in range(4)),
    ],
    indirect=True,
)
@pytest.mark.parametrize(
    "window", [[], ["--from", "31%", "--to", "92.5%"], ["--from", "50%", "--locations", "rank:1"]]
)
def test_slices_are_balanced_and_match_profile(served_trace, window):
    daemon, trace = served_trace
    profile = daemon.query_rows("profile", trace, *window)
    assert profile or window
    expected = tuple(
        +Counter({row["region"]: int(row[key]) for row in profile})
        for key in ("visits", "inclusive_ticks", "exclusive_ticks")
    )
    assert replay_slices(export_trace(daemon, trace, *window)) == expected


def test_processes_and_threads_are_named(real_trace_daemon):
    exported = export_trace(real_trace_daemon, "otf2/casita-cuda-simple")
    names = {
        (event["pid"], event["tid"]): event["args"]["name"]
        for event in filter_by_phase(exported, "M")
    }
    used_names = {
        (names[event["pid"], 0], names[event["pid"], event["tid"]])
        for event in filter_by_phase(exported, "B")
    }
    assert used_names == {
        (f"MPI Rank {rank}", thread)
        for rank in (0, 1)
        for thread in ("Master thread", "OMP thread 1", "CUDA[0:7]")
    }


@pytest.mark.parametrize(
    "served_trace", ["generated:ring/otf", "real:otf2/pipit-pingpong"], indirect=True
)
def test_messages_are_exported_as_flows_or_instants(served_trace):
    daemon, trace = served_trace
    messages = daemon.query_rows("messages", trace)
    exported = export_trace(daemon, trace)
    origin_ticks = int(exported["otherData"]["origin_ticks"])
    ticks_per_second = int(exported["otherData"]["ticks_per_second"])
    flow_starts = {event["id"]: event for event in filter_by_phase(exported, "s")}
    flow_ends = {event["id"]: event for event in filter_by_phase(exported, "f")}
    assert len(flow_starts) == len(messages) > 0
    flows = []
    for flow_id, start in flow_starts.items():
        send_time = origin_ticks + convert_to_ticks(start["ts"], ticks_per_second)
        receive_time = origin_ticks + convert_to_ticks(flow_ends[flow_id]["ts"], ticks_per_second)
        flows.append((send_time, receive_time, start["args"]["bytes"]))
    expected_flows = [
        (int(message["send_time"]), int(message["receive_time"]), int(message["bytes"]))
        for message in messages
    ]
    assert sorted(flows) == sorted(expected_flows)

    single_rank_export = export_trace(daemon, trace, "--locations", "rank:0")
    assert filter_by_phase(single_rank_export, "sf") == []
    assert Counter(event["name"] for event in filter_by_phase(single_rank_export, "i")) == {
        "send": sum(message["sender"] == 0 for message in messages),
        "receive": sum(message["receiver"] == 0 for message in messages),
    }
    assert filter_by_phase(export_trace(daemon, trace, "--no-messages"), "sfi") == []


def test_metrics_are_exported_as_counters_from_window_start(real_trace_daemon):
    trace, window = "otf2/pipit-pingpong-papi", ["--from", "50%", "--locations", "0"]
    exported = export_trace(real_trace_daemon, trace, *window)
    counters = [
        event for event in filter_by_phase(exported, "C") if event["name"] == "PAPI_TOT_CYC [#]"
    ]
    samples = real_trace_daemon.query_rows("series", trace, "PAPI_TOT_CYC", "--edges", *window)
    assert [event["args"]["value"] for event in counters] == [
        int(sample["value"]) for sample in samples
    ]
    assert counters[0]["ts"] == filter_by_phase(exported, "B")[0]["ts"]


def test_special_characters_in_names_round_trip(daemon):
    exported = export_trace(daemon, "special_characters")
    names = {row["region"] for row in daemon.query_rows("profile", "special_characters")}
    assert {"=1+1", "<script>a&b</script>", "\033[31mred\033]0;x\007"} < names
    assert {event["name"] for event in filter_by_phase(exported, "B")} == names
    assert {event["args"]["name"] for event in filter_by_phase(exported, "M")} > names


def test_empty_window_exports_valid_json(daemon):
    assert (
        export_trace(daemon, "special_characters", "--from", "1s", "--to", "1s")["traceEvents"]
        == []
    )


def test_failed_export_leaves_no_partial_file(daemon, tmp_path):
    output_path = tmp_path / "out.json"
    output_path.write_text("earlier")
    command = daemon.build_command("export", "long", "--output", output_path)
    assert (
        "out.json" in run_command("prlimit", "--fsize=100000", *command, expected_status=1).stderr
    )
    for signal_number in (signal.SIGINT, signal.SIGTERM):
        with subprocess.Popen(command) as process:
            wait_until(lambda: len(list(tmp_path.iterdir())) == 2)
            process.send_signal(signal_number)
        assert process.returncode == -signal_number
    daemon.run_traceq("export", "absent", "--output", output_path, expected_status=1)
    assert list(tmp_path.iterdir()) == [output_path]
    assert output_path.read_text() == "earlier"


@pytest.mark.requires("time")
@pytest.mark.memory
def test_memory_is_independent_of_window_size(daemon):
    command = daemon.build_command("export", "long", "--output", "/dev/null")
    peak_rss_kib = int(run_command("time", "-f", "%M", *command).stderr)
    assert peak_rss_kib < 80_000  # The output is 290 MB of JSON.
