"""The manual's commands, code and links work, and its generated pages are current.

A page's blocks run in order, in a folder of its own. A TOML or CSV block is saved under the name
that ends the sentence before it. A block of `text` only shows a format.
"""

import doctest
import os
import re
import shlex
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import nbformat
import numpy as np
import pandas as pd
import pytest

import regulens
from regulens.cli.main import main

ROOT = Path(__file__).parents[1]
PAGES = ["README.md", *sorted(p.relative_to(ROOT).as_posix() for p in ROOT.glob("docs/**/*.md"))]
BLOCK = re.compile(r"(?:`([^`\n]+)`:\n\n)?^```(\w*)\n(.*?)^```$", re.DOTALL | re.MULTILINE)


def text_of(page):
    return (ROOT / page).read_text(encoding="utf-8")


def serve(program, arguments):
    """Start a server, on this machine alone whatever the manual says, and wait for its address."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        local = ["--address", "127.0.0.1", "--port", str(free.getsockname()[1])]
    arguments = [each.replace("0.0.0.0", "127.0.0.1") for each in arguments if each != "--show"]
    if program == "panel":
        arguments = [str(ROOT / arguments[0]), *local, *arguments[1:]]
    else:
        arguments += [*local, "--no-show"]
    command = [sys.executable, "-m", program, "serve", *arguments]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert any("regulens is at http://127.0.0.1:" in line for line in server.stdout)
        finally:
            server.kill()


def run_line(line):
    match shlex.split(line, comments=True):
        case ["make", *targets]:  # a dry run, since this is `make test`
            subprocess.run(["make", "-n", "-C", ROOT, *targets], check=True, capture_output=True)
        case ["source", ".venv/bin/activate"]:
            assert "-m venv .venv" in text_of("Makefile")
        case ["regulens" | "panel" as program, "serve", *arguments]:
            serve(program, arguments)
        case ["regulens", *arguments]:
            assert main(arguments) == 0, line
        case _:
            pytest.fail(f"This test cannot run: {line}")


def run_page(page, replaced=()):
    names = {"load_project": regulens.load_project}  # docstrings take it as imported
    for file_name, language, code in BLOCK.findall(text_of(page)):
        for written, here in replaced:
            code = code.replace(written, here)
        if language in ("toml", "csv"):
            Path(file_name).write_text(code)
        elif language == "sh":
            for line in code.splitlines():
                run_line(line)
        elif language == "pycon":
            session = doctest.DocTestParser().get_doctest(code, {}, page, None, None)
            assert doctest.DocTestRunner().run(session).failed == 0
        elif language == "python":
            exec(code, names)
        else:
            assert language == "text"


def first_finding(folder):
    return pd.read_csv(f"{folder}/motif_rules/findings.tsv", sep="\t").iloc[0]


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def study(demo_file):
    """A reader's own `study.toml`, and a folder of data."""
    shutil.copytree(demo_file.parent, "data")
    Path("study.toml").write_text(
        'format = 1\n[motif_rules]\npromoters = "data/promoters.fa"\n'
        'motifs = "data/motifs.jaspar"\nexpression = "data/cell_types.tsv"\n'
    )


@pytest.fixture
def own_files(small_genome):
    """The files that the guides ask for. The first 300 genes have an AP-1 site, and 300 do not."""
    import anndata

    genes = [f"g{number}" for number in range(600)]
    starts = np.arange(600) * 2000 + 1500
    bases = list((small_genome / "genome.fa").read_text().split()[1])
    for start in starts[:300]:
        bases[start - 30 : start - 19] = "GATGACTCATC"
    exons = [
        f'chr1\t.\texon\t{start + 1}\t{start + 300}\t.\t+\t.\tgene_id "{g}"; transcript_id "{g}t";'
        for g, start in zip(genes, starts, strict=True)
    ]
    peaks = [f"chr1\t{start - 400}\t{start}\t.\t0\t.\t5\t-1\t-1\t200" for start in starts]
    clusters = dict.fromkeys(genes[100:300], 0) | dict.fromkeys(genes[300:400], 1)
    markers = [f"{gene},1e-9,2,0.9,0.1,1e-6,{number},{gene}" for gene, number in clusters.items()]
    files = {
        "genome.fa": [">chr1", "".join(bases)],
        "genes.gtf": exons,
        "my_genes.txt": genes[100:300],
        "treated.narrowPeak": peaks[100:300],
        "untreated.narrowPeak": peaks[300:],
        "markers.csv": [",p_val,avg_log2FC,pct.1,pct.2,p_val_adj,cluster,gene", *markers],
    }
    for name, lines in files.items():
        Path(name).write_text("\n".join(lines) + "\n")
    shutil.copy(small_genome / "changes.tsv", "deseq2.tsv")
    types = np.repeat(["gut", "skin"], 20)
    counts = (types[:, None] == np.repeat(["gut", "skin"], 300)).astype("float32")
    cells = pd.DataFrame({"cell_type": pd.Categorical(types)}, [f"c{n}" for n in range(40)])
    anndata.AnnData(counts, cells, pd.DataFrame(index=genes)).write_h5ad("cells.h5ad")


