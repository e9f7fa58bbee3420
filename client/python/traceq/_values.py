"""Converts the wire columns of one field to a pandas array, according to the field's type."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from traceq import _api, _columns
from traceq._api import Message
from traceq._columns import NULL_VALUE, Array

# A reading is a value of the enum Reading in records.proto: how to interpret a value's 64 bits.
_CATEGORICAL_READINGS = {"string", "reference", "enum", "flags", "type_tag", "text", "inline"}
_NULLABLE_READINGS = {"time", "optional", "duration"}


class Schema:
    """A stream's header, and the definition names that it has delivered so far."""

    def __init__(self, header: Message) -> None:
        self.header = header
        self.names: dict[tuple[int, int], str] = {}  # Keyed by (type index, definition id).
        self.readings = [_api.get_enum_name("READING_", type_.reading) for type_ in header.types]

    def format_value(self, descriptor: Message, type_index: int, value: int) -> str | None:
        """Returns the category name of `value` in the field `descriptor`, or None for null."""
        reading = self.readings[type_index]
        labels = descriptor.value_names
        if reading == "type_tag":
            return str(self.header.types[value].name)
        if reading == "enum":
            return str(labels.get(value, value) if value < 2**32 else value)
        if reading == "flags":
            set_bits = (bit for bit in range(64) if value >> bit & 1)
            return "|".join(labels.get(bit, str(1 << bit)) for bit in set_bits) or "none"
        if value == NULL_VALUE:
            return None
        default_name = "" if reading == "string" else f"#{value}"
        return self.names.get((type_index, value), default_name)


@dataclass
class Values:
    """A decoded column. With `categories`, `data` holds indices into them, and -1 for null."""

    data: Array
    null_mask: Array | None = None  # Set only for nullable integers.
    categories: list[str] | None = None

    def to_objects(self) -> Array:
        """Returns an array of Python objects, with None for null."""
        if self.categories is not None:
            return np.array([*self.categories, None], object)[self.data]
        objects = self.data.astype(object)
        if self.null_mask is not None:
            objects[self.null_mask] = None
        return objects

    def take_rows(self, row_indices: Array) -> Values:
        null_mask = None if self.null_mask is None else self.null_mask[row_indices]
        return Values(self.data[row_indices], null_mask, self.categories)

    def to_pandas(self) -> Any:
        if self.categories is not None:
            categories = pd.Index(self.categories, dtype=None if self.categories else object)
            return pd.Categorical.from_codes(self.data, categories)  # type: ignore[arg-type,unused-ignore]
        if self.null_mask is None:
            return self.data
        return pd.arrays.IntegerArray(self.data, self.null_mask)


def _get_code_dtype(category_count: int) -> Any:
    """Returns the dtype of pandas' codes for `category_count` categories, which avoids a copy."""
    return np.min_scalar_type(-category_count - 2)


def encode_categories(texts: list[str]) -> Values:
    """Returns `texts` as a categorical column."""
    codes, categories = pd.factorize(np.array(texts, object))
    return Values(codes.astype(_get_code_dtype(len(categories))), categories=list(categories))


