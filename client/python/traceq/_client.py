from __future__ import annotations

import os

import pandas as pd

from traceq import _api
from traceq._connection import Connection
from traceq._credentials import OptionalPath, load_credentials
from traceq._endpoint import parse_endpoint
from traceq._retry import DEFAULT_RETRY_SECONDS
from traceq._trace import Trace


class Client:
    """A thread-safe client of one daemon. Create it with `connect()`."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def traces(self, folder: str = "") -> pd.DataFrame:
        """Lists the traces under the directory `folder`, which is relative to the daemon's root."""
        request = _api.get_message_class("ListTracesRequest")(folder=folder)
        rows: list[tuple[str, str, str]] = []
        while True:
            *_, page = self._connection.stream_responses("ListTraces", request)
            for entry in page.traces:
                state = _api.get_enum_name("INDEX_STATE_", entry.state)
                rows.append((entry.trace, entry.format, state))
            request.page_token = page.next_page_token
            if not page.next_page_token:
                return pd.DataFrame(rows, columns=["trace", "format", "state"])

    def trace(self, path: str | os.PathLike[str]) -> Trace:
        """Returns the trace at `path`: an anchor file, or a directory with one archive.

        The daemon indexes the trace on its first query.
        """
        return Trace(self._connection, os.fspath(path))

    __getitem__ = trace
    __iter__ = None

    def close(self) -> None:
        self._connection.close()

    def __enter__(self) -> Client:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def connect(
    address: str | None = None,
    *,
    token: str | None = None,
    token_file: OptionalPath = None,
    ca: OptionalPath = None,
    cert: OptionalPath = None,
    key: OptionalPath = None,
    retry_seconds: float = DEFAULT_RETRY_SECONDS,
) -> Client:
    """Returns a client of the daemon at `address`. It connects on its first call.

    `address` is "unix:PATH", "ssh://USER@HOST" or "HOST:PORT". It defaults to
    $TRACEQ_SERVER, and then to the current user's local daemon. TCP requires a
    token or a certificate, which default to $TRACEQ_TOKEN, $TRACEQ_TOKEN_FILE,
    $TRACEQ_CA, $TRACEQ_CERT and $TRACEQ_KEY. After a disconnection, the client
    reconnects for up to `retry_seconds` and resumes each result stream at its cursor.
    """
    endpoint = parse_endpoint(address)
    credentials = load_credentials(endpoint, token, token_file, ca, cert, key)
    return Client(Connection(endpoint, credentials, retry_seconds))
