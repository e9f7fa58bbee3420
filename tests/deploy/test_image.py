import json
import os
import shutil
import subprocess

import pytest
from conftest import run_shell
from support import SOURCE_DIRECTORY, CertificateAuthority, find_free_port, run_command, wait_until


@pytest.fixture(scope="module")
def buildah(debian):
    """The buildah command for a store in which the image "traceq" has been built."""
    store = SOURCE_DIRECTORY / "build/containers"
    command = f"env BUILDAH_ISOLATION=chroot buildah --storage-driver vfs --root {store} --runroot {store}/run"
    run_shell(
        f"""
        base=$({command} from scratch)
        {command} add -q $base {debian} /
        {command} commit -q --rm $base base
        micromamba=$({command} from scratch)
        {command} add -q $micromamba {shutil.which("micromamba")} /bin/micromamba
        {command} commit -q --rm $micromamba micromamba
        {command} bud --build-arg BASE=base --build-arg MICROMAMBA=micromamba \\
          --pull-never --format docker -t traceq \\
          -f deploy/Containerfile --ignorefile deploy/Containerfile.dockerignore .
        """,
        cwd=SOURCE_DIRECTORY,
    )
    yield command
    run_shell(f"{command} rm --all; {command} rmi --all --force")


def test_image_serves_external_client(buildah, directory):
    config = json.loads(run_shell(f"{buildah} inspect --type image traceq"))["Docker"]["config"]
    container = run_shell(f"{buildah} from --pull-never traceq").strip()
    root = run_shell(f"{buildah} mount {container}").strip()
    assert int(run_shell(f"du -sm {root}").split()[0]) < 60
    assert config["User"] == "10001:10001"

    settings = CertificateAuthority(directory / "settings").directory
    token = run_command("traceqd", "token", "alice", "--tokens", settings / "tokens").stdout
    (settings / "access").write_text("alice: melt")
    run_shell(
        f"chown -R 10001 {settings}; install -d -o 10001 {directory}/index {directory}/run; cp -r {SOURCE_DIRECTORY}/docs/sample {directory}/traces"
    )
    run_in_container = [
        *buildah.split(),
        "run",
        f"-v={directory}/traces:/traces:ro",
        f"-v={directory}/index:/index",
        f"-v={directory}/run:/run/traceq",
        f"-v={settings}:/etc/traceq:ro",
        container,
        "--",
    ]
    address = f"127.0.0.1:{find_free_port()}"
    flags = [
        f"--listen={address}",
        "--tokens=/etc/traceq/tokens",
        "--access=/etc/traceq/access",
        "--tls-cert=/etc/traceq/localhost.crt",
        "--tls-key=/etc/traceq/localhost.key",
        "--idle-exit=8s",
    ]
    health = config["Healthcheck"]["Test"][1:]
    run_command(*run_in_container, *health, expected_status=1)
    with subprocess.Popen([*run_in_container, *config["Entrypoint"], *flags]) as daemon:
        wait_until(
            lambda: run_command(*run_in_container, *health, expected_status=None).returncode == 0
        )
        output = run_command(
            "traceq",
            "profile",
            "melt",
            "--format",
            "csv",
            "--server",
            address,
            "--ca",
            settings / "ca.crt",
            env={**os.environ, "TRACEQ_TOKEN": token},
        ).stdout
        assert "MPI_Send,1656," in output
    assert daemon.returncode == 0
    assert [path.stat().st_uid for path in (directory / "index").iterdir()] == [10001]
    assert run_shell(f"find {root} -type f -user 10001") == ""


def test_apptainer_runs_image_as_calling_user(buildah, directory):
    run_shell(f"{buildah} push -q traceq docker-archive:{directory}/traceq.tar")
    shutil.copytree(SOURCE_DIRECTORY / "docs/sample", directory / "traces")
    run_shell(
        f"apptainer build --sandbox {directory}/image docker-archive:{directory}/traceq.tar; chmod -R a+rX {directory}; install -d -o nobody {directory}/home"
    )
    socket = f"unix:{directory}/home/socket"
    as_user = [
        "setpriv",
        "--reuid=nobody",
        "--regid=nogroup",
        "--clear-groups",
        "env",
        f"HOME={directory}/home",
    ]
    command = [
        "apptainer",
        "exec",
        "--bind",
        f"{directory}/traces:/traces:ro,{directory}/home",
        directory / "image",
        "traceqd",
        "/traces",
        "--index-dir",
        directory / "home/index",
        "--listen",
        socket,
        "--idle-exit",
        "3s",
    ]
    with subprocess.Popen([*as_user, *command], cwd=directory / "home") as daemon:
        wait_until(
            lambda: (
                run_command("traceq", "health", "--server", socket, expected_status=None).returncode
                == 0
            )
        )
        assert "MPI_Send" in run_command("traceq", "profile", "melt", "--server", socket).stdout
    assert daemon.returncode == 0
    assert (directory / "home/index").owner() == "nobody"


def test_compose_file_is_valid():
    environment = {**os.environ, "TRACES": "/traces", "SECRETS": "/secrets"}
    output = run_command(
        "docker-compose",
        "-f",
        SOURCE_DIRECTORY / "deploy/compose.yaml",
        "config",
        "--format",
        "json",
        env=environment,
    ).stdout
    service = json.loads(output)["services"]["traceqd"]
    assert service["read_only"]
    assert {volume["target"]: volume.get("read_only", False) for volume in service["volumes"]} == {
        "/traces": True,
        "/etc/traceq": True,
        "/index": False,
    }
