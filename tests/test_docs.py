"""The manual's commands, code and links work."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest

from regulens.cli.main import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def serves(arguments):
    command = [sys.executable, "-m", "regulens", *arguments, "--no-show", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        line = server.stdout.readline()
        server.terminate()
    return "http://127.0.0.1:" in line


@pytest.mark.parametrize(
    ("page", "printed"),
    [("README.md", "birch > cedar"), ("docs/tutorial.md", "significant → 3 findings")],
)
def test_the_commands_and_code_run(page, printed, demo_file, tmp_path, monkeypatch, capsys):
    for name in ("promoters.fa", "motifs.jaspar", "cell_types.tsv"):
        shutil.copy(demo_file.with_name(name), tmp_path)
    monkeypatch.chdir(tmp_path)
    for language, code in re.findall(r"```(\w+)\n(.*?)```", (ROOT / page).read_text(), re.DOTALL):
        if language == "toml":
            Path("study.toml").write_text(code)
        elif language == "python":
            exec(code, {})
        for line in code.splitlines() if language == "sh" else ():
            program, *arguments = shlex.split(line, comments=True)
            if program == "make":  # a dry run, since this is `make test`
                subprocess.run(["make", "-n", "-C", ROOT, *arguments], check=True)
            else:
                assert program == "regulens"
                assert serves(arguments) if arguments[0] == "serve" else main(arguments) == 0
    assert printed in capsys.readouterr().out
    assert Path("results/report.html").exists()


def test_the_settings_reference_is_current():
    script = ROOT / "docs/settings_reference.py"
    made = subprocess.run([sys.executable, script], capture_output=True, text=True, check=True)
    assert made.stdout == (ROOT / "docs/settings.md").read_text(), "Run `make docs`."


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            titles = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
            assert anchor in {re.sub(r"[^\w -]", "", t.lower()).replace(" ", "-") for t in titles}


def test_the_example_notebook_runs(tmp_path):
    notebook = Path(shutil.copy(ROOT / "examples/refine_a_rule.ipynb", tmp_path))
    folder = Path(sys.executable).parent
    environment = os.environ | {"PATH": f"{folder}{os.pathsep}{os.environ['PATH']}"}
    subprocess.run([folder / "jupyter-execute", "--inplace", notebook], env=environment, check=True)
    cells = [c for c in nbformat.read(notebook, 4).cells if c.cell_type == "code"]
    assert "application/vnd.holoviews_exec.v0+json" in str(cells[1].outputs[-1].data.keys())
    assert r"significant \u2192 3 findings" in cells[1].outputs[-1].data["text/html"]  # in JSON
    assert "elm[100:250] -> gut" in cells[2].outputs[-1].data["text/plain"]
