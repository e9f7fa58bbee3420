"""The rules that depend on a daemon's address.

The C++ client has the same rules; tests/client/connection_cases.json tests both.
"""

from __future__ import annotations

import contextlib
import os
import re
import socket
import stat
from dataclasses import dataclass
from importlib import resources
from pathlib import Path
from typing import Literal

from traceq._errors import TraceqError

# The remote shell parses the socket path, so it must have no metacharacter.
_SSH_ADDRESS_PATTERN = re.compile(r"(ssh://[^/-][^/]*)(/[\w./+-]*)?", re.ASCII)
_IPV4_LOOPBACK_NETWORK = 127


@dataclass(frozen=True)
class Endpoint:
    """A parsed daemon address."""

    scheme: Literal["unix", "ssh", "tcp"]
    address: str
    is_local: bool = False  # Whether the daemon is on this machine.
    ssh_destination: str = ""  # ssh://[USER@]HOST[:PORT]
    ssh_socket_path: str = ""

    def get_encoding(self) -> str:
        """On the local machine, compression costs more time than it saves."""
        return "ENCODING_COLUMNS" if self.is_local else "ENCODING_COMPRESSED_COLUMNS"

    def build_ssh_command(self) -> list[str]:
        """Returns the command line that relays its stdin and stdout to the daemon's socket."""
        lines = resources.files("traceq").joinpath("relay.sh").read_text().splitlines()
        script = " ".join(line for line in lines if not line.startswith("#"))
        remote_command = f"sh -c '{script}' sh {self.ssh_socket_path}"
        return ["ssh", "-T", "--", self.ssh_destination, remote_command]

    def make_connection_error(self, cause: str) -> TraceqError:
        """Returns UNAVAILABLE, with gRPC's `cause` and a remedy that suits the scheme."""
        message = f"cannot connect to a daemon at {self.address} ({cause})"
        if self.scheme == "tcp":
            remedy = "check the address and, if the daemon uses TLS, the CA certificate"
            return TraceqError("UNAVAILABLE", f"{message}; {remedy}", field="ca_file")
        remedy = "start one with `traceqd ROOT`, or use another address"
        return TraceqError(
            "UNAVAILABLE", f"{message}; {remedy}", field="address", value=self.address
        )


def parse_endpoint(address: str | None) -> Endpoint:
    """An empty `address` defaults to $TRACEQ_SERVER, and then to the user's default socket."""
    address = address or os.environ.get("TRACEQ_SERVER") or _get_default_socket_path()
    if address.startswith(("/", ".")):
        address = f"unix:{address}"
    if address.startswith("ssh://"):
        return _parse_ssh_endpoint(address)
    if address.startswith("unix:"):
        return Endpoint("unix", address, is_local=True)
    return Endpoint("tcp", address, is_local=_is_loopback(address))


def _parse_ssh_endpoint(address: str) -> Endpoint:
    match = _SSH_ADDRESS_PATTERN.fullmatch(address)
    if match is None:
        raise TraceqError(
            "INVALID_ARGUMENT",
            f"address must have the form ssh://[USER@]HOST[:PORT][/SOCKET], got {address}",
            reason="INVALID_VALUE",
            field="address",
            value=address,
        )
    socket_path = (match[2] or "").rstrip("/")
    return Endpoint("ssh", address, ssh_destination=match[1], ssh_socket_path=socket_path)


def _get_default_socket_path() -> str:
    """Returns the path of the current user's socket. Creates its directory if it is missing."""
    user_id = os.geteuid()
    runtime_directory = os.environ.get("XDG_RUNTIME_DIR", "")
    if os.access(runtime_directory, os.W_OK):
        directory = Path(f"{runtime_directory}/traceq")
    else:
        directory = Path(f"/tmp/traceq-{user_id}")
    with contextlib.suppress(OSError):
        directory.mkdir(mode=0o700)
    try:
        file_stat = directory.lstat()
    except OSError:
        raise TraceqError(
            "PERMISSION_DENIED",
            f"cannot create {directory}; set XDG_RUNTIME_DIR to a private directory",
        ) from None
    is_private = file_stat.st_uid == user_id and not file_stat.st_mode & 0o077
    if not stat.S_ISDIR(file_stat.st_mode) or not is_private:
        raise TraceqError(
            "PERMISSION_DENIED",
            f"{directory} must be a private directory of uid {user_id}, "
            f"got mode {file_stat.st_mode:06o} and uid {file_stat.st_uid}; "
            "remove it, or set XDG_RUNTIME_DIR to a private directory",
        )
    return f"{directory}/traceqd.sock"


def _is_loopback(address: str) -> bool:
    """Does not use `ipaddress`, whose set of loopback addresses depends on Python's version."""
    host = address.rsplit(":", 1)[0].removeprefix("[").removesuffix("]")
    with contextlib.suppress(OSError):
        return socket.inet_pton(socket.AF_INET, host)[0] == _IPV4_LOOPBACK_NETWORK
    with contextlib.suppress(OSError):
        return socket.inet_pton(socket.AF_INET6, host) == socket.inet_pton(socket.AF_INET6, "::1")
    return host == "localhost"
