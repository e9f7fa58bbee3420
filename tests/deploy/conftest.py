import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from support import SOURCE_DIRECTORY


def run_shell(script, **options):
    """Runs a bash script with no timeout, and returns its standard output."""
    process = subprocess.run(["bash", "-euc", script], capture_output=True, text=True, **options)
    assert process.returncode == 0, process.stdout[-3000:] + process.stderr[-3000:]
    return process.stdout


@pytest.fixture
def directory():
    """A temporary directory that other users can read."""
    path = Path(tempfile.mkdtemp(prefix="traceq"))
    path.chmod(0o755)
    yield path
    shutil.rmtree(path)


@pytest.fixture(scope="session")
def debian():
    """A minimal Debian 12 tree with the host's package mirror. It is kept between runs."""
    root = SOURCE_DIRECTORY / "build/debian"
    if not root.exists():
        run_shell(
            f"""
            mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Release: bookworm' | head -n 1)
            eval "$(apt-config run_shell proxy Acquire::http::Proxy)"
            [ -z "${{proxy:-}}" ] || export http_proxy=$proxy
            rm -rf {root}.new
            debootstrap --variant=minbase bookworm {root}.new "$mirror"
            apt-config dump | grep -i '^Acquire::.*proxy' >{root}.new/etc/apt/apt.conf.d/proxy || true
            cp /etc/hosts {root}.new/etc
            cp -r --parents /usr/local/share/ca-certificates {root}.new
            mv {root}.new {root}
            """
        )
    return root
