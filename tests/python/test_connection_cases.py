"""Runs the connection cases that the Python package shares with the C++ client."""

import inspect
import json
import os

import grpc
import pytest
from support import SOURCE_DIRECTORY

import traceq
from traceq._credentials import load_credentials
from traceq._endpoint import parse_endpoint
from traceq._retry import RetryPolicy, get_keepalive_seconds, is_disconnection

CASES = json.loads((SOURCE_DIRECTORY / "tests/client/connection_cases.json").read_text())


def parametrize_cases(section):
    return pytest.mark.parametrize("case", CASES[section], indirect=True)


@pytest.fixture
def case(request, tmp_path, monkeypatch):
    """Creates the case's files and environment, and returns it with its placeholders expanded."""
    for name, contents in CASES["files"].items():
        (tmp_path / name).write_bytes(contents.encode())
    for name, mode in CASES["directories"].items():
        (tmp_path / name).mkdir()
        (tmp_path / name).chmod(int(mode, 8))
    text = json.dumps(request.param)
    text = text.replace("{directory}", str(tmp_path)).replace("{uid}", str(os.geteuid()))
    expanded_case = json.loads(text)
    for name, value in expanded_case.get("environment", {}).items():
        monkeypatch.setenv(name, value)
    return expanded_case


def describe_error(error):
    return {
        "code": error.code,
        "message": error.message,
        "reason": error.reason or "",
        "field": error.field or "",
    }


def assert_raises(expected_error, function, *arguments, **keywords):
    with pytest.raises(traceq.TraceqError) as raised:
        function(*arguments, **keywords)
    assert describe_error(raised.value) == expected_error


@parametrize_cases("endpoints")
def test_parses_address(case):
    if "error" in case:
        assert_raises(case["error"], parse_endpoint, case["address"])
        return
    endpoint = parse_endpoint(case["address"])
    assert case["expected"] == {
        "scheme": endpoint.scheme,
        "address": endpoint.address,
        "encoding": endpoint.get_encoding(),
    }


@parametrize_cases("ssh_commands")
def test_builds_ssh_command(case):
    lines = (SOURCE_DIRECTORY / "client/python/traceq/relay.sh").read_text().splitlines()
    script = " ".join(line for line in lines if not line.startswith("#"))
    command = parse_endpoint(case["address"]).build_ssh_command()
    assert [word.replace(script, "{script}").strip() for word in command] == case["expected"]


@parametrize_cases("credentials")
def test_loads_credentials(case):
    endpoint = parse_endpoint(case["address"])
    options = case.get("options", {})
    if "error" in case:
        assert_raises(case["error"], load_credentials, endpoint, **options)
        return
    credentials = load_credentials(endpoint, **options)
    assert {"uses_tls": credentials.uses_tls, "token": credentials.token} == case["expected"]


@parametrize_cases("connection_errors")
def test_describes_connection_error(case):
    error = parse_endpoint(case["address"]).make_connection_error(case["cause"])
    assert describe_error(error) == case["error"]


def test_describes_missing_and_failed_ssh(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    client = traceq.connect("ssh://login.invalid")
    assert_raises(CASES["missing_ssh_error"], client.traces)
    (tmp_path / "ssh").write_text("#!/bin/sh\nexit 255\n")
    (tmp_path / "ssh").chmod(0o700)
    assert_raises(CASES["failed_ssh_error"], client.traces)


def test_retries_only_disconnections_for_default_timeout():
    retried_codes = [code.name for code in grpc.StatusCode if is_disconnection(code.name)]
    assert retried_codes == CASES["retried_codes"]
    parameter = inspect.signature(traceq.connect).parameters["retry_seconds"]
    assert parameter.default == CASES["default_retry_seconds"]


@parametrize_cases("backoffs")
def test_backs_off_until_timeout(case):
    policy = RetryPolicy(deadline=case["timeout_ms"] / 1000)
    now = 0
    delays_ms = []
    while (delay := policy.get_next_delay(now)) is not None:
        delays_ms.append(round(1000 * delay))
        now += delay + case["attempt_ms"] / 1000
    assert delays_ms == case["expected_delays_ms"]


@parametrize_cases("keepalives")
def test_reads_keepalive_interval(case):
    if "error" in case:
        assert_raises(case["error"], get_keepalive_seconds)
    else:
        assert get_keepalive_seconds() == case["expected_seconds"]
