"""The gRPC channel to a daemon, with retries after a disconnection."""

from __future__ import annotations

import threading
import time
from collections.abc import Generator
from typing import Any

import grpc

from traceq import _api
from traceq._api import Message
from traceq._credentials import Credentials
from traceq._endpoint import Endpoint
from traceq._errors import TraceqError
from traceq._retry import RetryPolicy, get_keepalive_seconds, is_disconnection
from traceq._ssh import SshTunnel

_CHANNEL_OPTIONS = [
    ("grpc.enable_http_proxy", 0),
    ("grpc.enable_retries", 0),
    ("grpc.use_local_subchannel_pool", 1),
    ("grpc.keepalive_timeout_ms", 20_000),
    ("grpc.http2.max_pings_without_data", 0),
    ("grpc.lb_policy_name", "round_robin"),
]


def _convert_rpc_error(error: Any) -> TraceqError:
    """Converts a grpc.RpcError, with the error details in its trailing metadata."""
    metadata = dict(error.trailing_metadata() or ())
    value = metadata.get("traceq-value-bin")
    return TraceqError(
        error.code().name,
        error.details() or "",
        reason=metadata.get("traceq-reason"),
        field=metadata.get("traceq-field"),
        value=None if value is None else value.decode(errors="replace"),
    )


class Connection:
    """A channel that opens on first use and reopens after a disconnection. Thread-safe."""

    def __init__(self, endpoint: Endpoint, credentials: Credentials, retry_seconds: float) -> None:
        self.endpoint = endpoint
        self._credentials = credentials
        self._retry_seconds = retry_seconds
        self._channel_options = [
            *_CHANNEL_OPTIONS,
            ("grpc.keepalive_time_ms", 1000 * get_keepalive_seconds()),
        ]
        self._has_received_response = False
        self._lock = threading.Lock()
        self._channel: Any = None
        self._tunnel: SshTunnel | None = None

    def _open_channel(self) -> Any:
        if self.endpoint.scheme == "ssh":
            self._tunnel = SshTunnel(self.endpoint)
            return grpc.insecure_channel(self._tunnel.target, self._channel_options)
        credentials = self._credentials
        if not credentials.uses_tls:
            return grpc.insecure_channel(self.endpoint.address, self._channel_options)
        tls_credentials = grpc.ssl_channel_credentials(
            credentials.ca, credentials.key, credentials.cert
        )
        return grpc.secure_channel(self.endpoint.address, tls_credentials, self._channel_options)

    def _discard_channel(self, channel: Any) -> None:
        """Makes the next call reconnect. Leaves `channel` open for the calls that still use it."""
        with self._lock:
            if channel is self._channel:
                self._channel = None
                if self._tunnel is not None:
                    self._tunnel.close()
                    self._tunnel = None

    def close(self) -> None:
        channel = self._channel
        self._discard_channel(channel)
        if channel is not None:
            channel.close()

    def _call_once(self, method: str, request: Message) -> Generator[Message, None, None]:
        with self._lock:
            if self._channel is None:
                self._channel = self._open_channel()
            channel = self._channel
        token = self._credentials.token
        metadata = [("authorization", f"Bearer {token}")] if token else None
        # This also serves unary methods: on the wire, their response is a stream of one message.
        stub = channel.unary_stream(
            f"/traceq.v1.TraceService/{method}",
            type(request).SerializeToString,
            _api.get_message_class(f"{method}Response").FromString,
        )
        responses = stub(request, metadata=metadata)
        try:
            yield from responses
        except grpc.RpcError as rpc_error:
            error = _convert_rpc_error(rpc_error)
            was_closed = error.code == "CANCELLED" and channel is not self._channel
            if is_disconnection(error.code) and not was_closed:
                self._discard_channel(channel)
                error = self.endpoint.make_connection_error(error.message)
            raise error from None
        finally:
            responses.cancel()

    def stream_responses(self, method: str, request: Message) -> Generator[Message, None, None]:
        """Calls `method` and yields its responses.

        After a disconnection, sends `request` again with its current contents. A caller that
        updates the cursor in `request` therefore gets no missing or duplicate records. A call is
        retried only once the daemon has responded, so that a wrong address fails immediately.
        """
        retry_policy = None
        while True:
            try:
                for response in self._call_once(method, request):
                    self._has_received_response = True
                    retry_policy = None
                    yield response
                return
            except TraceqError as error:
                if error.code != "UNAVAILABLE" or not self._has_received_response:
                    raise
                now = time.monotonic()
                if retry_policy is None:
                    retry_policy = RetryPolicy(now + self._retry_seconds)
                delay_seconds = retry_policy.get_next_delay(now)
                if delay_seconds is None:
                    raise
            time.sleep(delay_seconds)
