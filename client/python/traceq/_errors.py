from __future__ import annotations

import inspect
import warnings

# The parameters whose names differ from those of the request fields that they set.
_PARAMETERS_BY_FIELD = {
    "from": "start",
    "to": "end",
    "start": "log_start",
    "grouping": "by",
    "trace": "path",
    "other_trace": "other",
    "ca_file": "ca",
    "cert_file": "cert",
    "key_file": "key",
}
_LIST_TRACES_REMEDY = "Client.traces() lists the traces under the daemon's root"
# The remedy for an unknown name in each field.
_LISTING_REMEDIES_BY_FIELD = {
    "trace": _LIST_TRACES_REMEDY,
    "other_trace": _LIST_TRACES_REMEDY,
    "log": _LIST_TRACES_REMEDY,
    "folder": _LIST_TRACES_REMEDY,
    "regions": 'definitions("region") lists the regions',
    "locations": 'definitions("location") lists the locations\' ids, ranks and names',
    "metric": "metrics() lists the metrics",
}


class TraceqError(Exception):
    """A failed call.

    `code` is the name of the gRPC status code, such as "NOT_FOUND". `reason`, `field` and `value`
    are the API's error details, or None where they do not apply. str() returns `message` followed
    by the parameter or method that remedies the error.
    """

    def __init__(
        self,
        code: str,
        message: str,
        *,
        reason: str | None = None,
        field: str | None = None,
        value: str | None = None,
    ) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message
        self.reason = reason
        self.field = field
        self.value = value

    def __str__(self) -> str:
        text = self.message
        if self.field:
            separator = " " if text.endswith("?") else "; "
            text += separator + _get_remedy(self.reason, self.field)
        return escape_unprintable(text)


class LostDataWarning(UserWarning):
    """The trace lost data, so the result is incomplete."""


class NoteWarning(UserWarning):
    """A note that the daemon attached to a result."""


def _get_remedy(reason: str | None, field: str) -> str:
    if reason == "UNKNOWN_NAME" and field in _LISTING_REMEDIES_BY_FIELD:
        return _LISTING_REMEDIES_BY_FIELD[field]
    verb = "pass" if reason == "MISSING_VALUE" else "see"
    return f"{verb} the parameter `{_PARAMETERS_BY_FIELD.get(field, field)}`"


def escape_unprintable(text: str) -> str:
    """Replaces unprintable characters, such as terminal control codes, with backslash escapes."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def warn_caller(message: str, category: type[Warning]) -> None:
    """Issues a warning that is attributed to the innermost stack frame outside this package."""
    stack_level = 1
    frame = inspect.currentframe()
    while frame is not None and frame.f_globals.get("__package__") == __package__:
        frame = frame.f_back
        stack_level += 1
    warnings.warn(escape_unprintable(message), category, stack_level)
