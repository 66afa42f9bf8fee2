"""Each way to install that the manual gives leads to a server and to a real example's result.

These tests download packages, so only `make check-installs` runs them.
"""

import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import sysconfig
from pathlib import Path
from urllib.request import urlopen

import pandas as pd
import pytest

ROOT = Path(__file__).parents[1]
PYTHON = Path(sys.base_prefix, "bin", f"python{sysconfig.get_python_version()}")
_ROWS = re.findall(
    r"^\| (\w+) \| `(.+?)`.*\| (.+) \|$", (ROOT / "docs/installing.md").read_text(), re.M
)
INSTALL = {way: command for way, command, _ in _ROWS}
ACTIVATE = {way: command.strip("`") for way, _, command in _ROWS}


def run(command, folder):
    subprocess.run(["bash", "-ec", command], cwd=folder, check=True)


def check_it_serves(command, folder):
    options = {"stdout": subprocess.PIPE, "text": True, "start_new_session": True}
    with subprocess.Popen(["bash", "-ec", command], cwd=folder, **options) as server:
        try:
            line = next(line for line in server.stdout if "regulens is at" in line)
            with urlopen(re.search(r"http://127\.0\.0\.1:\S+", line)[0]) as page:
                assert b"regulens" in page.read()
        finally:
            os.killpg(server.pid, signal.SIGKILL)


def check_it_works(activate, folder):
    """Run and serve an example in an empty folder, far from the source."""
    folder.mkdir()
    run(f"{activate}; regulens example ctcf; regulens run ctcf/project.toml --out results", folder)
    assert len(pd.read_csv(folder / "results/region_selection/domains.tsv", sep="\t")) > 100
    assert (folder / "results/report.html").stat().st_size
    check_it_serves(f"{activate}; regulens serve ctcf/project.toml --no-show --port 0", folder)


@pytest.fixture(autouse=True)
def _bare_environment(tmp_path, monkeypatch, mirror):
    monkeypatch.delenv("PYTHONPATH", raising=False)
    monkeypatch.setenv("PIP_COMPILE", "false")  # which takes half of the time of an install
    monkeypatch.setenv("PIP_CONSTRAINT", str(ROOT / "constraints.txt"))
    monkeypatch.setenv("CONDA_ENVS_PATH", str(tmp_path / "environments"))
    monkeypatch.setenv("CONDA_REGISTER_ENVS", "false")
    monkeypatch.setenv("CONDA_CHANNELS", "conda-forge")


@pytest.fixture
def clone(tmp_path):
    """A repository with the present files, and no leftover of an earlier build."""
    leftovers = shutil.ignore_patterns(
        ".git", ".venv", ".*_cache", "build", "*.egg-info", "__pycache__"
    )
    folder = shutil.copytree(ROOT, tmp_path / "clone", ignore=leftovers)
    author = "-c user.name=test -c user.email=test@example.org"
    run(f"git init --quiet; git add .; git {author} commit --quiet --message Copy", folder)
    return folder


def test_pip_installs_a_wheel_a_git_address_and_a_clone(clone, tmp_path):
    run(f"{PYTHON} -m venv venv", tmp_path)
    activate = f"source {tmp_path}/venv/bin/activate"
    run(f"{activate}; pip wheel --quiet --no-deps git+{clone.as_uri()}", tmp_path)
    (wheel,) = tmp_path.glob("regulens-*.whl")
    commands = [f"pip install {wheel}", f"pip install git+{clone.as_uri()}", INSTALL["pip"]]
    for number, command in enumerate(commands):
        run(f"{activate}; pip uninstall --yes regulens; {command}", clone)
        check_it_works(activate, tmp_path / f"work{number}")

    with_dask = re.search(r"`(pip install .+?)`", (ROOT / "docs/cluster.md").read_text())[1]
    run(f"{activate}; {with_dask}; dask scheduler --help", clone)


def test_make_installs_and_serves(clone, tmp_path):
    options = shlex.join([f"PYTHON={PYTHON}", "ARGS=--no-show --port 0"])
    check_it_serves(f"{INSTALL['make']} {options}", clone)
    check_it_works(f"cd {clone}; {ACTIVATE['make']}; cd -", tmp_path / "work")


def test_conda_installs(clone, tmp_path, lacking):
    if not shutil.which("conda"):
        lacking("conda is not installed.")
    run(INSTALL["conda"], clone)
    check_it_works(f'eval "$(conda shell.bash hook)"; {ACTIVATE["conda"]}', tmp_path / "work")
