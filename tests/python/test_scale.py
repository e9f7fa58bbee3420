"""Shards, replicas and large file systems."""

import os
import re
import shutil
import signal
import socket
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from support import Daemon, collect_query_results, find_free_port, run_command, wait_until

import traceq


def run_indexer(archive, directory, *flags, expected_status=None):
    """Runs `traceqd index`. By default, accepts exit status 0 or 3 (lost data)."""
    result = run_command(
        "traceqd",
        "index",
        archive,
        "--index-dir",
        directory,
        *flags,
        expected_status=expected_status,
    )
    assert expected_status is not None or result.returncode in (0, 3), result.stderr
    return result


def get_shard_versions(directory):
    """Maps the name of each shard file to its inode and modification time."""
    return {
        path.name: (path.stat().st_ino, path.stat().st_mtime_ns)
        for path in directory.glob("*-of-*")
    }


@pytest.mark.parametrize(
    ("served_trace", "shard_count"),
    [
        ("generated:random3", 3),
        ("generated:many", 7),
        ("generated:ring/otf", 2),
        ("generated:ring/clog2", 2),
        ("generated:special_characters", 20),
        ("sample:melt", 1),
        ("real:otf2/casita-cuda-simple", 4),
        ("real:otf2/pipit-pingpong-papi", 2),
        ("real:otf/vt-jacobi-mpi-cuda", 3),
    ],
    indirect=["served_trace"],
)
def test_sharded_index_matches_unsharded_index(served_trace, shard_count, tmp_path):
    unsharded, trace = served_trace
    for index in range(shard_count):
        run_indexer(unsharded.root / trace, tmp_path, "--shard", f"{index + 1}/{shard_count}")
    shard_versions = get_shard_versions(tmp_path)
    run_indexer(unsharded.root / trace, tmp_path, "--publish", shard_count)
    with Daemon(unsharded.root, index_directory=tmp_path) as sharded:
        assert collect_query_results(sharded, trace) == collect_query_results(unsharded, trace)
        assert sharded.get_log_events("indexed") == []
    assert get_shard_versions(tmp_path) == shard_versions
    assert len(shard_versions) == shard_count


def test_sharding_tolerates_failed_and_repeated_tasks(daemon, generated_trace_directory, tmp_path):
    archive = generated_trace_directory / "long"
    profile_arguments = ["profile", "long", "--from", "13%", "--by", "rank"]
    run_command(
        "prlimit",
        "--fsize=100000",
        "traceqd",
        "index",
        archive,
        "--index-dir",
        tmp_path,
        "--shard",
        "1/3",
        expected_status=1,
    )
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda _: run_indexer(archive, tmp_path, "--shard", "0/3"), range(3)))
    result = run_indexer(archive, tmp_path, "--publish", 3, expected_status=1)
    assert "missing 2 of 3 shards: 1,2; index each with --shard I/3" in result.stderr
    for index in (1, 2):
        run_indexer(archive, tmp_path, "--shard", f"{index}/3")
    os.truncate(next(tmp_path.glob("*.2-of-3")), 1000)
    assert "shards: 2;" in run_indexer(archive, tmp_path, "--publish", 3, expected_status=1).stderr
    for flags in (["--shard", "2/3"], ["--publish", 3], ["--shard", "1/3"], ["--publish", 3]):
        run_indexer(archive, tmp_path, *flags)
    [published_path] = tmp_path.glob("*.tqi")
    assert len(list(tmp_path.iterdir())) == 4
    assert (
        published_path.stat().st_size
        < sum(path.stat().st_size for path in tmp_path.iterdir()) / 100
    )

    with Daemon(generated_trace_directory, index_directory=tmp_path) as sharded:
        for query in (profile_arguments, ["timeline", "long", "--bins", "999"]):
            expected_rows = daemon.query_rows(*query)
            assert expected_rows
            assert sharded.query_rows(*query) == expected_rows
        assert sharded.get_log_events("indexed") == []
        sharded.stop()
        next(tmp_path.glob("*.1-of-3")).unlink()
        sharded.start()
        assert sharded.query_rows(*profile_arguments) == daemon.query_rows(*profile_arguments)
        assert list(tmp_path.iterdir()) == [published_path]


def test_stale_shards_are_not_published(generated_trace_directory, tmp_path):
    shutil.copytree(generated_trace_directory / "random0", tmp_path / "t")
    run_indexer(tmp_path / "t", tmp_path / "index", "--shard", "0/2")
    os.utime(tmp_path / "t/traces.def", (1, 1))
    run_indexer(tmp_path / "t", tmp_path / "index", "--shard", "1/2")
    result = run_indexer(tmp_path / "t", tmp_path / "index", "--publish", 2, expected_status=1)
    assert "shards: 0;" in result.stderr
    for invalid_shard in ("3/2", "1", "0/0", "1/1001"):
        run_indexer(tmp_path / "t", tmp_path / "index", "--shard", invalid_shard, expected_status=2)


