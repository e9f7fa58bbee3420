"""The CLI and the Python client over tunnelled, interrupted and idle connections."""

import contextlib
import functools
import getpass
import hashlib
import os
import shutil
import signal
import socket
import subprocess
import threading
from pathlib import Path

import pytest
from support import Daemon, find_free_port, run_command, wait_until

import traceq

SSHD_PATH = shutil.which("sshd", path=f"{os.environ['PATH']}:/usr/sbin")
# The header of an HTTP/2 PING frame that is not an acknowledgement.
PING_FRAME_HEADER = bytes.fromhex("000008 06 00 00000000")
EVENTS_ARGUMENTS = ["events", "long", "--format", "csv"]


def read_with_cli(address, interrupt, *flags):
    """Returns a digest of the events. Calls `interrupt` once the first events have arrived."""
    with subprocess.Popen(
        ["traceq", *EVENTS_ARGUMENTS, "--server", address, *flags], stdout=subprocess.PIPE
    ) as process:
        digest = hashlib.sha1(process.stdout.read(100_000))
        interrupt()
        while chunk := process.stdout.read(1 << 20):
            digest.update(chunk)
    assert process.returncode == 0
    return digest.hexdigest()


def read_with_python(address, interrupt, *flags):
    """Like read_with_cli(). `flags` must be empty or ("--limit", N)."""
    digest = hashlib.sha1()
    options = {"limit": int(flags[1])} if flags else {}
    with traceq.connect(address) as client:
        for batch_index, frame in enumerate(client["long"].batches(1).events(**options)):
            digest.update(frame[["time", "location"]].to_numpy().tobytes(order="C"))
            if batch_index == 0:
                interrupt()
    return digest.hexdigest()


parametrize_clients = pytest.mark.parametrize("read_digest", [read_with_cli, read_with_python])


@parametrize_clients
@pytest.mark.parametrize(
    ("signal_number", "flags"), [(signal.SIGKILL, []), (signal.SIGTERM, ["--limit", "3500001"])]
)
def test_stream_resumes_after_daemon_restart(
    generated_trace_directory, read_digest, signal_number, flags
):
    with Daemon(generated_trace_directory, "--metrics", "127.0.0.1:0") as daemon:
        expected_digest = read_digest(daemon.address, lambda: None, *flags)

        def restart_daemon():
            daemon.stop(signal_number)
            shutil.rmtree(daemon.index_directory)
            threading.Timer(0.3, daemon.start).start()

        assert read_digest(daemon.address, restart_daemon, *flags) == expected_digest
        assert len(daemon.get_log_events("indexed")) == 1


class DisconnectingProxy:
    """Forwards connections from the Unix socket `path` to the address `target`.

    Closes a connection after `max_bytes` in either direction. `ping_counts` has the number of
    pings that the client has sent on each connection.
    """

    def __init__(self, path, target, max_bytes=1 << 60):
        self.address = f"unix:{path}"
        self.ping_counts = []
        self._listener = socket.socket(socket.AF_UNIX)
        self._listener.bind(str(path))
        self._listener.listen()
        threading.Thread(
            target=self._accept_connections,
            args=(target.removeprefix("unix:"), max_bytes),
            daemon=True,
        ).start()

    @property
    def connection_count(self):
        return len(self.ping_counts)

    def _accept_connections(self, target, max_bytes):
        while True:
            client, _ = self._listener.accept()
            count_pings = functools.partial(self._count_pings, self.connection_count)
            self.ping_counts.append(0)
            daemon = socket.socket(socket.AF_UNIX)
            with contextlib.suppress(OSError):
                daemon.connect(target)
            for arguments in (
                (client, daemon, max_bytes, count_pings),
                (daemon, client, max_bytes),
            ):
                threading.Thread(target=self._copy_stream, args=arguments, daemon=True).start()

    def _count_pings(self, connection_index, chunk):
        self.ping_counts[connection_index] += chunk.count(PING_FRAME_HEADER)

    @staticmethod
    def _copy_stream(source, sink, remaining_bytes, on_chunk=lambda _: None):
        with contextlib.suppress(OSError):
            while remaining_bytes > 0 and (chunk := source.recv(min(remaining_bytes, 1 << 16))):
                on_chunk(chunk)
                sink.sendall(chunk)
                remaining_bytes -= len(chunk)
        for endpoint in (source, sink):
            with contextlib.suppress(OSError):
                endpoint.shutdown(socket.SHUT_RDWR)


