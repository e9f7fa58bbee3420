"""Test helpers that run the built executables."""

import contextlib
import fcntl
import json
import os
import pty
import shutil
import signal
import socket
import struct
import subprocess
import tempfile
import termios
import time
import urllib.request
from pathlib import Path

SOURCE_DIRECTORY = Path(__file__).resolve().parents[2]
REAL_TRACE_DIRECTORY = SOURCE_DIRECTORY.parent / "shared/traces"


def wait_until(condition, timeout_seconds=30):
    """Polls `condition` until it returns a truthy value, and returns that value."""
    deadline = time.monotonic() + timeout_seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"timed out after {timeout_seconds} s"
        time.sleep(0.01)
    return value


def run_command(*command, expected_status=0, **options):
    """Runs `command` and asserts its exit status, unless `expected_status` is None."""
    result = subprocess.run(
        [str(argument) for argument in command],
        capture_output=True,
        text=True,
        timeout=200,
        **options,
    )
    assert expected_status in (None, result.returncode), result.stderr
    return result


def find_free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def run_in_terminal(*command, columns, lines, **extra_environment):
    """Returns the stdout of `command` on a pseudo-terminal of `columns` x `lines` characters."""
    master_fd, slave_fd = pty.openpty()
    fcntl.ioctl(slave_fd, termios.TIOCSWINSZ, struct.pack("4H", lines, columns, 0, 0))
    environment = {**os.environ, "TERM": "xterm-256color", **extra_environment}
    with subprocess.Popen(
        command, stdout=slave_fd, stderr=subprocess.DEVNULL, env=environment
    ) as process:
        os.close(slave_fd)
        output = b""
        try:
            while chunk := os.read(master_fd, 65536):
                output += chunk
        except OSError:
            os.close(master_fd)
    assert process.returncode == 0
    return output.decode().replace("\r\n", "\n")


class Daemon:
    """A traceqd process with its socket, log and default index directory in a temporary directory.

    `wrapper` is a command prefix, such as `unshare`. On exit, the context manager stops the daemon
    and asserts that it shut down cleanly, unless the test has called stop() itself.
    """

    def __init__(self, root, *flags, index_directory=None, wrapper=()):
        self.directory = Path(tempfile.mkdtemp(prefix="traceq"))
        self.root = root
        self.index_directory = index_directory or self.directory / "index"
        self.address = f"unix:{self.directory}/socket"
        self._command = [
            *wrapper,
            "traceqd",
            root,
            "--listen",
            self.address,
            "--index-dir",
            self.index_directory,
            *flags,
        ]
        self.start()

    def start(self):
        self._is_stopped_by_test = False
        with open(self.directory / "log", "w") as log:
            self.process = subprocess.Popen(
                [str(argument) for argument in self._command], stderr=log
            )
        wait_until(lambda: "serving" in self.read_log() or self.process.poll() is not None)
        assert self.process.poll() is None, self.read_log()

    def read_log(self):
        return (self.directory / "log").read_text()

    def get_log_events(self, name):
        """Returns the JSON log records whose "event" is `name`."""
        records = [
            json.loads(line) for line in self.read_log().splitlines() if line.startswith("{")
        ]
        return [record for record in records if record["event"] == name]

    @property
    def port(self):
        return int(self.get_log_events("serving")[0]["listen"].rpartition(":")[2])

    def fetch_metrics(self):
        """Returns the Prometheus samples, keyed by name with labels. Requires --metrics."""
        url = f"http://127.0.0.1:{self.get_log_events('serving')[0]['metrics_port']}/metrics"
        opener_without_proxy = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with opener_without_proxy.open(url) as response:
            lines = response.read().decode().splitlines()
        metrics = {}
        for line in lines:
            if not line.startswith("#"):
                name, _, value = line.rpartition(" ")
                metrics[name] = float(value)
        return metrics

    def get_peak_rss_bytes(self):
        assert self.process.poll() is None, self.read_log()
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        peak_kib = int(status.split("VmHWM:")[1].split()[0])
        return peak_kib << 10

    def list_child_pids(self):
        children_files = Path(f"/proc/{self.process.pid}/task").glob("*/children")
        with contextlib.suppress(OSError):
            return [int(pid) for path in children_files for pid in path.read_text().split()]
        return []

    def suspend_next_importer(self, timeout_seconds=30):
        """Busy-waits for an importer process, sends it SIGSTOP and returns its pid."""
        deadline = time.monotonic() + timeout_seconds
        while True:
            for pid in self.list_child_pids():
                if b"--for-root" in Path(f"/proc/{pid}/cmdline").read_bytes():
                    os.kill(pid, signal.SIGSTOP)
                    return pid
            assert self.process.poll() is None
            assert time.monotonic() < deadline, f"no importer started in {timeout_seconds} s"

    def stop(self, signal_number=signal.SIGTERM):
        """Returns the exit status. Fails if the daemon has already exited."""
        assert self.process.poll() is None, self.read_log()
        self._is_stopped_by_test = True
        self.process.send_signal(signal_number)
        return self.process.wait(30)

    def build_command(self, *arguments):
        return ["traceq", "--server", self.address, *map(str, arguments)]

    def run_traceq(self, *arguments, **options):
        return run_command(*self.build_command(*arguments), **options)

    def query_rows(self, *arguments):
        """Runs traceq and returns its rows as dicts. Accepts exit status 3 (lost data)."""
        result = self.run_traceq(*arguments, "--format", "jsonl", expected_status=None)
        assert result.returncode in (0, 3), result.stderr
        return [json.loads(line) for line in result.stdout.splitlines()]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        status = 0
        if not self._is_stopped_by_test:
            self.process.terminate()
            status = self.process.wait(30)
        log = self.read_log()
        shutil.rmtree(self.directory)
        assert status == 0, log
        assert "Sanitizer" not in log, log