@pytest.mark.slow
def test_the_tutorial(capsys):
    run_page("docs/tutorial.md")
    assert "birch > cedar -> muscle" in capsys.readouterr().out
    pinned = pd.read_csv("results/motif_rules/hypotheses.tsv", sep="\t", index_col="rule")
    assert pinned.loc["elm[100:250] -> gut", "significant"]
    assert Path("results/report.html").exists()

    analysis = regulens.load_project("demo/project.toml").motif_rules
    assert len(analysis.findings) == 3
    elm = analysis.evaluate("elm -> gut").iloc[0]
    in_others = (elm["n_antecedent"] - elm["n_both"]) / (elm["n"] - elm["n_consequent"])
    shares = [
        f"{share:.0%}" for share in (elm["within_cell_support"], in_others, elm["confidence"])
    ]
    assert re.findall(r"\d+%", text_of("docs/tutorial.md")) == shares


@pytest.mark.slow
def test_the_readme(mirror):
    run_page("README.md")
    assert Path("heart-limb/project.toml").exists()


@pytest.mark.slow
def test_the_guide_to_gene_lists(own_files):
    run_page("docs/guides/gene-list.md")
    assert first_finding("results")["within_cell_support"] > 0.9
    assert first_finding("changed")["consequent"] == "up"


@pytest.mark.slow
def test_the_guide_to_single_cells(own_files):
    run_page("docs/guides/single-cells.md")
    assert first_finding("results")["consequent"] == "gut"
    assert regulens.load_project("markers.toml").motif_rules.findings["consequent"][0] == "0"


@pytest.mark.slow
def test_the_guide_to_peaks(own_files, mirror):
    run_page("docs/guides/peaks.md")
    assert first_finding("results")["rule"] == "Pou5f1::Sox2 -> oct4"
    assert regulens.load_project("study.toml").motif_rules.findings["consequent"][0] == "treated"


@pytest.mark.slow
def test_the_guide_to_bam_files(mirror):
    run_page("docs/guides/bam-files.md")
    written = Path("results/region_selection").glob("domains.*")
    assert {path.suffix for path in written} == {".tsv", ".bed", ".narrowPeak", ".broadPeak"}
    assert len(pd.read_csv("results/region_selection/domains.tsv", sep="\t")) > 20


@pytest.mark.slow
def test_the_examples_and_the_worm_recipe(shared, mirror):
    worm = shared / "data/worm"
    shutil.copy(worm / "genome_slice.fa.gz", "genome.fa.gz")
    shutil.copy(worm / "genome_slice.gff3.gz", "annotations.gff3.gz")
    calls = pd.read_csv(worm / "expression.tsv.gz", sep="\t", index_col=0)
    names = pd.read_csv(worm / "gene_names.tsv.gz", sep="\t", index_col=0)["name"]
    cengen = (calls.copy() * 12.5).rename_axis("Wormbase_ID").reset_index()
    cengen.insert(0, "gene_name", cengen["Wormbase_ID"].map(names).fillna(cengen["Wormbase_ID"]))
    cengen.set_axis(cengen.index + 1).to_csv("cengen.csv")
    run_page("docs/examples.md")

    analysis = regulens.load_project("worm.toml").motif_rules
    assert analysis.sites["gene"].nunique() >= 10
    assert set(analysis.composition["consequent"]) <= {*calls, "broad expression"}
    analysis.update(genome=None, genes=None, promoters=worm / "promoters_500.fa.gz")
    assert analysis.findings["rule"][:2].tolist() == ["snai-1 -> ADL", "ceh-36 & ceh-36 -> AWC_ON"]