@parametrize_clients
def test_stream_resumes_after_repeated_disconnects(daemon, tmp_path, read_digest):
    proxy = DisconnectingProxy(tmp_path / "p", daemon.address, max_bytes=2_000_003)
    assert read_digest(proxy.address, lambda: None) == read_digest(daemon.address, lambda: None)
    assert proxy.connection_count > 5


def test_stream_fails_after_retry_timeout(generated_trace_directory):
    with Daemon(generated_trace_directory) as daemon:
        batches = traceq.connect(daemon.address, retry_seconds=0.5)["long"].batches(1).events()
        next(batches)
        daemon.stop(signal.SIGKILL)
        with pytest.raises(traceq.TraceqError, match="cannot connect to a daemon"):
            list(batches)


def test_keepalive_preserves_idle_call_during_indexing(
    generated_trace_directory, tmp_path, monkeypatch
):
    # By default, gRPC's client stops after two pings without data, and its server closes the
    # connection after four.
    min_ping_count = 6
    monkeypatch.setenv("TRACEQ_KEEPALIVE_SECONDS", "1")
    with Daemon(generated_trace_directory) as daemon:
        proxy = DisconnectingProxy(tmp_path / "p", daemon.address)
        # GetTrace sends nothing until the index is ready.
        request = traceq._api.get_message_class("GetTraceRequest")(trace="long")
        responses = []

        def call_get_trace():
            connection = traceq.connect(proxy.address)._connection
            responses.extend(connection.stream_responses("GetTrace", request))

        caller_thread = threading.Thread(target=call_get_trace)
        caller_thread.start()
        importer_pid = daemon.suspend_next_importer()
        with subprocess.Popen(["traceq", "index", "long", "--server", proxy.address]) as process:
            try:
                wait_until(lambda: proxy.connection_count >= 2)
                wait_until(lambda: min(proxy.ping_counts) >= min_ping_count)
            finally:
                os.kill(importer_pid, signal.SIGCONT)
        caller_thread.join()
        assert process.returncode == 0
        assert responses[0].info.events == 4_000_000
        assert proxy.connection_count == 2  # One for each client, so neither reconnected.


