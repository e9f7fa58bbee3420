"""Terminal and SVG charts."""

import os
import re
import unicodedata
from xml.etree import ElementTree

import pytest
from support import run_in_terminal

SVG_NAMESPACE = "{http://www.w3.org/2000/svg}"
COLOR_ESCAPE = re.compile(r"\033\[[0-9;]*m")
# The trace, the CLI arguments, and a text that the chart must contain.
CHART_CASES = [
    ("sample:melt", ["timeline"], "MPI_Send"),
    ("sample:melt", ["profile"], "MPI_Send"),
    ("sample:melt", ["profile", "--by", "rank"], "rank 3"),
    ("sample:melt", ["matrix"], "2.1 MiB"),
    ("sample:melt", ["matrix", "--by", "collective"], "allreduce"),
    ("real:otf/otfvis-wrf", ["timeline"], "MPI_Bcast"),
    ("real:otf2/casita-cuda-simple", ["profile", "--by", "path"], "init_cuda"),
    ("real:otf2/tracer-stencil4d-64", ["matrix"], "MiB"),
    ("real:otf2/power9-occ", ["series", "occ_power_mem.1.power*"], "[W]"),
    ("real:otf2/pipit-pingpong-papi", ["series", "PAPI_TOT_CYC", "--rate"], "[#/s]"),
    ("generated:ring/clog2", ["timeline"], "main"),
    ("generated:many", ["timeline"], "ranks 0-"),
    ("generated:many", ["profile", "--by", "location"], "high"),
    ("generated:many", ["matrix"], "-999"),
    ("generated:many", ["series", "load"], "1000 series"),
    ("generated:special_characters", ["timeline"], "=1+1"),
    ("generated:special_characters", ["profile"], "<script>a&b</script>"),
    ("generated:special_characters", ["profile", "--by", "rank"], 'say "hi" it\'s'),
    ("generated:special_characters", ["series", "*red*"], r"\x1b[31mred"),
]
parametrize_charts = pytest.mark.parametrize(
    ("served_trace", "query", "expected"), CHART_CASES, indirect=["served_trace"]
)


def get_display_width(line):
    """Returns the number of terminal columns that `line` occupies."""
    return sum(2 if unicodedata.east_asian_width(char) == "W" else 1 for char in line)


def render_svg(daemon, *arguments):
    return ElementTree.fromstring(daemon.run_traceq(*arguments, "--svg", "-").stdout)


def collect_rectangles(chart):
    """Maps each title to the (width, fill color) of the rectangles that have it."""
    rectangles = {}
    for rectangle in chart.iter(f"{SVG_NAMESPACE}rect"):
        if len(rectangle):
            title = rectangle[0].text
            fill = (float(rectangle.get("width")), rectangle.get("fill"))
            rectangles.setdefault(title, []).append(fill)
    return rectangles


@parametrize_charts
def test_chart_fits_terminal(served_trace, query, expected):
    daemon, trace = served_trace
    command = daemon.build_command(query[0], trace, *query[1:])
    for columns, lines in [(24, 12), (61, 24), (132, 50)]:
        output = run_in_terminal(*command, columns=columns, lines=lines)
        assert COLOR_ESCAPE.search(output)
        text = COLOR_ESCAPE.sub("", output)
        assert "\033" not in text
        assert "\007" not in text
        assert max(map(get_display_width, text.splitlines())) <= columns
        assert len(text.splitlines()) < lines or "path" in query
    assert expected in text


@parametrize_charts
def test_no_color_and_pipe_produce_plain_text(served_trace, query, expected):
    daemon, trace = served_trace
    arguments = [query[0], trace, *query[1:]]
    plain_output = run_in_terminal(
        *daemon.build_command(*arguments), columns=132, lines=40, NO_COLOR="1"
    )
    assert "\033" not in plain_output
    assert expected in plain_output
    assert (
        daemon.run_traceq(*arguments, "--plot", env={**os.environ, "COLUMNS": "132"}).stdout
        == plain_output
    )
    table_output = run_in_terminal(
        *daemon.build_command(*arguments, "--format", "table"), columns=132, lines=40
    )
    assert daemon.run_traceq(*arguments).stdout == table_output != plain_output


@parametrize_charts
def test_svg_is_well_formed_and_escapes_names(served_trace, query, expected):
    daemon, trace = served_trace
    chart = render_svg(daemon, query[0], trace, *query[1:])
    tags = {element.tag.removeprefix(SVG_NAMESPACE) for element in chart.iter()}
    assert tags <= {"svg", "title", "rect", "text", "path", "g"}
    assert any(expected in text for text in chart.itertext())
    assert not re.search(r"\b(nan|inf)\b", ElementTree.tostring(chart, "unicode"))


def test_region_color_is_consistent_across_charts(sample_daemon):
    queries = [
        ["timeline", "melt"],
        ["timeline", "melt", "--from", "90%"],
        ["profile", "melt"],
        ["profile", "melt", "--by", "rank"],
    ]
    colors_by_region = {
        name: {
            color
            for query in queries
            for _, color in collect_rectangles(render_svg(sample_daemon, *query))[name]
        }
        for name in ("MPI_Allreduce", "Working", "MPI_Send")
    }
    assert all(len(region_colors) == 1 for region_colors in colors_by_region.values())
    assert len(set.union(*colors_by_region.values())) == 3


def test_bar_width_is_proportional_to_exclusive_time(sample_daemon):
    bars = collect_rectangles(render_svg(sample_daemon, "profile", "melt"))
    rows = sample_daemon.query_rows("profile", "melt")
    scale = bars[rows[0]["region"]][0][0] / int(rows[0]["exclusive_ticks"])
    for row in rows:
        assert bars[row["region"]][0][0] == pytest.approx(
            int(row["exclusive_ticks"]) * scale, abs=0.02
        )


def test_timeline_groups_consecutive_ranks(daemon):
    lines = run_in_terminal(
        *daemon.build_command("timeline", "many"), columns=80, lines=18, NO_COLOR="1"
    ).splitlines()
    assert [line.split() for line in lines[1:11]] == [
        ["ranks", f"{rank}-{rank + 99}", ("A" if rank < 500 else "B") * 64]
        for rank in range(0, 1000, 100)
    ]
    assert lines[13] == "AA low  BB high"


def test_heat_map_cells_match_rank_pairs(sample_daemon):
    lines = sample_daemon.run_traceq("matrix", "melt", "--plot").stdout.splitlines()
    assert [line.split()[-4:] for line in lines[2:6]] == [
        list(row) for row in (".84.", "8..4", "4..8", ".48.")
    ]


def test_plot_preserves_single_spike_among_1000_series(daemon):
    lines = daemon.run_traceq("series", "many", "load", "--plot").stdout.splitlines()
    label, top_row = lines[2].split("+")
    assert label.strip() == "100"
    assert top_row == " " * 32 + ":"


def test_empty_result_and_invalid_arguments_draw_no_chart(daemon, tmp_path):
    assert "nothing to draw" in daemon.run_traceq("matrix", "long", "--plot").stdout
    assert (
        "nothing to draw"
        in daemon.run_traceq("timeline", "special_characters", "--from", "1h", "--plot").stdout
    )
    daemon.run_traceq("profile", "special_characters", "--plot", "--limit", 1, expected_status=2)
    daemon.run_traceq(
        "series", "special_characters", "absent", "--svg", tmp_path / "x.svg", expected_status=1
    )
    assert list(tmp_path.iterdir()) == []
