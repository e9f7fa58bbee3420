"""Shell completion, manual pages, name suggestions and the tutorial."""

import json
import os
import re
import shlex
import sys

import pytest
from support import SOURCE_DIRECTORY, run_command

COMPLETION_DIRECTORY = SOURCE_DIRECTORY / "client/cli/completion"


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("traceq pro", ["profile"]),
        ("traceq profile special_characters --s", ["--server", "--svg"]),
        ("traceq profile special_characters --format ", ["csv", "jsonl", "table"]),
        ("traceq profile special_characters --by pa", ["paradigm", "path"]),
        ("traceq info ri", ["ring/"]),
        ("traceq compare special_characters ring/", ["ring/clog2/", "ring/otf/", "ring/otf2/"]),
        ("traceq find ring/otf --from 1s ma", ["main"]),
        ("traceq series many ", ["load"]),
        (r"traceq find special_characters say\ ", ['say "hi" it\'s']),
        (r"traceq find special_characters \$", ["$(touch ran)`touch ran`"]),
    ],
)
@pytest.mark.parametrize(
    "shell",
    [pytest.param(name, marks=pytest.mark.requires(name)) for name in ("bash", "zsh", "fish")],
)
def test_shell_completion_lists_candidates(daemon, tmp_path, shell, line, expected):
    last_word = re.split(r"(?<!\\) ", line)[-1]
    script = {
        "bash": f"source {COMPLETION_DIRECTORY}/traceq.bash; "
        "COMP_LINE=$LINE; COMP_POINT=${#LINE}; "
        '_traceq traceq "$LAST"; for w in "${COMPREPLY[@]}"; do eval "printf \'%s\\n\' $w"; done',
        "zsh": "compadd() { print -rl -- ${@[$@[(i)--]+1,-1]} }; PREFIX=$LAST; words=(${(z)LINE}); "
        f"CURRENT=$(( $#words + ($#LAST == 0) )); source {COMPLETION_DIRECTORY}/_traceq",
        "fish": f"source {COMPLETION_DIRECTORY}/traceq.fish; complete -C $LINE",
    }[shell]
    environment = {
        **os.environ,
        "TRACEQ_SERVER": daemon.address,
        "LINE": line,
        "LAST": last_word,
        "HOME": str(tmp_path),
    }
    output = run_command(shell, "-c", script, env=environment, cwd=tmp_path).stdout
    assert [candidate for candidate in output.splitlines() if candidate] == expected
    assert not (tmp_path / "ran").exists()


@pytest.mark.requires("help2man", "man")
def test_manual_pages_document_all_flags(tmp_path):
    run_command(
        SOURCE_DIRECTORY / "cmake/make-manual-pages",
        ".",
        tmp_path,
        "traceq",
        "traceqd",
        "traceq-sample",
    )
    subcommands = run_command("traceq", "--complete", "").stdout.split()
    for command in (
        ["traceq"],
        ["traceqd"],
        ["traceqd", "index"],
        ["traceq-sample"],
        *(["traceq", subcommand] for subcommand in subcommands),
    ):
        name = "-".join(command)
        page = run_command("man", "--warnings", "--nh", "--nj", "-l", tmp_path / f"{name}.1")
        assert page.stderr == ""
        assert f"{name} - " in page.stdout
        for flag in re.findall(r"--[a-z-]+", run_command(*command, "--help").stdout):
            assert flag in page.stdout


def test_programs_match_python_package_version():
    [version] = re.findall(
        r'^version = "(.*)"', (SOURCE_DIRECTORY / "client/python/pyproject.toml").read_text(), re.M
    )
    for program in ("traceq", "traceqd", "traceq-sample"):
        assert run_command(program, "--version").stdout == f"{program} {version}\n"


@pytest.mark.parametrize(
    ("line", "expected_remedy"),
    [
        ("info lnog", 'did you mean "long"?'),
        ("info rnig/otf2", 'did you mean "ring/otf2" or "ring/otf"?'),
        ("info clog2", 'did you mean "ring/clog2"?'),
        ("info long/trace.otf2", 'did you mean "long/traces.otf2"?'),
        ("find ring/otf MIAN", 'did you mean "main"?'),
        ("events many --regions hihg", 'did you mean "high"?'),
        ("series many laod", 'did you mean "load"?'),
        ("events special_characters --locations '=1+2'", 'did you mean "=1+1"?'),
        ("series many temperature", "lists the metrics"),
        ("info nothing-like-it", "daemon's root"),
    ],
)
def test_misspelled_name_suggests_nearest_match(daemon, line, expected_remedy):
    result = daemon.run_traceq(*shlex.split(line), expected_status=1)
    assert expected_remedy in result.stderr


@pytest.mark.requires("mpicc", "eztrace")
def test_tutorial_commands_succeed(tmp_path):
    code_blocks = re.findall(
        r"```sh\n(.*?)```", (SOURCE_DIRECTORY / "docs/tutorial.md").read_text(), re.S
    )
    environment = {
        **os.environ,
        "PATH": f"{os.path.dirname(sys.executable)}:{os.environ['PATH']}",
        "CHECKOUT": str(SOURCE_DIRECTORY),
        "XDG_RUNTIME_DIR": str(tmp_path),
        "XDG_CACHE_HOME": str(tmp_path),
        "OMPI_ALLOW_RUN_AS_ROOT": "1",
        "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    }
    script = "trap 'kill $(jobs -p) 2>/dev/null || true' EXIT\n" + "".join(code_blocks)
    result = run_command("bash", "-ec", script, env=environment, cwd=tmp_path)
    assert "the late rank is 2\n" in result.stdout
    assert "MPI_Allreduce" in (tmp_path / "timeline.svg").read_text()
    exported = json.loads((tmp_path / "phase.json").read_text())
    assert any(event["ph"] == "f" for event in exported["traceEvents"])
