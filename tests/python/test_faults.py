"""Each injected fault must give a correct result or a clear error, and leak no files."""

import contextlib
import os
import random
import shutil
import signal
import struct
import subprocess
import time
import zlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from support import Daemon, collect_query_results, run_command, wait_until

import traceq

PROFILE_ARGUMENTS = ["profile", "long", "--from", "13%", "--format", "csv"]


@pytest.fixture(scope="module")
def expected_output(daemon):
    return daemon.run_traceq(*PROFILE_ARGUMENTS).stdout


def list_temporary_files(daemon):
    """Returns the names in the index directory, except those of finished indexes (.tqi)."""
    return [path.name for path in daemon.index_directory.glob("*") if path.suffix != ".tqi"]


class ImporterProcess:
    """The next importer of `daemon`, which starts out suspended."""

    def __init__(self, daemon):
        self._index_directory = daemon.index_directory
        self._pid = daemon.suspend_next_importer()
        self._pidfd = os.pidfd_open(self._pid)

    def close(self):
        os.close(self._pidfd)

    def send_signal(self, signal_number):
        with contextlib.suppress(ProcessLookupError):
            signal.pidfd_send_signal(self._pidfd, signal_number)

    def _read_state(self):
        """Returns the state letter of proc_pid_stat(5), which is "Z" once the process has exited."""
        try:
            return Path(f"/proc/{self._pid}/stat").read_text().rpartition(")")[2].split()[0]
        except (FileNotFoundError, ProcessLookupError):
            return "Z"

    def run_until_written(self, byte_count):
        """Runs the importer in short steps until it has written `byte_count` bytes.

        Returns whether it is then suspended with its index unpublished.
        """
        while True:
            wait_until(lambda: self._read_state() in "TZ")
            paths = list(self._index_directory.glob("*"))
            if self._read_state() == "Z" or any(path.suffix == ".tqi" for path in paths):
                return False
            if sum(path.stat().st_size for path in paths) >= byte_count:
                return True
            self.send_signal(signal.SIGCONT)
            time.sleep(0.002)
            self.send_signal(signal.SIGSTOP)


def kill_during_query(daemon, kill_target, written_bytes):
    """Sends SIGKILL to `kill_target` when a query's importer has written `written_bytes` bytes.

    Returns the query's result, and whether the signal arrived during indexing.
    """
    daemon.stop()
    shutil.rmtree(daemon.index_directory)
    daemon.start()
    with ThreadPoolExecutor() as pool:
        future = pool.submit(daemon.run_traceq, *PROFILE_ARGUMENTS, expected_status=None)
        with contextlib.closing(ImporterProcess(daemon)) as importer:
            try:
                was_indexing = importer.run_until_written(written_bytes)
                if kill_target != "daemon":
                    importer.send_signal(signal.SIGKILL)
                if kill_target != "importer":
                    assert daemon.stop(signal.SIGKILL) == -signal.SIGKILL
            finally:
                importer.send_signal(signal.SIGCONT)
        if kill_target != "importer":
            daemon.start()
        return future.result(), was_indexing


@pytest.mark.parametrize("kill_target", ["importer", "daemon", "both"])
def test_recovers_from_sigkill_during_indexing(
    generated_trace_directory, expected_output, kill_target
):
    with Daemon(generated_trace_directory) as daemon:
        index_bytes = int(daemon.query_rows("info", "long")[0]["index_bytes"])

        def kill_and_check_recovery(fraction):
            """Returns whether the signal arrived during indexing."""
            result, was_indexing = kill_during_query(daemon, kill_target, fraction * index_bytes)
            if was_indexing and kill_target == "importer":
                assert "signal 9" in daemon.get_log_events("indexing failed")[0]["cause"]
            if result.stdout != expected_output:
                assert result.returncode == 1
                assert result.stdout == ""
                assert "signal 9" in result.stderr
            assert daemon.run_traceq(*PROFILE_ARGUMENTS).stdout == expected_output
            wait_until(lambda: list_temporary_files(daemon) == [])
            return was_indexing

        for fraction in (0, 0.2, 0.4, 0.6, 0.8):
            # On a busy machine, the importer can finish within one step.
            assert any(kill_and_check_recovery(fraction) for _ in range(5)), fraction
        # This signal arrives just before or just after the index is published.
        kill_and_check_recovery(1)


