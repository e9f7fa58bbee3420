"""Authentication on TCP, and authorization of each identity."""

import contextlib
import json
import os
import random
import shutil
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import CertificateAuthority, Daemon, run_command, wait_until

import traceq


class MultiUserServer:
    """A daemon on loopback TCP whose root has directories for the users alice and bob."""

    def __init__(self, directory, generated_trace_directory, *flags):
        self.root = directory / "root"
        shutil.copytree(generated_trace_directory / "ring/otf2", self.root / "users/alice/run")
        shutil.copytree(generated_trace_directory / "many", self.root / "users/bob/secret")
        shutil.copytree(generated_trace_directory / "ring/otf", self.root / "shared data/old")
        (self.root / "users/bob/meter.csv").write_text("time,power\n0,5\n1,7\n")
        self.tokens_path = directory / "tokens"
        self.access_path = directory / "access"
        self.audit_log_path = directory / "audit"
        self.access_path.write_text(
            "# One directory per user.\n*: users/%u\nalice: shared data/\nadmin: .\n"
        )
        self.tokens_by_user = {
            name: self.create_token(name) for name in ("alice", "bob", "admin", "carol")
        }
        self.daemon = Daemon(
            self.root,
            "--listen",
            "127.0.0.1:0",
            "--tokens",
            self.tokens_path,
            "--access",
            self.access_path,
            "--audit-log",
            self.audit_log_path,
            *flags,
        )
        self.address = f"127.0.0.1:{self.daemon.port}"

    def create_token(self, name):
        return run_command("traceqd", "token", name, "--tokens", self.tokens_path).stdout.strip()

    def run_traceq(self, name, *arguments, expected_status=0):
        """Runs traceq with the token of the user `name`. An unknown `name` is itself the token."""
        environment = {**os.environ, "TRACEQ_TOKEN": self.tokens_by_user.get(name, name)}
        return run_command(
            "traceq",
            "--server",
            self.address,
            *arguments,
            env=environment,
            expected_status=expected_status,
        )

    def connect(self, name, **options):
        return traceq.connect(self.address, token=self.tokens_by_user[name], **options)

    def get_error(self, name, query):
        """Returns the code and message of the error that `query(client)` raises for `name`."""
        with pytest.raises(traceq.TraceqError) as raised:
            query(self.connect(name))
        return raised.value.code, raised.value.message


@pytest.fixture
def server(tmp_path, generated_trace_directory):
    instance = MultiUserServer(tmp_path, generated_trace_directory)
    with instance.daemon:
        yield instance


@pytest.mark.parametrize(
    ("flags", "expected_message"),
    [
        (["--listen", "127.0.0.1:0"], "traceqd token"),
        (["--listen", "localhost:0", "--access", "a"], "traceqd token"),
        (["--listen", "127.0.0.1:0", "--tokens", "t"], "--access"),
        (["--listen", "0.0.0.0:0", "--tokens", "t", "--access", "a"], "--tls-cert"),
        (["--listen", "[::]:0", "--tokens", "t", "--access", "a"], "--tls-cert"),
        (["--listen", "127.0.0.1.invalid:0", "--tokens", "t", "--access", "a"], "--tls-cert"),
        (["--listen", "unix-abstract:1", "--tokens", "t", "--access", "a"], "HOST:PORT"),
        (["--listen", "127.0.0.1:0", "--client-ca", "a", "--access", "a"], "needs TLS"),
        (["--tls-cert", "a", "--tls-key", "a"], "PEM"),
        (["--listen", "127.0.0.1:0", "--tokens", "absent", "--access", "a"], "absent"),
        (["--listen", "127.0.0.1:0", "--tokens", "a", "--access", "a"], "a: line 1"),
        (["--listen", "127.0.0.1:0", "--tokens", "t", "--access", "outside"], "outside: line 2"),
        (["--listen", "127.0.0.1:0", "--tokens", "t", "--access", "open"], "chmod"),
    ],
)
def test_daemon_rejects_unsafe_configuration(tmp_path, flags, expected_message):
    files = {"t": "", "a": "alice: .", "outside": "\nalice: a/../..", "open": ""}
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    (tmp_path / "open").chmod(0o666)
    result = run_command(
        "traceqd", ".", "--index-dir", "index", *flags, cwd=tmp_path, expected_status=None
    )
    assert result.returncode in (1, 2)
    assert expected_message in result.stderr


