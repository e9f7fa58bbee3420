import os
import shutil
from pathlib import Path

import pytest
from support import REAL_TRACE_DIRECTORY, SOURCE_DIRECTORY, Daemon

DAEMON_FIXTURES = {"generated": "daemon", "real": "real_trace_daemon", "sample": "sample_daemon"}


@pytest.fixture(autouse=True)
def _isolate_environment(monkeypatch):
    """Removes the environment variables that change the behaviour of the clients."""
    for name in list(os.environ):
        if name.startswith("TRACEQ_") or name in ("NO_COLOR", "COLUMNS", "LINES"):
            monkeypatch.delenv(name)


@pytest.fixture(scope="session")
def generated_trace_directory():
    """The output directory of traceq_write_traces. Tests must not modify it."""
    return Path(os.environ["GENERATED_TRACES"])


@pytest.fixture(scope="session")
def daemon(generated_trace_directory):
    """A shared daemon that serves the generated traces."""
    with Daemon(generated_trace_directory) as running_daemon:
        yield running_daemon


@pytest.fixture(scope="session")
def real_trace_daemon():
    """A shared daemon that serves the archives of real applications."""
    if not REAL_TRACE_DIRECTORY.exists():
        pytest.skip(f"{REAL_TRACE_DIRECTORY} does not exist")
    with Daemon(REAL_TRACE_DIRECTORY) as running_daemon:
        yield running_daemon


@pytest.fixture(scope="session")
def sample_daemon():
    """A shared daemon that serves melt, the sample trace in docs/sample."""
    with Daemon(SOURCE_DIRECTORY / "docs/sample") as running_daemon:
        yield running_daemon


@pytest.fixture
def served_trace(request):
    """Resolves a "SOURCE:TRACE" parameter, such as "real:otf2/x", to (daemon, trace path)."""
    source, trace = request.param.split(":")
    return request.getfixturevalue(DAEMON_FIXTURES[source]), trace


def pytest_runtest_setup(item):
    for mark in item.iter_markers("requires"):
        for program in mark.args:
            if shutil.which(program) is None:
                pytest.skip(f"{program} is not installed")


def pytest_configure(config):
    config.addinivalue_line("markers", "requires(program, ...): skipped if one is not installed")
    config.addinivalue_line("markers", "memory: measures memory usage, which sanitizers inflate")
    config.addinivalue_line("markers", "slow: mostly sleeps, so it runs in only one configuration")
