"""Connects to a remote daemon's Unix socket through the user's ssh client."""

from __future__ import annotations

import contextlib
import os
import socket
import subprocess
import tempfile
import threading
from collections.abc import Callable

from traceq._endpoint import Endpoint
from traceq._errors import TraceqError

_RELAY_HANDSHAKE = b"traceq relay 1\n"
_CHUNK_BYTES = 1 << 18


def _copy_stream(
    read: Callable[[int], bytes], write: Callable[[bytes], object], on_close: Callable[[], object]
) -> None:
    """Copies from `read` to `write` until end of file or an error, then calls `on_close`."""
    with contextlib.suppress(OSError, ValueError):
        while chunk := read(_CHUNK_BYTES):
            write(chunk)
    with contextlib.suppress(OSError):
        on_close()


class SshTunnel:
    """Forwards one connection from the private Unix socket `target` to an ssh process."""

    def __init__(self, endpoint: Endpoint) -> None:
        parent_socket, child_socket = socket.socketpair()
        with child_socket:
            try:
                self._process = subprocess.Popen(
                    endpoint.build_ssh_command(),
                    stdin=child_socket.fileno(),
                    stdout=child_socket.fileno(),
                )
            except OSError as error:
                parent_socket.close()
                raise TraceqError(
                    "FAILED_PRECONDITION",
                    f"cannot run ssh: {error.strerror}; install an OpenSSH client",
                ) from None
        # Skip the output of login scripts, which precedes the handshake. After the handshake, the
        # relay sends nothing until the client does.
        with parent_socket.makefile("rb", buffering=0) as output:
            if not any(line.endswith(_RELAY_HANDSHAKE) for line in output):
                parent_socket.close()
                self._process.wait()
                raise TraceqError(
                    "UNAVAILABLE",
                    f"ssh to {endpoint.address} ended before the relay handshake; see its stderr",
                )

        self._socket_directory = tempfile.TemporaryDirectory(prefix="traceq-")
        path = os.path.join(self._socket_directory.name, "socket")
        self.target = f"unix:{path}"
        self._listener = socket.socket(socket.AF_UNIX)
        self._listener.bind(path)
        self._listener.listen()
        threading.Thread(
            target=self._forward_connection, args=(parent_socket,), daemon=True
        ).start()

    def _forward_connection(self, ssh_socket: socket.socket) -> None:
        with contextlib.suppress(OSError), ssh_socket:
            with self._listener:
                client_socket, _ = self._listener.accept()
            with client_socket:
                threading.Thread(
                    target=_copy_stream,
                    args=(client_socket.recv, ssh_socket.sendall, self._process.terminate),
                    daemon=True,
                ).start()
                _copy_stream(
                    ssh_socket.recv,
                    client_socket.sendall,
                    lambda: client_socket.shutdown(socket.SHUT_RDWR),
                )

    def close(self) -> None:
        with contextlib.suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)
        self._process.terminate()
        self._process.wait()
        self._socket_directory.cleanup()