def test_tcp_requires_valid_token(server, tmp_path):
    assert "--token-file" in server.run_traceq("", "ls", expected_status=1).stderr
    stored_hash = server.tokens_path.read_text().split()[1]
    for invalid_token in (server.tokens_by_user["alice"][:-1], stored_hash):
        result = server.run_traceq(invalid_token, "info", "users/alice/run", expected_status=1)
        assert "unknown or revoked token" in result.stderr
    (tmp_path / "token").write_text(f"\ufeff{server.tokens_by_user['alice']}\r\n")
    server.run_traceq("", "info", "users/alice/run", "--token-file", tmp_path / "token")
    client = traceq.connect(server.address, token_file=tmp_path / "token")
    assert client["users/alice/run"].info().locations == 3

    # A token that is passed as a file name must not appear in the error message either.
    error_output = server.run_traceq(
        "", "ls", "--token-file", server.tokens_by_user["alice"], expected_status=1
    ).stderr
    for text in (
        server.tokens_path.read_text(),
        server.daemon.read_log(),
        server.audit_log_path.read_text(),
        error_output,
    ):
        assert server.tokens_by_user["alice"][:-1] not in text
    for private_path in (
        server.tokens_path,
        server.audit_log_path,
        server.daemon.index_directory,
        *server.daemon.index_directory.iterdir(),
    ):
        assert private_path.stat().st_mode & 0o077 == 0


@pytest.mark.requires("grpcurl")
def test_reflection_requires_token(server):
    result = run_command("grpcurl", "-plaintext", server.address, "list", expected_status=1)
    assert "Unauthenticated" in result.stderr
    environment = {**os.environ, "TOKEN": server.tokens_by_user["bob"]}
    result = run_command(
        "grpcurl",
        "-plaintext",
        "-expand-headers",
        "-H",
        "authorization: Bearer ${TOKEN}",
        server.address,
        "list",
        env=environment,
    )
    assert "traceq.v1.TraceService" in result.stdout


def test_listing_contains_only_granted_traces(server):
    def list_trace_directories(name, directory=""):
        return [os.path.dirname(trace) for trace in server.connect(name).traces(directory).trace]

    assert list_trace_directories("alice") == ["shared data/old", "users/alice/run"]
    assert list_trace_directories("alice", "users") == ["users/alice/run"]
    assert list_trace_directories("bob") == ["users/bob", "users/bob/secret"]
    assert list_trace_directories("carol") == []
    assert len(list_trace_directories("admin")) == 4

    paged_directories, page_token = [], ""
    while page_token or not paged_directories:
        request = traceq._api.get_message_class("ListTracesRequest")(
            page_size=1, page_token=page_token
        )
        [page] = server.connect("alice")._connection.stream_responses("ListTraces", request)
        paged_directories += [os.path.dirname(entry.trace) for entry in page.traces]
        page_token = page.next_page_token
    assert paged_directories == list_trace_directories("alice")


def test_permission_error_does_not_reveal_trace_existence(server):
    cursor = server.connect("bob")["users/bob/secret"].events(limit=1).attrs["cursor"]
    (server.root / "users/alice2").symlink_to("bob")
    queries = [
        lambda client, path: client[path].info(),
        lambda client, path: client.traces(path),
        lambda client, path: client[path].events(cursor=cursor),
        lambda client, path: client["users/alice/run"].compare(path),
        lambda client, path: client["users/alice/run"].series("power", log=path, log_start="0"),
    ]
    paths = [
        "users/bob/secret",
        "users/bob/secrte",
        "users/bob/meter.csv",
        "users/alice/../bob/secret",
        "users/alice2/secret",
        "../root/users/bob",
        str(server.root / "users/bob/secret"),
    ]
    for query in queries:
        for path in paths:
            error = server.get_error("alice", lambda client: query(client, path))  # noqa: B023
            assert error == (
                "PERMISSION_DENIED",
                f"{path}: not in a directory that is granted to you; "
                "`traceq ls` lists the traces that you may read",
            )


def test_suggestions_contain_only_granted_traces(server):
    assert "did you mean" in server.run_traceq("admin", "info", "secret", expected_status=1).stderr
    assert (
        "did you mean"
        in server.run_traceq("alice", "info", "users/alice/rnu", expected_status=1).stderr
    )
    for name, path in [("alice", "users/alice/secret"), ("carol", "users/carol")]:
        message = server.run_traceq(name, "info", path, expected_status=1).stderr
        assert "bob" not in message
        assert "did you mean" not in message


