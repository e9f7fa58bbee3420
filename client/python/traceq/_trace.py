"""The query methods of a trace. Each only builds a request; see docs/analyses.md for semantics."""

from __future__ import annotations

import abc
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from numbers import Integral
from typing import TYPE_CHECKING, Any, Generic, Literal, TypedDict, TypeVar, Union

import pandas as pd

from traceq import _api
from traceq._connection import Connection
from traceq._frames import Layout
from traceq._result import QueryResult

if TYPE_CHECKING:
    from typing_extensions import Unpack

# An absolute tick, or an offset from the first event such as "1.5s", "20ms" or "50%".
Time = Union[int, str, None]
Names = Union[str, Iterable[str]]
Grouping = Literal["location", "rank", "node", "all"]
Output = TypeVar("Output")


class Options(TypedDict, total=False):
    limit: int
    cursor: str | None  # `attrs["cursor"]` of a frame that the same query returned.
    explode: str  # The name of a list field. The frame has one row for each element.


class Scope(Options, total=False):
    start: Time  # The window is [start, end).
    end: Time
    locations: int | str | Iterable[int | str]  # Ids, "rank:0-7", or names.


class Source(Scope, total=False):
    transform: Literal["relative", "delta", "rate"]
    modulus: int | str
    mode: str
    log: str
    log_start: str  # The time of the trace's first event on the log's clock.


@dataclass(frozen=True)
class Anomaly:
    name: str
    count: int
    loses_data: bool
    description: str
    examples: list[str]


@dataclass(frozen=True)
class Info:
    trace: str
    format: str
    complete: bool
    begin: int
    end: int
    ticks_per_second: int
    events: int
    locations: int
    definitions: int
    index_bytes: int
    anomalies: list[Anomaly]
    properties: dict[str, str]
    event_counts: dict[str, int]


def _format_time(parameter: str, time: Time) -> str | None:
    """Returns `time` in the API's syntax. `parameter` is its name in the error message."""
    if isinstance(time, Integral):
        return f"@{time}"
    if time is None or isinstance(time, str):
        return time
    raise TypeError(f'{parameter} must be an integer tick or a string such as "1.5s", got {time!r}')


def _to_string_list(items: Any) -> list[str]:
    """Converts a string, an integer or an iterable of them to a list of strings."""
    if isinstance(items, (str, Integral)):
        return [str(items)]
    return [str(item) for item in items]


def _parse_enum(parameter: str, prefix: str, name: str | None, default: str | None = None) -> int:
    """Returns the enum value PREFIX_NAME, or 0 (unspecified) if `name` is None or `default`.

    `parameter` is the argument's name in the error message.
    """
    if name is None or name == default:
        return 0
    try:
        return _api.get_enum_value(f"{prefix}_{name.upper()}")
    except KeyError:
        raise ValueError(f"unsupported value for {parameter}: {name!r}") from None


def _pop_selection(keywords: dict[str, Any]) -> dict[str, Any]:
    """Removes the window and locations from `keywords`, and returns the request's `selection`."""
    locations = keywords.pop("locations", None)
    start = _format_time("start", keywords.pop("start", None))
    end = _format_time("end", keywords.pop("end", None))
    # In the API an empty list selects all locations, so an empty argument becomes "!*" (none).
    selectors = [] if locations is None else (_to_string_list(locations) or ["!*"])
    return {"from": start or "", "to": end or "", "locations": selectors}


def _pop_source(metric: str, keywords: dict[str, Any]) -> dict[str, Any]:
    """Removes the metric options from `keywords`, and returns the request's `source`."""
    return {
        "metric": metric,
        "transform": _parse_enum("transform", "TRANSFORM", keywords.pop("transform", None)),
        "modulus": str(keywords.pop("modulus", "")),
        "mode": keywords.pop("mode", None),
        "log": keywords.pop("log", None),
        "start": keywords.pop("log_start", None),
    }


