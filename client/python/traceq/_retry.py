"""How a client detects a disconnection and when it retries.

The C++ client has the same rules; tests/client/connection_cases.json tests both.
"""

from __future__ import annotations

import os

from traceq._errors import TraceqError

DEFAULT_RETRY_SECONDS = 60
_INITIAL_DELAY_SECONDS = 0.05
_MAX_DELAY_SECONDS = 2.0
_DEFAULT_KEEPALIVE_SECONDS = 20
_MAX_KEEPALIVE_SECONDS = 3600


def is_disconnection(code: str) -> bool:
    """Whether a call that the client did not cancel, and that ended with `code`, was disconnected.

    A daemon cancels its calls when it shuts down.
    """
    return code in ("UNAVAILABLE", "CANCELLED")


def get_keepalive_seconds() -> int:
    """Returns the interval of the pings that detect a disconnection and keep a connection open."""
    text = os.environ.get("TRACEQ_KEEPALIVE_SECONDS")
    if not text:
        return _DEFAULT_KEEPALIVE_SECONDS
    if not (text.isascii() and text.isdigit() and 1 <= int(text) <= _MAX_KEEPALIVE_SECONDS):
        raise TraceqError(
            "INVALID_ARGUMENT",
            f"TRACEQ_KEEPALIVE_SECONDS must be an integer in [1, {_MAX_KEEPALIVE_SECONDS}], "
            f"got {text}",
        )
    return int(text)


class RetryPolicy:
    """The exponential backoff after one disconnection. Times are those of time.monotonic()."""

    def __init__(self, deadline: float) -> None:
        self._deadline = deadline
        self._next_delay = _INITIAL_DELAY_SECONDS

    def get_next_delay(self, now: float) -> float | None:
        """Returns the seconds until the next retry, or None if it would miss the deadline."""
        delay = self._next_delay
        if now + delay > self._deadline:
            return None
        self._next_delay = min(2 * delay, _MAX_DELAY_SECONDS)
        return delay
