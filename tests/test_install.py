"""The files that set regulens up agree on its Python, and `make` explains another."""

import shutil
import subprocess
import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[1]
PYTHON = (ROOT / ".python-version").read_text().strip()
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]


def test_conda_gets_the_same_python():
    assert f"- python={PYTHON}\n" in (ROOT / "environment.yml").read_text()
    assert PROJECT["requires-python"].startswith(f">={PYTHON},<")


def test_make_says_which_python_it_needs_and_why(tmp_path):
    for name in ("Makefile", ".python-version", "pyproject.toml", "constraints.txt"):
        shutil.copy(ROOT / name, tmp_path)
    done = subprocess.run(
        ["make", "serve", "PYTHON=false"], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode
    assert f"needs Python {PYTHON}, the latest that pybigtools is built for" in done.stdout
    assert not (tmp_path / ".venv").exists()