class _QueryMethods(abc.ABC, Generic[Output]):
    """The query methods that `Trace` and `Batches` share. Subclasses choose the return type."""

    def __init__(self, connection: Connection, path: str) -> None:
        self._connection = connection
        self.path = path

    @abc.abstractmethod
    def _read_result(self, result: QueryResult) -> Output: ...

    def _run_query(
        self,
        method: str,
        user_keywords: Any,
        *,
        include_kind: bool = False,
        include_ids: bool = True,
        **fields: Any,
    ) -> Output:
        """Calls the RPC `method` with the request fields `fields`.

        `user_keywords` are the query method's `Options`, `Scope` or `Source` keyword arguments.
        An unknown one raises TypeError.
        """
        keywords = dict(user_keywords)
        request_class = _api.get_message_class(f"{method}Request")
        if "metric" in fields:
            fields["source"] = _pop_source(fields.pop("metric"), keywords)
        if "selection" in request_class.DESCRIPTOR.fields_by_name:
            fields["selection"] = _pop_selection(keywords)
        fields["options"] = {
            "limit": keywords.pop("limit", 0),
            "cursor": keywords.pop("cursor", None),
            "encoding": _api.get_enum_value(self._connection.endpoint.get_encoding()),
        }
        layout = Layout(include_kind, include_ids, keywords.pop("explode", None))
        if keywords:
            raise TypeError(f"unexpected keyword argument {next(iter(keywords))!r}")
        request = request_class(trace=self.path, **fields)
        return self._read_result(QueryResult(self._connection, method, request, layout))

    def definitions(
        self, kinds: Names = (), *, name: str = "", local: bool = False, **options: Unpack[Options]
    ) -> Output:
        """Returns definitions, such as regions and locations. `name` may be a glob pattern."""
        return self._run_query(
            "ReadDefinitions",
            options,
            include_kind=True,
            kinds=_to_string_list(kinds),
            name=name,
            local=local,
        )

    def events(
        self,
        *,
        kinds: Names = (),
        regions: Names = (),
        unsorted: bool = False,
        open_frames: bool = False,
        stream: Literal["events", "markers", "snapshots", "statistics"] = "events",
        ids: bool = False,
        **scope: Unpack[Scope],
    ) -> Output:
        """Returns records in time order. `ids` adds a FIELD_id column beside each name."""
        return self._run_query(
            "ReadEvents",
            scope,
            include_kind=True,
            include_ids=ids,
            kinds=_to_string_list(kinds),
            regions=_to_string_list(regions),
            unsorted=unsorted,
            open_frames=open_frames,
            stream=_parse_enum("stream", "RECORD_STREAM", stream),
        )

    def slices(self, **scope: Unpack[Scope]) -> Output:
        """Returns the begin and end of each call frame, clipped so that they nest and balance."""
        return self._run_query("ReadSlices", scope)

    def metrics(
        self, name: str = "", *, each_series: bool = False, **scope: Unpack[Scope]
    ) -> Output:
        """Lists the metrics with their types, units and sample counts."""
        return self._run_query("ListMetrics", scope, name=name, each_series=each_series)

    def series(
        self,
        metric: str,
        *,
        bins: int = 0,
        changes_only: bool = False,
        edges: bool = False,
        max_series: int = 0,
        max_metrics: int = 0,
        **source: Unpack[Source],
    ) -> Output:
        """Returns the samples of `metric`, aggregated into `bins` time bins unless that is 0.

        For charts, `max_series` merges the series of each metric that has more than that many,
        and `max_metrics` limits the number of metrics.
        """
        return self._run_query(
            "ReadSeries",
            source,
            metric=metric,
            bins=bins,
            changes_only=changes_only,
            edges=edges,
            max_series=max_series,
            max_metrics=max_metrics,
        )

    def integrate(
        self,
        metric: str,
        *,
        by_region: bool = False,
        regions: Names = (),
        exclusive: bool = False,
        each_series: bool = False,
        **source: Unpack[Source],
    ) -> Output:
        """Returns the integral, mean, minimum, maximum and delta of `metric`."""
        return self._run_query(
            "SummarizeSeries",
            source,
            metric=metric,
            by_region=by_region,
            regions=_to_string_list(regions),
            exclusive=exclusive,
            each_series=each_series,
        )

    def profile(
        self,
        *,
        key: Literal["region", "path", "paradigm", "context"] = "region",
        by: Grouping = "all",
        inclusive: bool = False,
        top: int = 0,
        max_groups: int = 0,
        **scope: Unpack[Scope],
    ) -> Output:
        """Returns visit counts and inclusive and exclusive ticks, grouped by `key` and `by`.

        For charts, `max_groups` merges adjacent groups until at most that many remain.
        """
        return self._run_query(
            "ReadProfile",
            scope,
            key=_parse_enum("key", "PROFILE_KEY", key, "region"),
            grouping=_parse_enum("by", "GROUPING", by),
            inclusive=inclusive,
            top=top,
            max_groups=max_groups,
        )

    def timeline(
        self,
        bins: int = 20,
        *,
        by: Grouping = "location",
        equal_bins: bool = False,
        max_rows: int = 0,
        **scope: Unpack[Scope],
    ) -> Output:
        """Returns the dominant region for each location and time bin."""
        return self._run_query(
            "ReadTimeline",
            scope,
            bins=bins,
            grouping=_parse_enum("by", "GROUPING", by),
            equal_bins=equal_bins,
            max_rows=max_rows,
        )

    def stack(self, at: Time = None, **scope: Unpack[Scope]) -> Output:
        """Returns the call stacks at the time `at`, by default the end."""
        return self._run_query("ReadStacks", scope, at=_format_time("at", at))

    def matrix(
        self,
        view: Literal["ranks", "nodes", "sizes", "collectives"] = "ranks",
        *,
        max_side: int = 0,
        sum_ranks: bool = False,
        **scope: Unpack[Scope],
    ) -> Output:
        """Returns message and byte counts, grouped by `view`.

        For charts, `max_side` merges the ranks or nodes into at most that many blocks.
        `sum_ranks` sums each collective operation over all ranks.
        """
        return self._run_query(
            "ReadMatrix",
            scope,
            view=_parse_enum("view", "MATRIX_VIEW", view, "ranks"),
            max_side=max_side,
            sum_ranks=sum_ranks,
        )

    def messages(self, *, only_unmatched: bool = False, **scope: Unpack[Scope]) -> Output:
        """Returns each send with its matching receive."""
        return self._run_query("MatchMessages", scope, only_unmatched=only_unmatched)

    def waits(self, **scope: Unpack[Scope]) -> Output:
        """Returns the wait times, grouped by waiting rank, causing rank and call."""
        return self._run_query("ReadWaits", scope)

    def find(
        self,
        regions: Names,
        *,
        longest: int = 0,
        nth: int = 0,
        histogram: bool = False,
        **scope: Unpack[Scope],
    ) -> Output:
        """Returns the `longest` visits (by default 10), the `nth`, or a duration histogram."""
        return self._run_query(
            "FindVisits",
            scope,
            regions=_to_string_list(regions),
            longest=longest,
            nth=nth,
            histogram=histogram,
        )

    def compare(
        self, other: str | Trace, *, inclusive: bool = False, **scope: Unpack[Scope]
    ) -> Output:
        """Compares this trace's profile with the profile of `other`."""
        return self._run_query(
            "CompareProfiles",
            scope,
            other_trace=other if isinstance(other, str) else other.path,
            inclusive=inclusive,
        )


