"""Loads the credentials for TCP, by the same rules as the C++ client."""

from __future__ import annotations

import codecs
import contextlib
import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, Union

from traceq._endpoint import Endpoint
from traceq._errors import TraceqError

OptionalPath = Union[str, "os.PathLike[str]", None]


class _FileOption(NamedTuple):
    name: str
    environment_variable: str
    description: str


_TOKEN_FILE = _FileOption("token_file", "TRACEQ_TOKEN_FILE", "token")
_CA_FILE = _FileOption("ca_file", "TRACEQ_CA", "CA certificate")
_CERT_FILE = _FileOption("cert_file", "TRACEQ_CERT", "client certificate")
_KEY_FILE = _FileOption("key_file", "TRACEQ_KEY", "private key")


@dataclass(frozen=True)
class Credentials:
    """`ca`, `cert` and `key` are the contents of PEM files."""

    uses_tls: bool = False
    token: str = field(default="", repr=False)
    ca: bytes | None = None
    cert: bytes | None = None
    key: bytes | None = field(default=None, repr=False)


def load_credentials(
    endpoint: Endpoint,
    token: str | None = None,
    token_file: OptionalPath = None,
    ca_file: OptionalPath = None,
    cert_file: OptionalPath = None,
    key_file: OptionalPath = None,
) -> Credentials:
    """Reads the credentials that the arguments or the environment name. Only TCP has any."""
    if endpoint.scheme != "tcp":
        return Credentials()
    token = _load_token(token, token_file)
    ca = _read_credential_file(ca_file, _CA_FILE)
    cert = _read_credential_file(cert_file, _CERT_FILE)
    key = _read_credential_file(key_file, _KEY_FILE)
    if cert and not key:
        raise _make_missing_file_error(_KEY_FILE, _CERT_FILE)
    if key and not cert:
        raise _make_missing_file_error(_CERT_FILE, _KEY_FILE)
    uses_tls = not endpoint.is_local or bool(ca or cert)
    return Credentials(uses_tls, token, ca, cert, key)


def _read_credential_file(path: OptionalPath, option: _FileOption) -> bytes | None:
    """Reads `path`, or else the file that the option's variable names. None if neither is set."""
    path = path or os.environ.get(option.environment_variable)
    if not path:
        return None
    contents = b""
    with contextlib.suppress(OSError):
        contents = Path(path).read_bytes()
    if not contents:
        # The error omits `path`, which may be a secret passed there by mistake.
        raise TraceqError(
            "FAILED_PRECONDITION",
            f"the {option.description} file is missing, empty or unreadable; check its path",
            reason="INVALID_VALUE",
            field=option.name,
        )
    return contents


def _load_token(token: str | None, token_file: OptionalPath) -> str:
    text = (
        os.fsencode(token or "")
        or _read_credential_file(token_file, _TOKEN_FILE)
        or os.fsencode(os.environ.get("TRACEQ_TOKEN", ""))
    )
    text = text.removeprefix(codecs.BOM_UTF8).strip()
    if not re.fullmatch(rb"[!-~]*", text):
        raise TraceqError(
            "INVALID_ARGUMENT",
            "the token must be printable ASCII without spaces; "
            "use only the output of `traceqd token`, saved as UTF-8",
        )
    return text.decode()


def _make_missing_file_error(missing: _FileOption, present: _FileOption) -> TraceqError:
    return TraceqError(
        "INVALID_ARGUMENT",
        f"a {present.description} requires a {missing.description}",
        reason="MISSING_VALUE",
        field=missing.name,
    )