def test_proxy_environment_variables_are_ignored(generated_trace_directory, tmp_path, monkeypatch):
    token = run_command("traceqd", "token", "alice", "--tokens", tmp_path / "tokens").stdout
    (tmp_path / "access").write_text("alice: ring")
    flags = [
        "--listen",
        "127.0.0.1:0",
        "--tokens",
        tmp_path / "tokens",
        "--access",
        tmp_path / "access",
    ]
    with (
        socket.create_server(("127.0.0.1", 0)) as proxy,
        Daemon(generated_trace_directory, *flags) as daemon,
    ):
        for name in ("grpc_proxy", "https_proxy", "http_proxy"):
            monkeypatch.setenv(name, f"http://127.0.0.1:{proxy.getsockname()[1]}")
        for name in ("no_proxy", "no_grpc_proxy"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv("TRACEQ_TOKEN", token)
        for address in (daemon.address, f"localhost:{daemon.port}"):
            run_command("traceq", "ls", "--server", address)
            assert len(traceq.connect(address).traces("ring")) == 3
        proxy.setblocking(False)
        with pytest.raises(BlockingIOError):
            proxy.accept()


@pytest.fixture
def ssh_address(tmp_path, monkeypatch):
    """Starts sshd on loopback with forwarding disabled and a login message. Yields its address."""
    if SSHD_PATH is None:
        pytest.skip("sshd is not installed")
    if os.geteuid() == 0:
        os.makedirs("/run/sshd", exist_ok=True)
    for key in ("host", "user"):
        run_command("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", tmp_path / key)
    port = find_free_port()
    (tmp_path / "sshd.conf").write_text(
        f"ListenAddress 127.0.0.1:{port}\nHostKey {tmp_path}/host\nPidFile none\nStrictModes no\n"
        f"AuthorizedKeysFile {tmp_path}/user.pub\nDisableForwarding yes\nUsePAM no\n"
        f"PasswordAuthentication no\nSetEnv XDG_RUNTIME_DIR={tmp_path} HOME={tmp_path}\n"
        'ForceCommand echo Welcome; eval "$SSH_ORIGINAL_COMMAND"\n'
    )
    # A wrapper on the PATH stands in for the user's ssh configuration, and records the pid.
    (tmp_path / "bin").mkdir()
    (tmp_path / "known").write_text(f"[127.0.0.1]:{port} {(tmp_path / 'host.pub').read_text()}")
    (tmp_path / "bin/ssh").write_text(
        f"#!/bin/sh\necho $$ >{tmp_path}/ssh.pid\n"
        f"exec {shutil.which('ssh')} -F none -i {tmp_path}/user "
        f'-oBatchMode=yes -oUserKnownHostsFile={tmp_path}/known "$@"\n'
    )
    (tmp_path / "bin/ssh").chmod(0o700)
    monkeypatch.setenv("PATH", f"{tmp_path}/bin:{os.environ['PATH']}")
    with subprocess.Popen(
        [SSHD_PATH, "-D", "-f", tmp_path / "sshd.conf", "-E", tmp_path / "sshd.log"]
    ) as sshd:
        log_path = tmp_path / "sshd.log"
        wait_until(lambda: log_path.exists() and "listening" in log_path.read_text())
        yield f"ssh://{getpass.getuser()}@127.0.0.1:{port}"
        sshd.terminate()


def test_ssh_connects_to_default_socket_without_configuration(
    ssh_address, generated_trace_directory, tmp_path
):
    result = run_command(
        "traceq", "ls", "--server", f"{ssh_address}{tmp_path}/none", expected_status=1
    )
    assert "traceqd ROOT" in result.stderr
    with pytest.raises(traceq.TraceqError, match="ended before the relay handshake"):
        traceq.connect(f"{ssh_address}{tmp_path}/none").traces()
    environment = {**os.environ, "XDG_RUNTIME_DIR": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path)}
    with subprocess.Popen(["traceqd", generated_trace_directory], env=environment) as daemon:
        try:
            wait_until(
                lambda: (
                    run_command("traceq", "ls", env=environment, expected_status=None).returncode
                    == 0
                )
            )
            remote_result = run_command("traceq", "profile", "ring/otf", "--server", ssh_address)
            local_result = run_command("traceq", "profile", "ring/otf", env=environment)
            assert remote_result.stdout == local_result.stdout
            with traceq.connect(ssh_address) as client:
                assert client["ring/otf"].info().locations == 3
        finally:
            daemon.terminate()
    ssh_pid = (tmp_path / "ssh.pid").read_text().strip()
    assert not Path(f"/proc/{ssh_pid}").exists()


@parametrize_clients
def test_stream_resumes_after_ssh_is_killed(ssh_address, daemon, tmp_path, read_digest):
    killed_pids = []

    def kill_ssh():
        killed_pids.append((tmp_path / "ssh.pid").read_text())
        os.kill(int(killed_pids[0]), signal.SIGKILL)

    address = ssh_address + daemon.address.removeprefix("unix:")
    assert read_digest(address, kill_ssh) == read_digest(daemon.address, lambda: None)
    assert (tmp_path / "ssh.pid").read_text() != killed_pids[0]


@pytest.mark.parametrize("address", ["ssh://-oProxyCommand=true", "ssh://127.0.0.1/a;b", "ssh://"])
def test_ssh_address_rejects_command_injection(address):
    result = run_command("traceq", "ls", "--server", address, expected_status=2)
    assert "address must have the form ssh://" in result.stderr
    with pytest.raises(traceq.TraceqError, match="address must have the form ssh://"):
        traceq.connect(address).traces()