class Batches(_QueryMethods[Iterator[pd.DataFrame]]):
    """A trace whose queries each return an iterator of frames.

    Discarding the iterator, for example by leaving the loop, cancels the query in the daemon.
    """

    def __init__(self, connection: Connection, path: str, rows: int) -> None:
        super().__init__(connection, path)
        self._rows_per_batch = rows

    def _read_result(self, result: QueryResult) -> Iterator[pd.DataFrame]:
        return result.read_batches(self._rows_per_batch)


class Trace(_QueryMethods[pd.DataFrame]):
    """A trace whose queries each return one frame."""

    def _read_result(self, result: QueryResult) -> pd.DataFrame:
        return result.read_all()

    def __repr__(self) -> str:
        return f"<Trace {self.path!r} at {self._connection.endpoint.address}>"

    def batches(self, rows: int = 1_000_000) -> Batches:
        """Returns a view whose queries yield frames of about `rows` rows.

        Use it for results that do not fit in memory.
        """
        return Batches(self._connection, self.path, max(1, rows))

    def info(self) -> Info:
        """Returns the trace's counts, time range, properties and anomalies."""
        request = _api.get_message_class("IndexTraceRequest")(trace=self.path)
        *_, last_response = self._connection.stream_responses("IndexTrace", request)
        info = last_response.info
        summary = info.summary
        anomalies = [
            Anomaly(
                name=anomaly.name,
                count=anomaly.count,
                loses_data=anomaly.loses_data,
                description=anomaly.description,
                examples=list(anomaly.examples),
            )
            for anomaly in info.anomalies
        ]
        return Info(
            trace=info.trace,
            format=info.format,
            complete=summary.complete,
            begin=summary.begin,
            end=summary.end,
            ticks_per_second=summary.ticks_per_second,
            events=info.events,
            locations=info.locations,
            definitions=info.definitions,
            index_bytes=info.index_bytes,
            anomalies=anomalies,
            properties={entry.name: entry.value for entry in info.properties},
            event_counts=dict(info.event_counts),
        )