class CertificateAuthority:
    """A test CA in the new directory `directory`. It starts with a certificate for localhost."""

    def __init__(self, directory):
        self.directory = directory
        directory.mkdir()
        self.ca, self._key = self._create_certificate("ca")
        self.issue_certificate("localhost")

    def _create_certificate(self, name, *flags):
        cert = self.directory / f"{name}.crt"
        key = self.directory / f"{name}.key"
        run_command(
            "openssl",
            "req",
            "-x509",
            "-newkey",
            "ec",
            "-pkeyopt",
            "ec_paramgen_curve:P-256",
            "-nodes",
            "-subj",
            f"/CN={name}",
            "-out",
            cert,
            "-keyout",
            key,
            *flags,
        )
        return cert, key

    def issue_certificate(self, name, subject_alt_names="DNS:localhost,IP:127.0.0.1"):
        """Returns the paths of a new certificate and key with the common name `name`."""
        return self._create_certificate(
            name,
            "-CA",
            self.ca,
            "-CAkey",
            self._key,
            "-addext",
            "basicConstraints=CA:FALSE",
            "-addext",
            f"subjectAltName={subject_alt_names}",
        )


def collect_query_results(daemon, trace):
    """Returns the output of each type of query on `trace`, for comparing two indexes of it.

    Asserts that every query succeeds, so that two equal failures cannot pass as equal results.
    """
    window = ["--from", "23%", "--to", "81%"]
    queries = [
        ["defs"],
        ["defs", "--local"],
        ["events"],
        ["markers"],
        ["snapshots"],
        ["metrics", "--series"],
        ["profile"],
        ["profile", "--by", "path", *window],
        ["timeline", *window],
        ["matrix", *window],
        ["waits"],
    ]
    # A pattern that matches no metric is an error.
    if daemon.query_rows("metrics", trace):
        queries += [["series", "*"], ["series", "*", "--bins", "7"]]

    [info] = daemon.query_rows("info", trace)
    assert int(info["events"]) > 0
    del info["index_bytes"]
    expected_status = 0 if info["complete"] else 3
    results = [info]
    for command, *flags in queries:
        result = daemon.run_traceq(
            command, trace, *flags, "--format", "csv", expected_status=expected_status
        )
        assert result.stdout
        results.append((result.stdout, result.stderr))
    return results
