"""Tests the Python package against the CLI, which has an independent wire format decoder."""

import dataclasses
import math
import os
import pickle
import re
import shutil
import sys

import pandas as pd
import pytest
from support import SOURCE_DIRECTORY, Daemon, run_command

import traceq

pytestmark = pytest.mark.filterwarnings("ignore::traceq.NoteWarning")

# Pairs of CLI arguments and the equivalent Python query.
QUERIES = [
    (["events"], lambda trace: trace.events(ids=True)),
    (
        ["events", "--unsorted", "--from", "40%", "--locations", "rank:0"],
        lambda trace: trace.events(ids=True, unsorted=True, start="40%", locations="rank:0"),
    ),
    (["snapshots"], lambda trace: trace.events(stream="snapshots", ids=True)),
    (["defs"], lambda trace: trace.definitions()),
    (["metrics", "--series"], lambda trace: trace.metrics(each_series=True)),
    (
        ["profile", "--by", "path,rank", "--top", "3"],
        lambda trace: trace.profile(key="path", by="rank", top=3),
    ),
    (["timeline", "--bins", "7"], lambda trace: trace.timeline(7)),
    (["stack", "--at", "50%"], lambda trace: trace.stack("50%")),
    (["matrix"], lambda trace: trace.matrix()),
    (["matrix", "--by", "size"], lambda trace: trace.matrix("sizes")),
    (["messages"], lambda trace: trace.messages()),
    (["waits"], lambda trace: trace.waits()),
    (["find", "*", "--longest", "4"], lambda trace: trace.find("*", longest=4)),
]
SERIES_QUERIES = [
    (["series", "*"], lambda trace: trace.series("*")),
    (["series", "*", "--deltas"], lambda trace: trace.series("*", transform="delta")),
    (["series", "*", "--bins", "9"], lambda trace: trace.series("*", bins=9)),
    (["integrate", "*", "--by-region"], lambda trace: trace.integrate("*", by_region=True)),
]


def is_same_value(actual, expected):
    """Compares the frame cell `actual` with the JSON value `expected` from the CLI."""
    if expected is None or expected == "NaN":
        return pd.isna(actual) or actual == expected
    if isinstance(actual, float):
        if isinstance(expected, float) or math.isinf(actual):
            return actual == float(expected)
        return actual == int(expected)
    return str(actual) == str(expected)


def assert_frame_matches_rows(frame, expected_rows):
    assert len(frame) == len(expected_rows)
    columns = {name: frame[name].astype(object).tolist() for name in frame}
    for row_index, row in enumerate(expected_rows):
        scalars = {name: value for name, value in row.items() if not isinstance(value, list)}
        assert {name for name, value in scalars.items() if value is not None} <= set(columns)
        for name, column in columns.items():
            assert is_same_value(column[row_index], scalars.get(name)), (
                name,
                column[row_index],
                row,
            )


def assert_queries_match_cli(served_trace, queries):
    daemon, name = served_trace
    with traceq.connect(daemon.address) as client:
        for arguments, query in queries:
            assert_frame_matches_rows(
                query(client[name]), daemon.query_rows(arguments[0], name, *arguments[1:])
            )


@pytest.mark.parametrize(
    "served_trace",
    [
        "sample:melt",
        "generated:special_characters",
        "generated:random0",
        "generated:ring/otf",
        "generated:ring/clog2",
        "real:otf2/casita-cuda-simple",
        "real:otf/vt-jacobi-mpi-cuda",
    ],
    indirect=True,
)
def test_frames_match_cli(served_trace):
    assert_queries_match_cli(served_trace, QUERIES)


@pytest.mark.parametrize(
    "served_trace",
    ["generated:special_characters", "generated:random1", "real:otf2/pipit-pingpong-papi"],
    indirect=True,
)
def test_series_match_cli(served_trace):
    assert_queries_match_cli(served_trace, SERIES_QUERIES)


def test_compare_traces_and_info_return_expected_values(daemon):
    client = traceq.connect(daemon.address)
    assert_frame_matches_rows(
        client["ring/otf"].compare(client["ring/otf2"]),
        daemon.query_rows("compare", "ring/otf", "ring/otf2"),
    )
    assert_frame_matches_rows(client.traces("ring"), daemon.query_rows("ls", "ring"))
    info = client["long"].info()
    assert (info.events, info.locations, info.complete) == (4_000_000, 4, True)