@pytest.fixture
def slurm(tmp_path, monkeypatch):
    """Stand-ins for SLURM's commands. A job is a group of processes on this machine."""
    scripts = {
        "sbatch": 'setsid bash -c "$(cat "$1")" > job.log 2>&1 &\necho "Submitted batch job $!"',
        "scancel": 'kill -KILL -- "-$1" || true',
    }
    for name, script in scripts.items():
        Path(name).write_text(f"#!/usr/bin/env bash\n{script}\n")
        Path(name).chmod(0o755)
    for folder in (tmp_path, Path(sys.executable).parent):
        monkeypatch.setenv("PATH", str(folder), prepend=os.pathsep)


@pytest.mark.slow
def test_the_page_on_clusters(study, slurm):
    from distributed import LocalCluster

    addresses = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": "127.0.0.1:0"}
    options = {"n_workers": 1, "threads_per_worker": 1, "scheduler_kwargs": {"dashboard": False}}
    on_this_machine = [
        (
            'interface="ib0"',
            'interface="lo", scheduler_options={"dashboard_address": "127.0.0.1:0"}',
        ),
        ("=8,", "=1,"),
        ("jobs=10", "jobs=1"),
        ('"--out", "results"', '"--out", "from_slurm"'),
    ]
    with LocalCluster(**options, **addresses) as cluster:
        scheduler = ("tcp://HOST:8786", cluster.scheduler_address)
        run_page("docs/cluster.md", [scheduler, *on_this_machine])
    assert first_finding("results")["rule"] == "birch > cedar -> muscle"
    assert first_finding("from_slurm").equals(first_finding("results"))


_WITH_OWN_TEST = re.findall(r'run_page\("(.+?)"', Path(__file__).read_text(encoding="utf-8"))


@pytest.mark.slow
@pytest.mark.parametrize(
    "page",
    [
        page
        for page in PAGES
        if page not in _WITH_OWN_TEST
        and any(language != "text" for _, language, _ in BLOCK.findall(text_of(page)))
    ],
)
def test_every_other_page_runs(page, study):
    run_page(page)


@pytest.mark.parametrize("name", ["settings", "columns", "api"])
def test_a_generated_page_is_current(name):
    command = [sys.executable, "-X", "utf8", ROOT / f"docs/{name}_reference.py"]
    made = subprocess.run(command, capture_output=True, encoding="utf-8", check=True)
    assert made.stdout == text_of(f"docs/{name}.md"), "Run `make docs`."


@pytest.mark.parametrize("command", ["serve", "run", "check", "pack", "demo", "example"])
def test_every_option_is_in_the_manual(command, capsys):
    with pytest.raises(SystemExit):
        main([command, "--help"])
    options = set(re.findall(r"--[\w-]+", capsys.readouterr().out)) - {"--help"}
    row = re.search(rf"^\| `{command}` \|.*", text_of("docs/projects.md"), re.MULTILINE)[0]
    assert set(re.findall(r"--[\w-]+", row)) == options


@pytest.mark.parametrize("page", [*PAGES, "CHANGELOG.md"])
def test_links_lead_somewhere_and_no_code_escapes_the_tests(page):
    prose = BLOCK.sub("", text_of(page))
    assert not re.search(r"\n\n {4}\S", prose), "Put code between fences, so that it is run."
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
        path = (ROOT / page).parent / target if target else ROOT / page
        assert path.exists(), target
        if anchor:
            titles = re.findall(r"^#+ (.*)", text_of(path), re.MULTILINE)
            assert anchor in {re.sub(r"[^\w -]", "", t.lower()).replace(" ", "-") for t in titles}


def test_the_version_is_the_same_everywhere():
    assert f"\nversion: {regulens.__version__}\n" in text_of("CITATION.cff")
    assert (
        re.search(r"^## (\d.*)", text_of("CHANGELOG.md"), re.MULTILINE)[1] == regulens.__version__
    )


@pytest.mark.slow
def test_the_example_notebook_runs(tmp_path):
    notebook = Path(shutil.copy(ROOT / "examples/refine_a_rule.ipynb", tmp_path))
    folder = Path(sys.executable).parent
    environment = os.environ | {"PATH": f"{folder}{os.pathsep}{os.environ['PATH']}"}
    subprocess.run([folder / "jupyter-execute", "--inplace", notebook], env=environment, check=True)
    cells = [c for c in nbformat.read(notebook, 4).cells if c.cell_type == "code"]
    assert "application/vnd.holoviews_exec.v0+json" in str(cells[1].outputs[-1].data.keys())
    assert "<span>3 findings</span>" in cells[1].outputs[-1].data["text/html"]
    assert "elm[100:250] -> gut" in cells[2].outputs[-1].data["text/plain"]