@dataclass
class FieldDecoder:
    """Decodes one field of one kind. `columns` has the field's Column from each page."""

    schema: Schema
    descriptor: Message
    columns: list[Message]
    inline_texts: list[str] = field(default_factory=list)  # Indexed by READING_INLINE values.

    def decode_values(self) -> Values:
        type_index = self.descriptor.type
        reading = self.schema.readings[type_index]
        if reading in _CATEGORICAL_READINGS:
            dictionaries = [_columns.decode_as_dictionary(column) for column in self.columns]
            return self._decode_categories(type_index, dictionaries)
        if reading in ("unsigned", "signed"):
            byte_width = self.schema.header.types[type_index].bits // 8
            dtype = f"u{byte_width}" if reading == "unsigned" else f"i{byte_width}"
            return Values(_columns.decode_columns(self.columns, dtype))
        return self._convert_bits(type_index, _columns.decode_columns(self.columns))

    def decode_ids(self) -> Values:
        """Returns the definition ids of a reference field."""
        ids = _columns.decode_columns(self.columns)
        return Values(ids, ids == np.uint64(NULL_VALUE))

    def decode_tagged(self, tags: Array, bits: Array) -> Values:
        """Decodes a field of mixed types, where `tags[i]` is the type index of `bits[i]`."""
        parts = []
        for tag in np.flatnonzero(np.bincount(tags)):
            if self.schema.readings[tag] != "none":
                row_indices = np.flatnonzero(tags == tag)
                parts.append((row_indices, self._convert_bits(int(tag), bits[row_indices])))
        return merge_values(parts, len(tags))

    def _convert_bits(self, type_index: int, bits: Array) -> Values:
        """Interprets the uint64 array `bits` as values of the type at `type_index`."""
        reading = self.schema.readings[type_index]
        byte_width = self.schema.header.types[type_index].bits // 8
        if reading == "inline":
            return encode_categories(self.inline_texts).take_rows(bits)
        if reading in _CATEGORICAL_READINGS:
            return self._decode_categories(type_index, [np.unique(bits, return_inverse=True)])
        if reading == "floating":
            return Values(bits.astype(f"u{byte_width}", copy=False).view(f"f{byte_width}"))
        if reading == "negative":
            # `bits` holds magnitudes. Those above 2**63 do not fit in int64.
            if bits.max(initial=0) <= np.uint64(2**63):
                return Values((~bits + np.uint64(1)).view(np.int64))
            return Values(-bits.astype(object))
        if reading in _NULLABLE_READINGS:
            return Values(bits.astype(f"u{byte_width}", copy=False), bits == np.uint64(NULL_VALUE))
        return Values(bits.view(np.int64) if reading == "signed" else bits)

    def _decode_categories(
        self, type_index: int, dictionaries: list[tuple[Array, Array]]
    ) -> Values:
        """Merges the (entries, indices) pair of each page into one categorical column.

        Different values with the same name share a category.
        """
        page_entries = [entries for entries, _ in dictionaries]
        distinct_values = np.unique(np.concatenate([np.empty(0, np.uint64), *page_entries]))
        names = [
            self.schema.format_value(self.descriptor, type_index, value)
            for value in distinct_values.tolist()
        ]
        codes, categories = pd.factorize(np.array(names, object))
        codes = codes.astype(_get_code_dtype(len(categories)))
        row_codes = np.empty(sum(len(indices) for _, indices in dictionaries), codes.dtype)
        start = 0
        for entries, indices in dictionaries:
            end = start + len(indices)
            if len(indices) > 0:
                entry_codes = codes[distinct_values.searchsorted(entries)]
                _columns.gather_entries(entry_codes, indices, row_codes[start:end])
            start = end
        return Values(row_codes, categories=list(categories))


def _get_max_magnitude(integers: Array) -> int:
    return max(int(integers.max(initial=0)), -int(integers.min(initial=0)))


def _find_common_dtype(arrays: list[Array]) -> Any:
    """Returns a dtype that represents every value of `arrays` exactly."""
    dtype_kinds = {array.dtype.kind for array in arrays}
    if len(dtype_kinds) <= 1:
        return np.result_type(*arrays) if arrays else np.float64
    if dtype_kinds == {"i", "u"} and all(int(array.max(initial=0)) < 2**63 for array in arrays):
        return np.int64
    if "O" in dtype_kinds:
        return object
    integer_arrays = [array for array in arrays if array.dtype.kind in "iu"]
    if all(_get_max_magnitude(array) <= 2**53 for array in integer_arrays):
        return np.float64
    return object


def _merge_categorical_values(parts: list[tuple[Array, Values]], row_count: int) -> Values:
    """Implements merge_values() for parts that are all categorical."""
    code_by_category: dict[str, int] = {}
    for _, values in parts:
        for category in values.categories or []:
            code_by_category.setdefault(category, len(code_by_category))
    codes = np.full(row_count, -1, _get_code_dtype(len(code_by_category)))
    for row_indices, values in parts:
        code_map = [code_by_category[category] for category in values.categories or []]
        if code_map == list(range(len(code_map))):
            codes[row_indices] = values.data
        else:
            # The last element maps the null code, -1, to itself.
            codes[row_indices] = np.array([*code_map, -1], codes.dtype).take(values.data)
    return Values(codes, categories=list(code_by_category))


def merge_values(
    parts: list[tuple[Array, Values]], row_count: int, *, force_nullable: bool = False
) -> Values:
    """Scatters (row indices, values) pairs into a column of `row_count` rows.

    Rows that no part covers are null. With `force_nullable`, an integer column is nullable even
    if it has no nulls, so that it has the same dtype in all batches of a result.
    """
    covers_all_rows = sum(len(values.data) for _, values in parts) == row_count
    if len(parts) == 1 and covers_all_rows and not force_nullable:
        _, values = parts[0]
        return values

    is_categorical = [values.categories is not None for _, values in parts]
    if parts and all(is_categorical):
        return _merge_categorical_values(parts, row_count)

    arrays = [values.data for _, values in parts]
    dtype = np.dtype(object if any(is_categorical) else _find_common_dtype(arrays))
    if dtype.kind not in "iu":
        data = np.full(row_count, np.nan if dtype.kind == "f" else None, dtype)
        for row_indices, values in parts:
            can_copy_directly = dtype.kind == "f" and values.null_mask is None
            data[row_indices] = values.data if can_copy_directly else values.to_objects()
        return Values(data)

    data = np.zeros(row_count, dtype)
    null_mask = np.ones(row_count, bool)
    for row_indices, values in parts:
        data[row_indices] = values.data
        null_mask[row_indices] = False if values.null_mask is None else values.null_mask
    return Values(data, null_mask if force_nullable or null_mask.any() else None)