def create_mount_wrapper(arguments):
    """Returns a command prefix that runs `mount` with `arguments` in a new mount namespace."""
    wrapper = [
        "unshare",
        "--map-root-user",
        "--mount",
        "sh",
        "-c",
        f'mount {arguments} && exec "$@"',
        "sh",
    ]
    if run_command(*wrapper, "true", expected_status=None).returncode != 0:
        pytest.skip("mounting in a user namespace is not permitted")
    return wrapper


def test_full_disk_reports_error_and_leaves_no_files(generated_trace_directory, tmp_path):
    wrapper = create_mount_wrapper(f"-t tmpfs -o size=1m none {tmp_path}")
    with Daemon(generated_trace_directory, index_directory=tmp_path, wrapper=wrapper) as daemon:
        message = daemon.run_traceq(*PROFILE_ARGUMENTS, expected_status=1).stderr
        assert all(part in message for part in ("long/traces.otf2", "No space left", "--index-dir"))
        assert os.listdir(f"/proc/{daemon.process.pid}/root{daemon.index_directory}") == []
        assert daemon.query_rows("info", "ring/otf")[0]["complete"]


def test_read_only_index_directory_serves_existing_indexes(
    generated_trace_directory, expected_output, tmp_path
):
    run_command("traceqd", "index", generated_trace_directory / "long", "--index-dir", tmp_path)
    wrapper = create_mount_wrapper(f"--bind -o ro {tmp_path} {tmp_path}")
    with Daemon(generated_trace_directory, index_directory=tmp_path, wrapper=wrapper) as daemon:
        assert daemon.run_traceq(*PROFILE_ARGUMENTS).stdout == expected_output
        assert (
            "Read-only file system"
            in daemon.run_traceq("info", "special_characters", expected_status=1).stderr
        )


def test_bit_flip_in_index_does_not_change_results(generated_trace_directory):
    queries = [
        ["events", "random1"],
        ["profile", "random1", "--from", "9%"],
        ["series", "random1", "*", "--bins", "5"],
    ]
    with Daemon(generated_trace_directory) as daemon:
        expected_outputs = [daemon.run_traceq(*query).stdout for query in queries]
        [index_path] = daemon.index_directory.iterdir()
        original_bytes = index_path.read_bytes()
        rng = random.Random(1)
        random_offsets = rng.sample(range(len(original_bytes)), 8)
        trailer_offsets = range(len(original_bytes) - 80, len(original_bytes), 8)
        for offset in [*random_offsets, *trailer_offsets]:
            corrupted_bytes = bytearray(original_bytes)
            corrupted_bytes[offset] ^= 1 << rng.randrange(8)
            daemon.stop()
            index_path.write_bytes(corrupted_bytes)
            daemon.start()
            assert [daemon.run_traceq(*query).stdout for query in queries] == expected_outputs


def test_recovers_from_truncated_or_deleted_index(generated_trace_directory, expected_output):
    with Daemon(generated_trace_directory) as daemon:
        daemon.run_traceq("index", "long")
        [index_path] = daemon.index_directory.iterdir()
        os.truncate(index_path, 1000)
        assert daemon.run_traceq(*PROFILE_ARGUMENTS).stdout == expected_output
        shutil.rmtree(daemon.index_directory)
        assert daemon.run_traceq(*PROFILE_ARGUMENTS).stdout == expected_output


def test_index_of_format_version_7_is_rebuilt(generated_trace_directory):
    # In every format version, a file ends with the version and a magic number.
    footer_tail = struct.Struct("<Q8s")
    with Daemon(generated_trace_directory) as daemon:
        expected_results = collect_query_results(daemon, "random1")
        daemon.stop()
        [index_path] = daemon.index_directory.iterdir()
        index_bytes = index_path.read_bytes()
        current_tail = index_bytes[-footer_tail.size :]
        current_version, magic = footer_tail.unpack(current_tail)
        assert magic == b"\x89traceq\n"
        assert current_version > 7
        index_path.write_bytes(index_bytes[: -footer_tail.size] + footer_tail.pack(7, magic))

        daemon.start()
        assert collect_query_results(daemon, "random1") == expected_results
        assert len(daemon.get_log_events("indexed")) == 1
        assert daemon.get_log_events("damaged index") == []
        assert list(daemon.index_directory.iterdir()) == [index_path]
        assert index_path.read_bytes().endswith(current_tail)


