"""Reads the result of a query, as one frame or in batches."""

from __future__ import annotations

from collections.abc import Iterator

import pandas as pd

from traceq._api import Message
from traceq._connection import Connection
from traceq._errors import LostDataWarning, NoteWarning, warn_caller
from traceq._frames import Layout, build_frame
from traceq._values import Schema


class QueryResult:
    """The record stream of one request. It can be read once."""

    def __init__(
        self, connection: Connection, method: str, request: Message, layout: Layout
    ) -> None:
        self._connection = connection
        self._method = method
        self._request = request
        self._layout = layout
        self._notes: list[str] = []
        self._finished = False

    def _read_pages(self) -> Iterator[tuple[Schema, Message]]:
        """Yields the schema and each page's Columns message. Only the first may be empty.

        Updates the request's cursor and limit after each page, so that a retry resumes there.
        """
        options = self._request.options
        schema = None
        for response in self._connection.stream_responses(self._method, self._request):
            page = response.page
            if page.HasField("indexing"):
                continue
            is_first_page = schema is None
            if schema is None:
                schema = Schema(page.header)
                if not page.header.trace.complete:
                    message = f"trace {self._request.trace} lost data; see info().anomalies"
                    warn_caller(message, LostDataWarning)
            for name in page.names:
                schema.names[name.type, name.id] = name.text
            for note in page.notes:
                if note not in self._notes:
                    self._notes.append(note)
                    warn_caller(note, NoteWarning)
            record_count = page.columns.kinds.count
            options.cursor = page.cursor
            self._finished = page.finished
            reached_limit = 0 < options.limit <= record_count
            if options.limit:
                options.limit -= record_count
            if record_count or is_first_page:
                yield schema, page.columns
            if reached_limit:
                return

    def _build_frame(self, schema: Schema, pages: list[Message]) -> pd.DataFrame:
        frame = build_frame(schema, pages, self._layout)
        summary = schema.header.trace
        frame.attrs = {
            "complete": summary.complete,
            "begin": summary.begin,
            "end": summary.end,
            "ticks_per_second": summary.ticks_per_second,
            "notes": list(self._notes),
            "totals": dict(schema.header.totals),
            "cursor": None if self._finished else self._request.options.cursor,
        }
        return frame

    def read_all(self) -> pd.DataFrame:
        """Returns all records as one frame."""
        pages = list(self._read_pages())
        schema, _ = pages[0]
        return self._build_frame(schema, [columns for _, columns in pages])

    def read_batches(self, min_record_count: int) -> Iterator[pd.DataFrame]:
        """Yields frames of whole pages.

        Each frame except the last has at least `min_record_count` records, and exceeds that by
        less than one page.
        """
        pages: list[Message] = []
        buffered_count = 0
        for schema, columns in self._read_pages():
            pages.append(columns)
            buffered_count += columns.kinds.count
            if buffered_count >= min_record_count:
                yield self._build_frame(schema, pages)
                pages = []
                buffered_count = 0
        if buffered_count:
            yield self._build_frame(schema, pages)