def test_names_are_categorical_and_uint64_is_exact(daemon):
    trace = traceq.connect(daemon.address)["special_characters"]
    events = trace.events(locations=[0])
    assert {name: str(events[name].dtype) for name in ("time", "kind", "region", "bytes")} == {
        "time": "uint64",
        "kind": "category",
        "region": "category",
        "bytes": "UInt64",
    }
    assert "=1+1" in events.region.cat.categories
    assert trace.series("=1+1", locations=0).value.tolist() == [2**64 - 5]
    assert len(trace.events(locations=[])) == 0
    assert list(trace.events(start=10**9).columns) == list(events.columns)


@pytest.mark.parametrize(
    ("served_trace", "field", "keys"),
    [
        ("generated:random2", "attributes", ["attribute", "type", "value"]),
        ("generated:random2", "values", ["type", "value"]),
        ("real:otf2/casita-cuda-simple", "attributes", ["attribute", "type", "value"]),
    ],
    indirect=["served_trace"],
)
def test_explode_returns_one_row_per_list_element(served_trace, field, keys):
    daemon, name = served_trace
    frame = traceq.connect(daemon.address)[name].events(explode=field)
    expected_rows = []
    for row in daemon.query_rows("events", name):
        for element in row.get(field) or []:
            element_fields = element if isinstance(element, dict) else {"value": element}
            expected_rows.append({"time": row["time"], "kind": row["kind"], **element_fields})
    assert expected_rows
    element_columns = [key for key in keys if key in expected_rows[0]]
    assert_frame_matches_rows(frame[["time", "kind", *element_columns]], expected_rows)


def test_batches_limits_and_compression_return_same_rows(daemon):
    client = traceq.connect(daemon.address)
    trace = client["long"]
    expected = trace.events(end="10%").astype({"region": str})
    batches = list(trace.batches(50_000).events(end="10%"))
    assert 4 < len(batches) <= 9
    assert pd.concat(batches, ignore_index=True).astype({"region": str}).equals(expected)

    first_part = trace.events(end="10%", limit=70_001)
    second_part = trace.events(end="10%", cursor=first_part.attrs["cursor"])
    assert (len(first_part), second_part.attrs["cursor"]) == (70_001, None)
    assert [*first_part.time, *second_part.time] == expected.time.tolist()

    # A remote connection requests compressed columns.
    client._connection.endpoint = dataclasses.replace(client._connection.endpoint, is_local=False)
    assert trace.events(end="10%").astype({"region": str}).equals(expected)


def test_slices_resume_from_cursor(daemon):
    trace = traceq.connect(daemon.address)["random0"]
    parts, cursor = [], None
    while not parts or cursor:
        parts.append(trace.slices(start="20%", limit=97, cursor=cursor))
        cursor = parts[-1].attrs["cursor"]
    assert len(parts) > 2
    expected_rows = trace.slices(start="20%").astype(object).values.tolist()
    assert pd.concat(parts).astype(object).values.tolist() == expected_rows


def test_failures_raise(daemon, tmp_path):
    trace = traceq.connect(daemon.address)["special_characters"]
    with pytest.raises(traceq.TraceqError, match=r"did you mean .*x1b") as raised:
        trace.find("31mred")
    assert raised.value.code == "NOT_FOUND"
    with pytest.raises(TypeError, match="strat"):
        trace.profile(strat="1s")
    with pytest.raises(TypeError, match=r"start must be an integer tick .* got 1\.5"):
        trace.profile(start=1.5)
    with pytest.raises(traceq.TraceqError, match="cannot connect to a daemon"):
        traceq.connect(f"unix:{tmp_path}/none").traces()


def test_error_has_details_and_survives_pickling(daemon):
    with pytest.raises(traceq.TraceqError) as raised:
        traceq.connect(daemon.address)["special_characters"].find("r\u00e9gion")
    for error in (raised.value, pickle.loads(pickle.dumps(raised.value))):
        assert (error.code, error.reason) == ("NOT_FOUND", "UNKNOWN_NAME")
        assert (error.field, error.value) == ("regions", "r\u00e9gion")
        assert "definitions(" not in error.message


