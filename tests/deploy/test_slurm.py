"""The Slurm scripts, on a real single-node Slurm on loopback."""

import contextlib
import os
import pwd
import shutil
import socket
import subprocess
from pathlib import Path

import pytest
from conftest import run_shell
from support import (
    SOURCE_DIRECTORY,
    Daemon,
    collect_query_results,
    find_free_port,
    run_command,
    wait_until,
)

SMALL_JOB_FLAGS = ["--cpus-per-task=1", "--mem=400M"]


@pytest.fixture
def scripts(directory, monkeypatch):
    """Starts Slurm, and yields the directory of the installed Slurm scripts."""
    run_shell(
        f"cmake --install {SOURCE_DIRECTORY}/build --prefix {directory}/usr; cp -r {SOURCE_DIRECTORY}/docs/sample {directory}/traces"
    )
    scripts = directory / "usr/share/traceq/slurm"
    (directory / "epilog").write_text(
        f"#!/bin/sh\nTRACEQ_SBATCH_FLAGS='{' '.join(SMALL_JOB_FLAGS)}' exec {scripts}/epilog\n"
    )
    (directory / "epilog").chmod(0o755)
    host = socket.gethostname().split(".")[0]
    (directory / "slurm.conf").write_text(
        f"""
        ClusterName=test
        SlurmctldHost={host}(127.0.0.1)
        SlurmctldPort={find_free_port()}
        SlurmdPort={find_free_port()}
        CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
        SlurmUser=root
        AuthInfo=socket={directory}/munge.socket
        StateSaveLocation={directory}/state
        SlurmdSpoolDir={directory}/spool
        SlurmctldPidFile={directory}/slurmctld.pid
        SlurmdPidFile={directory}/slurmd.pid
        ProctrackType=proctrack/pgid
        SelectType=select/cons_tres
        SchedulerParameters=batch_sched_delay=0,sched_interval=1
        SlurmdParameters=config_overrides
        Epilog={directory}/epilog
        NodeName={host} NodeAddr=127.0.0.1 CPUs=2 RealMemory=2000
        PartitionName=all Nodes=ALL Default=YES
        """
    )
    monkeypatch.setenv("SLURM_CONF", str(directory / "slurm.conf"))
    monkeypatch.chdir(directory)
    run_command("mungekey", "--keyfile", directory / "munge.key")
    munged = [
        "munged",
        "--foreground",
        "--force",
        *(
            f"--{name}={directory}/munge.{name.split('-')[0]}"
            for name in ("socket", "key-file", "pid-file", "seed-file")
        ),
    ]
    with contextlib.ExitStack() as stack:
        for command in (munged, ["slurmctld", "-D"], ["slurmd", "-D"]):
            stack.callback(stack.enter_context(subprocess.Popen(command)).terminate)
            wait_until((directory / "munge.socket").exists)
        wait_until(
            lambda: run_command("sinfo", "-h", "-o", "%t", expected_status=None).stdout == "idle\n"
        )
        yield scripts


def wait_for_jobs():
    wait_until(lambda: run_command("squeue", "-h").stdout == "", 120)


def assert_serves_as_if_unsharded(directory, index):
    with (
        Daemon(directory / "traces") as unsharded,
        Daemon(directory / "traces", index_directory=index) as sharded,
    ):
        assert collect_query_results(sharded, "melt") == collect_query_results(unsharded, "melt")
        assert sharded.get_log_events("indexed") == []


def test_job_array_builds_same_index_after_failed_task(scripts, directory, monkeypatch):
    monkeypatch.setenv("TRACEQ_INDEX_DIR", str(directory / "index"))
    submit = [scripts / "index-trace", "traces/melt", 3, *SMALL_JOB_FLAGS]
    last = int(run_command(*submit, "--hold").stdout)
    array = next(
        int(id_)
        for id_ in run_command("squeue", "-h", "-o", "%F").stdout.split()
        if int(id_) != last
    )
    run_command("scancel", f"{array}_1")
    run_command("scontrol", "release", f"{array},{last}", expected_status=None)
    wait_for_jobs()
    assert "missing 1 of 3 shards: 1;" in (directory / f"slurm-{last}.out").read_text()

    run_command(*submit)
    wait_for_jobs()
    assert len(list((directory / "index").glob("*-of-3"))) == 3
    assert_serves_as_if_unsharded(directory, directory / "index")


def test_epilog_indexes_as_job_user(scripts, directory):
    name = f"traceq{os.getpid()}"
    run_command("useradd", "--create-home", "--home-dir", directory / "home", name)
    try:
        as_user = ["setpriv", f"--reuid={name}", f"--regid={name}", "--init-groups"]
        for comment in (
            f"traceq:{directory}/traces/melt",
            f"traceq:/$(touch {directory}/home/ran)",
        ):
            run_command(
                *as_user,
                "sbatch",
                *SMALL_JOB_FLAGS,
                f"--comment={comment}",
                "--wrap=true",
                cwd=directory / "home",
            )
        wait_until(lambda: list((directory / "home/.cache/traceq").glob("*.tqi")), 60)
        wait_for_jobs()
        assert {path.stat().st_uid for path in (directory / "home/.cache/traceq").iterdir()} == {
            pwd.getpwnam(name).pw_uid
        }
        assert not (directory / "home/ran").exists()
        assert run_command("sinfo", "-h", "-o", "%t").stdout == "idle\n"
        shutil.copytree(directory / "home/.cache/traceq", directory / "index")
        assert_serves_as_if_unsharded(directory, directory / "index")
    finally:
        run_command("userdel", name)


def test_personal_daemon_serves_and_exits_when_idle(scripts, directory, monkeypatch):
    monkeypatch.setenv("TRACEQ_IDLE_EXIT", "3s")
    address = f"unix:{directory}/socket"
    job = run_command(
        "sbatch",
        "--parsable",
        *SMALL_JOB_FLAGS,
        scripts / "daemon.sbatch",
        "traces",
        "--listen",
        address,
        "--index-dir",
        "index",
    ).stdout.strip()
    wait_until(
        lambda: (
            run_command("traceq", "health", "--server", address, expected_status=None).returncode
            == 0
        )
    )
    assert "MPI_Send" in run_command("traceq", "profile", "melt", "--server", address).stdout
    wait_for_jobs()
    assert "JobState=COMPLETED" in run_command("scontrol", "show", "job", job).stdout
    assert '"cause":"idle"' in Path(f"slurm-{job}.out").read_text()