@pytest.mark.skipif(os.geteuid() != 0, reason="chown to another user requires root")
def test_index_owned_by_another_user_is_rebuilt(generated_trace_directory):
    with Daemon(generated_trace_directory) as daemon:
        daemon.run_traceq("index", "special_characters")
        daemon.stop()
        os.chown(next(daemon.index_directory.iterdir()), 12345, 12345)
        daemon.start()
        daemon.run_traceq("index", "special_characters")
        assert len(daemon.get_log_events("indexed")) == 1


def test_two_daemons_share_index_directory(generated_trace_directory, expected_output):
    with (
        Daemon(generated_trace_directory) as first,
        Daemon(generated_trace_directory, index_directory=first.index_directory) as second,
        ThreadPoolExecutor(8) as pool,
    ):
        outputs = pool.map(
            lambda daemon: daemon.run_traceq(*PROFILE_ARGUMENTS).stdout, [first, second] * 4
        )
        assert set(outputs) == {expected_output}
        assert len(list(first.index_directory.iterdir())) == 1


def test_stream_completes_after_archive_is_replaced(generated_trace_directory, tmp_path):
    shutil.copytree(generated_trace_directory / "long", tmp_path / "t")
    with Daemon(tmp_path) as daemon:
        trace = traceq.connect(daemon.address)["t"]
        batches = trace.batches(1).events()
        first_frame = next(batches)
        shutil.rmtree(tmp_path / "t")
        wait_until(
            lambda: "no such trace" in daemon.run_traceq("info", "t", expected_status=None).stderr
        )
        shutil.copytree(generated_trace_directory / "special_characters", tmp_path / "t")
        assert trace.info().events == 56
        assert len(first_frame) + sum(map(len, batches)) == 4_000_000
        with pytest.raises(traceq.TraceqError, match="has changed"):
            trace.events(cursor=first_frame.attrs["cursor"])


def test_growing_archive_is_reindexed_when_complete(generated_trace_directory, tmp_path):
    shutil.copytree(generated_trace_directory / "long", tmp_path / "t")
    event_bytes = (generated_trace_directory / "long/traces/3.evt").read_bytes()
    with (
        Daemon(tmp_path) as daemon,
        open(tmp_path / "t/traces/3.evt", "wb", buffering=0) as growing_file,
        ThreadPoolExecutor(1) as pool,
    ):
        trace = traceq.connect(daemon.address)["t"]
        growing_file.write(event_bytes[:300_000])
        partial_info = trace.info()
        assert not partial_info.complete
        assert 3_000_000 < partial_info.events < 3_100_000

        future = pool.submit(daemon.run_traceq, "info", "./t", expected_status=None)
        while not future.done():
            growing_file.write(event_bytes[growing_file.tell() : growing_file.tell() + 10])
            time.sleep(0.001)
        result = future.result()
        assert result.returncode == 3 or "changed during each" in result.stderr

        growing_file.write(event_bytes[growing_file.tell() :])
        wait_until(lambda: trace.info().complete)
        assert trace.info().events == 4_000_000
        assert list_temporary_files(daemon) == []


@pytest.mark.parametrize(
    "pattern",
    [
        "otf2/traces.otf2",
        "otf2/traces.def",
        "otf2/traces/1.evt",
        "otf/*.otf",
        "otf/*.1.events*",
        "clog2/*.clog2",
    ],
)
def test_fifo_in_archive_is_rejected(generated_trace_directory, tmp_path, pattern):
    shutil.copytree(generated_trace_directory / "ring", tmp_path / "ring")
    [fifo_path] = (tmp_path / "ring").glob(pattern)
    fifo_path.unlink()
    os.mkfifo(fifo_path)
    os.mkfifo(tmp_path / "ring/log.csv")
    with Daemon(tmp_path) as daemon:
        assert len(daemon.query_rows("ls")) == 3
        result = daemon.run_traceq("info", f"ring/{pattern.split('/')[0]}", expected_status=None)
        assert result.returncode in (1, 3)
        assert f"{fifo_path.name}: not a regular file" in result.stdout + result.stderr


