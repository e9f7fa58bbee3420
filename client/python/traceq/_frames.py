"""Builds a pandas frame from a result's pages, using the kinds and fields in its header."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from traceq import _columns
from traceq._api import Message
from traceq._columns import NULL_VALUE, Array
from traceq._values import FieldDecoder, Schema, Values, encode_categories, merge_values


@dataclass(frozen=True)
class Layout:
    """Selects the columns and rows of a frame."""

    include_kind: bool = False  # Adds the column "kind".
    include_ids: bool = True  # Adds FIELD_id beside the name in each reference field.
    explode: str | None = None  # The name of a list field. Each element becomes a row.


class _KindDecoder:
    """Decodes the records of one kind. `tables` has one Table for each page with that kind."""

    def __init__(self, schema: Schema, descriptor: Message, tables: list[Message]) -> None:
        self._schema = schema
        self._fields = list(descriptor.fields)
        self._tables = tables

    def _iterate_top_level_fields(self) -> Iterator[int]:
        """Yields field indices, skipping the element fields of lists and texts."""
        field_index = 0
        while field_index < len(self._fields):
            yield field_index
            field_index += 1 + self._fields[field_index].element_fields

    def _get_reading(self, field_index: int) -> str:
        type_index: int = self._fields[field_index].type
        return self._schema.readings[type_index]

    def _get_columns(self, field_index: int) -> list[Message]:
        return [table.columns[field_index] for table in self._tables]

    def find_list_field(self, name: str) -> int | None:
        """Returns the index of the list field `name`, or None if this kind has none."""
        for field_index in self._iterate_top_level_fields():
            if self._get_reading(field_index) == "list" and self._fields[field_index].name == name:
                return field_index
        return None

    def decode_lengths(self, field_index: int, table_row_counts: list[int]) -> Array:
        """Returns the length of a list or text field in each record."""
        parts = [np.empty(0, np.uint64)]
        for column, row_count in zip(self._get_columns(field_index), table_row_counts):
            if column.count:
                parts.append(_columns.decode_column(column))
            else:
                # A page leaves the column empty if all of its lengths are 0.
                parts.append(np.zeros(row_count, np.uint64))
        return np.concatenate(parts).astype(np.intp)

    def _decode_text(self, field_index: int) -> Values:
        """Decodes a field of lengths, whose UTF-8 bytes are in the next field."""
        lengths = _columns.decode_columns(self._get_columns(field_index))
        ends = np.cumsum(lengths).tolist()
        starts = [0, *ends]
        data = _columns.decode_columns(self._get_columns(field_index + 1), np.uint8).tobytes()
        return encode_categories([data[start:end].decode() for start, end in zip(starts, ends)])

    def _decode_tagged(self, decoder: FieldDecoder, field_index: int) -> Values:
        """Decodes a field whose values have their type tags in the previous field."""
        tags = _columns.decode_columns(self._get_columns(field_index - 1), np.uint8)
        bits = _columns.decode_columns(decoder.columns)
        # An inline value is an index into its page's texts. Rebase it to the texts of all pages.
        is_inline_type = np.array([reading == "inline" for reading in self._schema.readings])
        start = 0
        for table, column in zip(self._tables, decoder.columns):
            end = start + column.count
            if table.texts:
                is_inline = is_inline_type[tags[start:end]]
                bits[start:end][is_inline] += np.uint64(len(decoder.inline_texts))
                decoder.inline_texts.extend(table.texts)
            start = end
        return decoder.decode_tagged(tags, bits)

    def decode_fields(
        self, layout: Layout, list_index: int | None = None
    ) -> Iterator[tuple[str, Values]]:
        """Yields the name and values of each top-level field, except lists.

        With `list_index`, yields the element fields of the list at that field index instead.
        """
        field_indices = (
            self._iterate_top_level_fields()
            if list_index is None
            else range(list_index + 1, list_index + 1 + self._fields[list_index].element_fields)
        )
        for field_index in field_indices:
            descriptor = self._fields[field_index]
            decoder = FieldDecoder(self._schema, descriptor, self._get_columns(field_index))
            reading = self._get_reading(field_index)
            if not descriptor.name or reading == "list":
                continue
            if reading == "text":
                yield descriptor.name, self._decode_text(field_index)
            elif reading == "tagged":
                yield descriptor.name, self._decode_tagged(decoder, field_index)
            else:
                yield descriptor.name, decoder.decode_values()
            if reading == "reference" and layout.include_ids:
                yield f"{descriptor.name}_id", decoder.decode_ids()


def build_frame(schema: Schema, pages: list[Message], layout: Layout) -> pd.DataFrame:
    """Returns the records of `pages`, which are Columns messages, as one frame."""
    header = schema.header
    row_kinds = _columns.decode_columns([page.kinds for page in pages], np.uint8)
    tables_by_kind = defaultdict(list)
    for page in pages:
        for table in page.tables:
            tables_by_kind[table.kind].append(table)
    decoders = {
        kind.number: _KindDecoder(schema, kind, tables_by_kind[kind.number])
        for kind in header.kinds
    }

    # The columns that all kinds share come first.
    columns: dict[str, Values] = {}
    if header.has_times:
        columns["time"] = Values(_columns.decode_columns([page.times for page in pages]))
    if header.has_locations:
        locations = _columns.decode_columns([page.locations for page in pages])
        has_nulls = any(NULL_VALUE in page.locations.dictionary for page in pages)
        null_mask = locations == np.uint64(NULL_VALUE) if has_nulls else None
        columns["location"] = Values(locations, null_mask)
    if layout.include_kind:
        code_by_kind = np.zeros(256, np.int8 if len(decoders) < 127 else np.int16)
        code_by_kind[list(decoders)] = np.arange(len(decoders))
        kind_names = [kind.name for kind in header.kinds]
        columns["kind"] = Values(code_by_kind[row_kinds], categories=kind_names)

    # To explode a list, repeat each record once for each element.
    lists_by_kind: dict[int, tuple[int, Array]] = {}
    if layout.explode is not None:
        lists_by_kind, repeat_counts = _decode_list_lengths(
            layout.explode, decoders, row_kinds, pages
        )
        record_indices = np.repeat(np.arange(len(row_kinds)), repeat_counts)
        columns = {name: values.take_rows(record_indices) for name, values in columns.items()}
        row_kinds = row_kinds[record_indices]
        decoders = {kind_number: decoders[kind_number] for kind_number in lists_by_kind}

    # Fields of the same name in different kinds become parts of one column.
    parts_by_column = defaultdict(list)
    for kind_number, decoder in decoders.items():
        if tables_by_kind[kind_number]:
            row_indices = np.flatnonzero(row_kinds == kind_number)
        else:
            row_indices = np.empty(0, np.intp)
        fields = dict(decoder.decode_fields(layout))
        if kind_number in lists_by_kind:
            list_index, lengths = lists_by_kind[kind_number]
            parent_indices = np.repeat(np.arange(len(lengths)), lengths)
            fields = {name: values.take_rows(parent_indices) for name, values in fields.items()}
            for name, values in decoder.decode_fields(layout, list_index):
                field_name = f"{layout.explode}_{name}" if name in fields else name
                fields[field_name] = values
        for name, values in fields.items():
            column_name = f"own_{name}" if name in columns else name
            parts_by_column[column_name].append((row_indices, values))

    for name in list(parts_by_column):
        parts = parts_by_column.pop(name)
        is_partial = len(parts) < len(decoders)
        columns[name] = merge_values(parts, len(row_kinds), force_nullable=is_partial)
    return pd.DataFrame({name: values.to_pandas() for name, values in columns.items()}, copy=False)


def _decode_list_lengths(
    name: str, decoders: dict[int, _KindDecoder], record_kinds: Array, pages: list[Message]
) -> tuple[dict[int, tuple[int, Array]], Array]:
    """Decodes the lengths of the list field `name`.

    Returns a map from the number of each kind that has the list to its field index and lengths,
    and the length in every record (0 for the other kinds).
    """
    page_histograms = [
        np.bincount(_columns.decode_column(page.kinds).astype(np.uint8), minlength=256)
        for page in pages
    ]
    lists_by_kind = {}
    record_lengths = np.zeros(len(record_kinds), np.intp)
    for kind_number, decoder in decoders.items():
        list_index = decoder.find_list_field(name)
        if list_index is None:
            continue
        table_row_counts = [
            histogram[kind_number] for histogram in page_histograms if histogram[kind_number]
        ]
        lengths = decoder.decode_lengths(list_index, table_row_counts)
        record_lengths[record_kinds == kind_number] = lengths
        lists_by_kind[kind_number] = list_index, lengths
    if decoders and not lists_by_kind:
        raise ValueError(f"explode must name a list field of the result, got {name!r}")
    return lists_by_kind, record_lengths
