"""Load tests with many concurrent local clients."""

import contextlib
import os
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import Daemon, wait_until

import traceq

pytestmark = pytest.mark.filterwarnings("ignore::traceq.NoteWarning")

MEMORY_LIMIT_BYTES = 512 << 20
# Sanitizers multiply memory usage, so the limit is not checked under them.
SHOULD_CHECK_MEMORY = "SANITIZED" not in os.environ


def start_limited_daemon(root):
    return Daemon(root, "--memory", str(MEMORY_LIMIT_BYTES), "--metrics", "127.0.0.1:0")


def check_peak_memory(daemon):
    """Fails if `daemon` has exceeded MEMORY_LIMIT_BYTES, or has exited."""
    peak_rss_bytes = daemon.get_peak_rss_bytes()
    if SHOULD_CHECK_MEMORY:
        assert peak_rss_bytes < MEMORY_LIMIT_BYTES


@pytest.fixture
def limited_daemon(generated_trace_directory):
    """A daemon with `--memory MEMORY_LIMIT_BYTES`. Teardown checks its peak RSS against that."""
    with start_limited_daemon(generated_trace_directory) as daemon:
        daemon.run_traceq("index", "long")
        yield daemon
        check_peak_memory(daemon)


def test_stalled_readers_do_not_block_others_or_lose_records(generated_trace_directory):
    with start_limited_daemon(generated_trace_directory) as daemon:
        daemon.run_traceq("index", "long")
        clients = [traceq.connect(daemon.address, retry_seconds=0) for _ in range(50)]
        streams = [
            client["long"].batches(1).events(unsorted=index % 2)
            for index, client in enumerate(clients)
        ]
        first_frames = [next(stream) for stream in streams]
        assert daemon.fetch_metrics()["traceq_calls_displaced_total"] > 0

        trace = traceq.connect(daemon.address)["long"]
        assert len(trace.profile(start="10%")) == 5
        expected_times = trace.events().time
        for index in (0, 1, 2):
            batch_times = [first_frames[index].time, *(frame.time for frame in streams[index])]
            assert sum(map(len, batch_times)) == len(expected_times)
            assert sum(int(times.sum()) for times in batch_times) == int(expected_times.sum())

        check_peak_memory(daemon)
        assert daemon.fetch_metrics()["traceq_calls"] > 40
        # gRPC's default shutdown would wait 10 s or more for the stalled calls.
        daemon.process.terminate()
        assert daemon.process.wait(8) == 0


def test_200_concurrent_clients_get_correct_results(limited_daemon):
    queries = [
        lambda trace: int(trace.events(start="50%", end="58%").time.sum()),
        lambda trace: trace.profile(start="20%", by="rank").to_csv(),
        lambda trace: int(trace.timeline(500).busy_ticks.sum()),
        lambda trace: trace.find("f1", end="10%").to_csv(),
        lambda trace: len(trace.slices(end="3%")),
    ]

    def run_query(index):
        with traceq.connect(limited_daemon.address) as client:
            return queries[index % len(queries)](client["long"])

    expected_results = [run_query(index) for index in range(len(queries))]
    with ThreadPoolExecutor(200) as pool:
        assert list(pool.map(run_query, range(200))) == expected_results * 40
    wait_until(lambda: limited_daemon.fetch_metrics()["traceq_memory_reserved_bytes"] == 0)


def test_calls_over_limit_are_rejected_until_others_finish(generated_trace_directory):
    with Daemon(
        generated_trace_directory, "--memory", "64MiB", "--metrics", "127.0.0.1:0"
    ) as daemon:
        with contextlib.ExitStack() as stack:
            for _ in range(32):
                reader = subprocess.Popen(
                    daemon.build_command("events", "long"), stdout=subprocess.PIPE
                )
                stack.enter_context(reader)
                stack.callback(reader.kill)
            wait_until(lambda: daemon.fetch_metrics()["traceq_calls"] == 32)
            assert "limit of 32 calls" in daemon.run_traceq("ls", expected_status=1).stderr
        wait_until(lambda: daemon.fetch_metrics()["traceq_calls"] == 0)
        daemon.run_traceq("ls")


def test_abandoned_calls_do_not_leak_file_descriptors(limited_daemon):
    def abandon_calls_and_count_fds(call_count):
        for _ in range(call_count):
            with traceq.connect(limited_daemon.address) as client:
                next(client["long"].batches(1).events())
        wait_until(lambda: limited_daemon.fetch_metrics()["traceq_calls"] == 0)
        time.sleep(0.1)
        return limited_daemon.fetch_metrics()["process_open_fds"]

    initial_fd_count = abandon_calls_and_count_fds(3)
    assert abandon_calls_and_count_fds(60) <= initial_fd_count + 2