@pytest.mark.parametrize(
    ("query", "expected_remedy"),
    [
        (lambda trace: trace.timeline(100_001), "see the parameter `bins`"),
        (lambda trace: trace.events(end="soon"), "see the parameter `end`"),
        (lambda trace: trace.series("*", log_start="0"), "pass the parameter `log`"),
        (lambda trace: trace.find("absent"), 'definitions("region") lists the regions'),
        (lambda trace: trace.events(locations="absent"), 'definitions("location") lists'),
        (lambda trace: trace.series("absent"), "metrics() lists the metrics"),
        (lambda trace: trace.compare("absent"), "Client.traces() lists the traces"),
    ],
)
def test_error_names_python_remedy(daemon, query, expected_remedy):
    with pytest.raises(traceq.TraceqError) as raised:
        query(traceq.connect(daemon.address)["special_characters"])
    assert expected_remedy in str(raised.value)
    assert "traceq " not in str(raised.value)
    assert "--" not in str(raised.value)


def test_lost_data_warning_points_at_caller(generated_trace_directory, tmp_path):
    shutil.copytree(generated_trace_directory / "special_characters", tmp_path / "incomplete")
    (tmp_path / "incomplete/traces/0.evt").unlink()
    with Daemon(tmp_path) as daemon:
        trace = traceq.connect(daemon.address)["incomplete"]
        for read_frame in (lambda: trace.events(), lambda: next(trace.batches().events())):
            with pytest.warns(traceq.LostDataWarning) as caught:
                assert not read_frame().attrs["complete"]
            warning = caught.pop(traceq.LostDataWarning)
            assert warning.filename == __file__
            assert warning.lineno == read_frame.__code__.co_firstlineno


def test_chart_parameters_fold_results(daemon, sample_daemon):
    trace = traceq.connect(sample_daemon.address)["melt"]
    matrix = trace.matrix(max_side=1)
    assert matrix["bytes"].tolist() == [trace.matrix()["bytes"].sum()]
    collectives = trace.matrix("collectives", sum_ranks=True)
    assert len(collectives) == trace.matrix("collectives").operation.nunique()
    profile = trace.profile(by="location", max_groups=1)
    assert set(profile["groups"]) == {trace.info().locations}

    client = traceq.connect(daemon.address)
    series = client["many"].series("load", bins=3, max_series=1)
    assert len(series) == 3
    assert series["series"].max() > 1
    series = client["random1"].series("*", bins=3, max_series=1, max_metrics=1)
    assert series.attrs["totals"]["omitted_metrics"] > 0


def test_packaged_descriptors_match_proto_files(tmp_path):
    run_command(
        "protoc",
        "-I",
        SOURCE_DIRECTORY / "proto",
        "--include_imports",
        "-o",
        tmp_path / "api",
        "traceq/v1/service.proto",
    )
    packaged_descriptors = SOURCE_DIRECTORY / "client/python/traceq/api.binpb"
    assert (tmp_path / "api").read_bytes() == packaged_descriptors.read_bytes()


@pytest.mark.parametrize("install_source", ["checkout", "wheel", "git"])
def test_documented_example_runs_after_pip_install(sample_daemon, tmp_path, install_source):
    package = tmp_path / "clone/client/python"
    shutil.copytree(SOURCE_DIRECTORY / "client/python", package)
    pip = [sys.executable, "-m", "pip"]
    offline_flags = ["--no-index", "--no-deps", "--no-build-isolation", "--no-cache-dir"]
    if install_source == "wheel":
        run_command(*pip, "wheel", *offline_flags, "-w", tmp_path, package)
        [package] = tmp_path.glob("*.whl")
    elif install_source == "git":
        run_command(
            "sh",
            "-c",
            "git init && git add . && git -c user.name=t -c user.email=t commit -m t",
            cwd=tmp_path / "clone",
        )
        package = f"git+file://{tmp_path}/clone#subdirectory=client/python"
    run_command(*pip, "install", *offline_flags, "--target", tmp_path / "site", package)
    assert (tmp_path / "site/traceq/py.typed").exists()
    [example] = re.findall(
        r"```python\n(.*?)```", (SOURCE_DIRECTORY / "docs/python.md").read_text(), re.S
    )
    environment = {
        **os.environ,
        "PYTHONPATH": str(tmp_path / "site"),
        "TRACEQ_SERVER": sample_daemon.address,
    }
    output = run_command(
        sys.executable, "-c", example + "print(enters, len(members) > 0)", env=environment
    ).stdout
    assert output.endswith("5508 True\n")