@pytest.mark.parametrize("client", ["traceq", "python"])
def test_replica_failover_loses_no_events(daemon, generated_trace_directory, tmp_path, client):
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        pytest.skip("IPv6 loopback is unavailable")
    token = run_command("traceqd", "token", "alice", "--tokens", tmp_path / "tokens").stdout
    (tmp_path / "access").write_text("alice: .")
    port = find_free_port()
    flags = ["--tokens", tmp_path / "tokens", "--access", tmp_path / "access"]
    # localhost resolves to both replicas, like the name of a headless Kubernetes Service.
    with (
        Daemon(generated_trace_directory, "--listen", f"127.0.0.1:{port}", *flags) as first,
        Daemon(
            generated_trace_directory,
            "--listen",
            f"[::1]:{port}",
            *flags,
            index_directory=first.index_directory,
        ) as second,
    ):

        def kill_active_replica():
            active_replica = first if first.get_log_events("read") else second
            active_replica.stop(signal.SIGKILL)

        if client == "python":
            batches = traceq.connect(f"localhost:{port}", token=token)["long"].batches(1).events()
            times = list(next(batches).time)
            kill_active_replica()
            for frame in batches:
                times += frame.time.tolist()
            assert times == traceq.connect(daemon.address)["long"].events().time.tolist()
        else:
            arguments = ["events", "long", "--format", "csv"]
            with subprocess.Popen(
                ["traceq", *arguments, "--server", f"localhost:{port}"],
                stdout=subprocess.PIPE,
                env={**os.environ, "TRACEQ_TOKEN": token},
            ) as process:
                output = process.stdout.read(1000)
                kill_active_replica()
                output += process.stdout.read()
            assert process.returncode == 0
            # Compared outside the assert statement, so that pytest does not diff the large outputs.
            is_complete = output == daemon.run_traceq(*arguments).stdout.encode()
            assert is_complete
        assert first.get_log_events("read")
        assert second.get_log_events("read")
        assert len(first.get_log_events("indexed") + second.get_log_events("indexed")) == 1


class SyscallTracer:
    """Records a daemon's file system calls with strace, from construction until stop()."""

    def __init__(self, daemon):
        self._log_path = daemon.directory / "strace"
        self._process = subprocess.Popen(
            [
                "strace",
                "-f",
                "-y",
                "-e",
                "trace=%file,getdents64",
                "-o",
                self._log_path,
                "-p",
                str(daemon.process.pid),
            ],
            stderr=subprocess.PIPE,
        )
        if b"attached" not in self._process.stderr.readline():
            pytest.skip("ptrace is not permitted")

    def stop(self):
        """Returns a (thread id, system call name, arguments) tuple for each call."""
        self._process.terminate()
        self._process.communicate()
        return re.findall(r"^(\d+) +(\w+)\((.*)", self._log_path.read_text(), re.M)


@pytest.mark.requires("strace")
def test_warm_query_does_not_access_archive_files(generated_trace_directory):
    with Daemon(generated_trace_directory) as daemon:
        trace = traceq.connect(daemon.address)["many"]
        trace.info()
        tracer = SyscallTracer(daemon)
        for _ in range(30):
            trace.events(start="50%")
            time.sleep(0.1)
        calls = [call for call in tracer.stop() if "/many" in call[2]]
        tasks = Path(f"/proc/{daemon.process.pid}/task").iterdir()
        [watcher_thread_id] = [
            task.name for task in tasks if (task / "comm").read_text() == "watcher\n"
        ]
    assert {thread_id for thread_id, _, _ in calls} == {watcher_thread_id}
    assert not any(name == "openat" and ".evt" in arguments for _, name, arguments in calls)


@pytest.mark.requires("strace")
def test_listing_caches_directory_and_opens_only_files_on_page(generated_trace_directory, tmp_path):
    shutil.copytree(generated_trace_directory / "many", tmp_path / "a")
    (tmp_path / "logs").mkdir()
    for index in range(5000):
        (tmp_path / f"logs/{index:04}.csv").write_text("time,power\n0,1\n")
    with Daemon(tmp_path) as daemon:
        client = traceq.connect(daemon.address)
        tracer = SyscallTracer(daemon)
        request = traceq._api.get_message_class("ListTracesRequest")(page_size=10)
        [page] = client._connection.stream_responses("ListTraces", request)
        calls = tracer.stop()
        assert len(page.traces) == 10
        assert sum(name == "openat" and ".csv" in arguments for _, name, arguments in calls) == 9
        assert not any("/a/traces>" in arguments for _, _, arguments in calls)

        tracer = SyscallTracer(daemon)
        assert len(client.traces()) == 5001
        assert not any(
            name == "getdents64" and "/logs>" in arguments for _, name, arguments in tracer.stop()
        )
        (tmp_path / "logs/0000.csv").rename(tmp_path / "logs/new.csv")
        wait_until(lambda: client.traces().trace.iloc[-1] == "logs/new.csv")