def test_symlink_cannot_escape_grant_or_reveal_target(server):
    home_directory = server.root / "users/alice"
    targets = [
        "../bob/secret",
        "../bob/absent",
        server.root / "users/bob/secret",
        "../bob/secret/../../alice/run",
        "../bob/absent/../../alice/run",
    ]
    for index, target in enumerate(targets):
        (home_directory / f"link{index}").symlink_to(target)
    for index in range(3):
        result = server.run_traceq("alice", "info", f"users/alice/link{index}", expected_status=1)
        assert "resolves outside the granted directory" in result.stderr
    for index in (3, 4):
        server.run_traceq("alice", "info", f"users/alice/link{index}")
    (server.root / "users/carol").symlink_to("bob")
    code, _ = server.get_error("carol", lambda client: client["users/carol/secret"].info())
    assert code == "PERMISSION_DENIED"
    assert server.connect("carol").traces().empty


def test_index_built_with_wider_access_is_not_shared(server):
    mixed_archive = server.root / "users/alice/mixed"
    shutil.copytree(server.root / "users/bob/secret", mixed_archive)
    shutil.rmtree(mixed_archive / "traces")
    (mixed_archive / "traces").symlink_to("../../bob/secret/traces")
    for _ in range(2):
        assert server.connect("admin")["users/alice/mixed"].info().events == 6000
        assert server.connect("alice")["users/alice/mixed"].info().events == 0
    assert len(server.daemon.get_log_events("indexed")) == 2


@contextlib.contextmanager
def swap_with_symlink_repeatedly(directory, target):
    """Alternates `directory` between itself and a symlink to `target` in another thread."""
    moved_directory = directory.with_name("moved")
    stop_event = threading.Event()
    rng = random.Random(1)

    def pause():
        # Short pauses put swaps inside an import, and long ones let an import complete.
        time.sleep(rng.choice([0.001, 0.002, 0.004, 0.05]))

    def swap():
        while not stop_event.is_set():
            directory.rename(moved_directory)
            directory.symlink_to(target)
            pause()
            directory.unlink()
            moved_directory.rename(directory)
            pause()

    with ThreadPoolExecutor(1) as pool:
        future = pool.submit(swap)
        try:
            yield
        finally:
            stop_event.set()
        future.result()


def test_symlink_race_does_not_bypass_grant(server):
    archive = server.root / "users/alice/run"
    secret_directory = server.root / "users/bob/secret/traces"
    clients = {name: server.connect(name) for name in ("admin", "alice")}
    granted_count = clients["alice"]["users/alice/run"].info().events
    event_paths = list((archive / "traces").glob("*.evt"))
    for path in event_paths:
        shutil.copy(secret_directory / "5000.evt", secret_directory / path.name)
    secret_count = 6 * len(event_paths)
    assert granted_count not in (0, secret_count)

    observed_counts = {"admin": set(), "alice": set()}

    def record_event_count(name, path):
        try:
            observed_counts[name].add(clients[name][path].info().events)
        except traceq.TraceqError as error:
            if error.code != "ABORTED" or "changed during each" not in error.message:
                raise

    with swap_with_symlink_repeatedly(archive / "traces", "../../bob/secret/traces"):
        for attempt in range(1, 300):
            # A new version and a new spelling of the path bypass the daemon's caches.
            os.utime(archive / "traces.def", (attempt, attempt))
            for name in clients:
                record_event_count(name, "./" * attempt + "users/alice/run")
            # For alice, the symlink is an unreadable directory, which gives 0 events.
            assert observed_counts["alice"] <= {0, granted_count}
            has_seen_all_outcomes = (
                len(observed_counts["alice"]) == 2 and secret_count in observed_counts["admin"]
            )
            if attempt >= 25 and has_seen_all_outcomes:
                break
    assert observed_counts["alice"] == {0, granted_count}
    assert secret_count in observed_counts["admin"]


def test_tokens_and_grants_reload_and_fail_closed(server):
    server.tokens_by_user["dave"] = server.create_token("dave")
    server.run_traceq("dave", "info", "users/bob/secret", expected_status=1)
    server.access_path.write_text("dave: users/bob\nbob users/bob\n")
    server.run_traceq("dave", "info", "users/bob/secret")
    server.run_traceq("bob", "info", "users/bob/secret", expected_status=1)
    assert "line 2" in server.daemon.get_log_events("reloaded")[-1]["cause"]
    server.tokens_path.unlink()
    server.run_traceq("dave", "ls", expected_status=1)


@pytest.mark.parametrize(
    ("file_name", "expected_code"), [("tokens", "UNAUTHENTICATED"), ("access", "PERMISSION_DENIED")]
)
def test_revocation_ends_active_stream(
    server, generated_trace_directory, tmp_path, file_name, expected_code
):
    shutil.copytree(generated_trace_directory / "long", server.root / "users/bob/long")
    batches = server.connect("bob")["users/bob/long"].batches(1).events()
    next(batches)
    (tmp_path / file_name).write_text("")
    time.sleep(1.1)
    with pytest.raises(traceq.TraceqError) as raised:
        list(batches)
    assert raised.value.code == expected_code


