"""Installed outside the checkout, the programs serve a trace and the client library links."""

import os
import re

import pytest
from conftest import run_shell
from support import SOURCE_DIRECTORY, run_command

OUTSIDE_PROJECT = """
cmake_minimum_required(VERSION 4.4)
project(outside C CXX)
{}
add_executable(example example.cc)
target_link_libraries(example traceq::client)
"""
SAMPLE_PROFILE_ROW = "MPI_Send,1656,"


def make_query_script(traces, extra_command=""):
    """A script that starts a daemon on `traces`, and prints the profile of the sample."""
    return f"""
    export XDG_RUNTIME_DIR=$(mktemp -d)
    traceqd {traces} --index-dir $XDG_RUNTIME_DIR/index &
    trap 'kill %1; wait; rm -r $XDG_RUNTIME_DIR' EXIT
    for try in $(seq 100); do traceq health && break; sleep 0.1; done
    traceq profile melt --top 1 --format csv
    {extra_command}
    """


def make_outside_build_script(directory, find_command, cmake_flags):
    """A script that builds docs/example.cc in a separate project, which uses `find_command`."""
    (directory / "outside").mkdir()
    (directory / "outside/CMakeLists.txt").write_text(OUTSIDE_PROJECT.format(find_command))
    return f"""
    cp {SOURCE_DIRECTORY}/docs/example.cc {directory}/outside
    cmake -S {directory}/outside -B {directory}/outside/build -G Ninja {cmake_flags}
    cmake --build {directory}/outside/build --parallel $(nproc) --target example
    """


def get_expected_example_output():
    output = run_shell(make_query_script(SOURCE_DIRECTORY / "docs/sample", "traceq_example melt"))
    assert SAMPLE_PROFILE_ROW in output
    return output


def run_in_debian_tree(root, script, shared_directory=None):
    """Runs `script` in the tree `root`, where `shared_directory` has the same path."""
    (root / "script").write_text(script)
    mounts = f"mount -t proc none {root}/proc && mount --rbind /dev {root}/dev"
    if shared_directory is not None:
        target = f"{root}{shared_directory}"
        mounts += f" && mkdir -p {target} && mount --bind {shared_directory} {target}"
    command = f"chroot {root} env -i PATH=/usr/sbin:/usr/bin bash -eu /script"
    return run_shell(f"unshare --mount sh -c '{mounts} && exec {command}'")


@pytest.fixture(autouse=True)
def _remove_tools_from_path(monkeypatch):
    """CMake searches the prefix of each directory in PATH, and would find conda's libraries."""
    tools = str(SOURCE_DIRECTORY / "build/tools/bin")
    directories = [directory for directory in os.get_exec_path() if directory != tools]
    monkeypatch.setenv("PATH", os.pathsep.join(directories))


@pytest.fixture
def debian_root(debian, directory):
    """A writable copy of the minimal Debian 12, which has the libstdc++ of GCC 12."""
    root = directory / "root"
    run_shell(f"cp -a {debian} {root}")
    assert [path.name for path in root.glob("usr/lib/*/libstdc++.so.6.*")] == [
        "libstdc++.so.6.0.30"
    ]
    return root


def test_debian_package_runs_on_fresh_system(debian_root, directory):
    run_shell(f"cpack -B {directory}", cwd=SOURCE_DIRECTORY / "build")
    [package] = directory.glob("traceq_*.deb")
    run_shell(f"cp {package} {debian_root}/traceq.deb")
    output = run_in_debian_tree(
        debian_root,
        f"""
        apt-get update -qq
        apt-get install -y -qq --no-install-recommends /traceq.deb
        test -f /usr/share/man/man1/traceq-profile.1
        traceq-sample --help
        ({make_query_script("/usr/share/doc/traceq/docs/sample")})

        # Runs the daemon with the user and the command of the systemd unit.
        install -d -o traceq /var/cache/traceq /var/log/traceq /run/traceq
        cp -r /usr/share/doc/traceq/docs/sample /srv/traces
        echo 'alice: melt' >>/etc/traceq/access
        export TRACEQ_TOKEN=$(traceqd token alice --tokens /etc/traceq/tokens)
        setpriv --reuid traceq --regid traceq --clear-groups \\
          $(sed -n 's/^ExecStart=//p' /usr/lib/systemd/system/traceqd.service) &
        trap 'kill %%' EXIT
        for try in $(seq 100); do traceq health --server 127.0.0.1:7430 && break; sleep 0.1; done
        traceq matrix melt --format csv --server 127.0.0.1:7430
        cat /var/log/traceq/audit.jsonl
        apt-get remove -y -qq traceq
        """,
    )
    for expected in (SAMPLE_PROFILE_ROW, "0,1,207,", '"identity":"alice"'):
        assert expected in output