def test_evicts_least_recently_used_idle_index(generated_trace_directory, tmp_path):
    for name in "abcde":
        shutil.copytree(generated_trace_directory / "long", tmp_path / name)
    with Daemon(tmp_path) as probe_daemon:
        index_bytes = int(probe_daemon.query_rows("info", "a")[0]["index_bytes"])

    with Daemon(tmp_path, "--index-size", str(int(3.5 * index_bytes))) as daemon:

        def index_and_list_indexed(*names):
            """Indexes `names` in order, and returns the initials of all indexed traces."""
            for name in names:
                daemon.run_traceq("index", name)
            return "".join(
                row["trace"][0] for row in daemon.query_rows("ls") if row["state"] == "indexed"
            )

        assert index_and_list_indexed("a", "b", "c", "a") == "abc"
        # Eviction must not delete a file that the daemon did not create.
        (daemon.index_directory / "thesis.tqi").write_text("user data")
        assert index_and_list_indexed("d") == "acd"
        with subprocess.Popen(
            daemon.build_command("events", "c"), stdout=subprocess.PIPE
        ) as stalled_reader:
            stalled_reader.stdout.read(1)
            assert index_and_list_indexed("a", "d", "e", "b") == "bce"
            stalled_reader.kill()
        assert (daemon.index_directory / "thesis.tqi").exists()


def write_otf_archive(directory, definitions=b"", events=b"", extension=""):
    directory.mkdir()
    (directory / "t.otf").write_text("1:1\n")
    (directory / "t.0.def").write_bytes(b'DTR3e8\nDP1NM"p"\nDF1G0NM"f"\n' + definitions)
    (directory / f"t.1.events{extension}").write_bytes(events)


@pytest.mark.memory
def test_oversized_input_is_rejected_within_memory_limit(generated_trace_directory, tmp_path):
    shutil.copytree(generated_trace_directory / "over_limit", tmp_path, dirs_exist_ok=True)
    write_otf_archive(
        tmp_path / "line", events=b"1\n*1\nE1\n" + b"#" * (40 << 20) + b"\n2\n*1\nL1\n"
    )
    write_otf_archive(
        tmp_path / "bomb",
        events=zlib.compress(b"1\n*1\n" + b"E1\nL1\n" * 50_000_000),
        extension=".z",
    )
    for name, count in (("definitions", 3_000_000), ("fewer", 200_000)):
        write_otf_archive(
            tmp_path / name, b"".join(b'DF%xG0NM"f%d"\n' % (n, n) for n in range(2, count))
        )
    (tmp_path / "row.csv").write_text('time,a\n0,1\n1,2\n2,3\n3,"' + "x" * (20 << 20))
    with Daemon(tmp_path, "--memory", "200MiB") as daemon:
        for trace, expected_status, expected_message in [
            ("deep", 1, "nests more than 2000000 frames"),
            ("misnested", 1, "beneath more than 100 open frames"),
            ("line", 3, "t.1.events at byte"),
            ("bomb", 3, "limit of 200 times"),
            ("definitions", 1, "more than 200 MiB of memory; raise traceqd's --memory"),
            ("fewer", 1, "a quarter of the daemon's memory; raise traceqd's --memory"),
            ("row.csv", 1, "line 5: a row has more than 16 MiB"),
        ]:
            result = daemon.run_traceq("info", trace, expected_status=expected_status)
            assert expected_message in result.stdout + result.stderr
            assert trace in result.stdout + result.stderr

        trace = traceq.connect(daemon.address)["line"]
        with pytest.raises(traceq.TraceqError) as raised:
            trace.events(regions="x" * (2 << 20))
        assert raised.value.code == "RESOURCE_EXHAUSTED"
        with pytest.raises(traceq.TraceqError, match="at most 1000 names"):
            trace.events(locations=["p*"] * 1001)
        assert daemon.get_peak_rss_bytes() < 200 << 20
        assert list_temporary_files(daemon) == []
