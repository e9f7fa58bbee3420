"""Decodes the Column messages of records.proto."""

from __future__ import annotations

from typing import Any

import numpy as np
import zstandard
from numpy.typing import NDArray

from traceq._api import Message

Array = NDArray[Any]

# The wire value (all ones) of a missing id, time or optional integer.
NULL_VALUE = 2**64 - 1


def _read_raw_values(column: Message) -> Array:
    """Returns the integers in `column.data` at their wire width, without adding the base."""
    if column.width == 0:
        return np.zeros(column.count, np.uint8)
    data = column.data
    if column.compressed:
        data = zstandard.decompress(data, column.count * column.width)
    return np.frombuffer(data, f"<u{column.width}", column.count)


def decode_as_dictionary(column: Message) -> tuple[Array, Array]:
    """Returns the distinct values, and each record's index into them."""
    if not column.dictionary:
        return np.unique(decode_column(column), return_inverse=True)
    entries = np.array(column.dictionary[column.base :], np.uint64)
    return entries, _read_raw_values(column)


def decode_column(column: Message, out: Array | None = None) -> Array:
    """Returns the values as uint64, or writes them to `out`, truncated to its integer type."""
    if out is None:
        out = np.empty(column.count, np.uint64)
    if column.dictionary:
        entries, indices = decode_as_dictionary(column)
        gather_entries(entries.astype(out.dtype), indices, out)
        return out
    base = np.array(column.base, np.uint64).astype(out.dtype)
    np.add(_read_raw_values(column), base, out=out, dtype=out.dtype, casting="unsafe")
    if column.deltas and column.count > 0:
        out[:1] += np.uint64(column.origin)
        np.cumsum(out, out=out)
    return out


def gather_entries(entries: Array, indices: Array, out: Array) -> None:
    """Writes `entries[indices]` to `out`."""
    if len(entries) == 1:
        out[:] = entries[0]
    else:
        # The default mode, "raise", would write to a temporary buffer first.
        entries.take(indices, out=out, mode="clip")


def decode_columns(columns: list[Message], dtype: Any = np.uint64) -> Array:
    """Returns the concatenated values of `columns`."""
    out = np.empty(sum(column.count for column in columns), dtype)
    start = 0
    for column in columns:
        end = start + column.count
        decode_column(column, out[start:end])
        start = end
    return out