def test_systemd_unit_is_hardened():
    unit = SOURCE_DIRECTORY / "deploy/systemd/traceqd.service"
    report = run_command("systemd-analyze", "security", "--offline=true", unit).stdout
    assert float(re.search(r"exposure level .*: ([\d.]+)", report)[1]) < 2


@pytest.mark.parametrize("environment", ["system", "conda"])
def test_installation_from_clone_runs_on_fresh_system(debian_root, directory, environment):
    work = directory / "work"
    work.mkdir()
    if environment == "system":
        activate = ""
        build = "deploy/quickstart"
        install_libraries = "apt-get update -qq; /install-packages build"
        run_shell(f"cp {SOURCE_DIRECTORY}/deploy/install-packages {debian_root}")
    else:
        run_shell(
            f"micromamba create -y -q -p {work}/env -f {SOURCE_DIRECTORY}/deploy/environment.yml"
        )
        activate = f'set +u; eval "$(micromamba shell activate -s bash {work}/env)"'
        build = "cmake -S . -B build -G Ninja && cmake --build build --parallel $(nproc)"
        install_libraries = ""
    build_outside = make_outside_build_script(
        work, "find_package(traceq 0.1 REQUIRED)", f"-DCMAKE_PREFIX_PATH={work}/prefix"
    )
    build_log = run_shell(
        f"""
        {activate}
        git clone -q file://{SOURCE_DIRECTORY} {work}/clone && cd {work}/clone
        {build}
        cmake --install build --prefix {work}/prefix
        {build_outside}
        rm -rf {work}/clone
        """
    )
    assert "warning:" not in build_log

    expected_output = get_expected_example_output()
    set_path = f"export PATH={work}/prefix/bin:/usr/bin:/bin\n"
    sample = work / "prefix/share/doc/traceq/docs/sample"
    script = make_query_script(sample, f"{work}/outside/build/example melt")
    assert run_shell(set_path + script) == expected_output

    script = f"{install_libraries}\n{set_path}{make_query_script(sample)}"
    assert SAMPLE_PROFILE_ROW in run_in_debian_tree(debian_root, script, work)


def test_client_builds_without_daemon_libraries(directory):
    cmake_flags = " ".join(
        f"-DCMAKE_DISABLE_FIND_PACKAGE_{name}=ON" for name in ("TBB", "prometheus-cpp", "GTest")
    )
    find_command = f"add_subdirectory({SOURCE_DIRECTORY} traceq)"
    run_shell(make_outside_build_script(directory, find_command, cmake_flags))
    script = make_query_script(
        SOURCE_DIRECTORY / "docs/sample", f"{directory}/outside/build/example melt"
    )
    assert run_shell(script) == get_expected_example_output()

    run_shell(
        f"cmake -S {SOURCE_DIRECTORY} -B {directory}/client -G Ninja -DTRACEQ_DAEMON=OFF {cmake_flags}"
    )
    targets = run_shell(f"ninja -C {directory}/client -t targets all")
    assert "traceqd" not in targets.replace("traceqd.toml", "")


@pytest.mark.parametrize(
    ("command", "expected_message"),
    [
        ("CC=/usr/bin/gcc-12 CXX=/usr/bin/g++-12 cmake", "requires GCC 16 or later"),
        ("/usr/bin/cmake", "CMake 4.4 or higher is required"),
    ],
)
def test_debian_toolchain_is_rejected(directory, command, expected_message):
    output = run_shell(f"! {command} -S {SOURCE_DIRECTORY} -B {directory} -G Ninja 2>&1")
    assert expected_message in output