def test_audit_log_records_identity_method_and_path(server):
    (server.root / "users/alice/latest").symlink_to("run")
    server.run_traceq("alice", "profile", "users/alice/latest", "--from", "50%")
    server.run_traceq("alice", "events", 'users/bob/\n{"forged', expected_status=1)
    server.daemon.run_traceq("ls")
    _, *records = map(json.loads, server.audit_log_path.read_text().splitlines())
    entries = [
        (record["event"], record["identity"], record["method"], record["path"])
        for record in records
    ]
    assert entries == [
        ("read", "alice", "ReadProfile", "users/alice/run/traces.otf2"),
        ("denied", "alice", "ReadEvents", 'users/bob/\n{"forged'),
        ("read", "*owner", "ListTraces", ""),
    ]
    assert "50%" in records[0]["request"]
    assert "127.0.0.1" in records[0]["peer"]
    server.audit_log_path.unlink()
    server.audit_log_path.mkdir()
    result = server.run_traceq("alice", "profile", "users/alice/run", expected_status=1)
    assert result.stdout == ""
    assert "audit log" in result.stderr


@pytest.mark.requires("openssl")
def test_tls_verifies_and_reloads_certificates(tmp_path, generated_trace_directory):
    first_authority, second_authority = (
        CertificateAuthority(tmp_path / name) for name in ("first", "second")
    )
    active_link = tmp_path / "live"
    active_link.symlink_to("first")
    server = MultiUserServer(
        tmp_path,
        generated_trace_directory,
        "--tls-cert",
        active_link / "localhost.crt",
        "--tls-key",
        active_link / "localhost.key",
        "--client-ca",
        active_link / "ca.crt",
    )
    with server.daemon:
        cert, key = first_authority.issue_certificate("bob")
        server.run_traceq("alice", "ls", expected_status=1)
        server.run_traceq("alice", "ls", "--ca", second_authority.ca, expected_status=1)
        server.run_traceq("", "ls", "--ca", first_authority.ca, expected_status=1)
        server.run_traceq("alice", "info", "users/alice/run", "--ca", first_authority.ca)
        bob_flags = ["--ca", first_authority.ca, "--cert", cert, "--key", key]
        server.run_traceq("", "info", "users/bob/secret", *bob_flags)
        server.run_traceq("", "info", "users/alice/run", *bob_flags, expected_status=1)
        bob_client = traceq.connect(server.address, ca=first_authority.ca, cert=cert, key=key)
        assert len(bob_client.traces()) == 2
        assert len(server.connect("admin", ca=first_authority.ca).traces()) == 4
        for rejected_cert, rejected_key in (
            second_authority.issue_certificate("bob"),
            first_authority.issue_certificate(".."),
        ):
            server.run_traceq(
                "",
                "ls",
                "--ca",
                first_authority.ca,
                "--cert",
                rejected_cert,
                "--key",
                rejected_key,
                expected_status=1,
            )

        active_link.unlink()
        active_link.symlink_to("second")
        arguments = ["alice", "ls", "--ca", second_authority.ca]
        wait_until(lambda: server.run_traceq(*arguments, expected_status=None).returncode == 0)
        server.run_traceq(
            "", "ls", "--ca", second_authority.ca, "--cert", cert, "--key", key, expected_status=1
        )


def test_call_limit_applies_per_identity(tmp_path, generated_trace_directory):
    server = MultiUserServer(
        tmp_path, generated_trace_directory, "--memory", "64MiB", "--metrics", "127.0.0.1:0"
    )
    shutil.copytree(generated_trace_directory / "long", server.root / "users/bob/long")
    command = ["traceq", "events", "users/bob/long", "--server", server.address]
    with server.daemon, contextlib.ExitStack() as stack:
        for _ in range(16):
            reader = stack.enter_context(
                subprocess.Popen(
                    command,
                    stdout=subprocess.PIPE,
                    env={**os.environ, "TRACEQ_TOKEN": server.tokens_by_user["bob"]},
                )
            )
            stack.callback(reader.kill)
        wait_until(lambda: server.daemon.fetch_metrics()["traceq_calls"] == 16)
        code, message = server.get_error("bob", lambda client: client.traces())
        assert code == "RESOURCE_EXHAUSTED"
        assert "limit of 16 calls" in message
        assert len(server.connect("alice")["users/alice/run"].events()) > 0
