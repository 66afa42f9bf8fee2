import gzip
import os
import socket
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib import import_module
from pathlib import Path
from threading import Thread

import numpy as np
import pandas as pd
import pytest
from hypothesis import settings

from regulens import MotifRules, load_project
from regulens.data.demo.study import write_demo
from regulens.data.examples.catalogue import EXAMPLES
from regulens.data.source import Source

ROOT = Path(__file__).parents[1]

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--slow", action="store_true", help="run the long tests too")


def pytest_make_parametrize_id(val, argname):
    """Keep a file's bytes out of a test's id. gzip's hold the time, so two workers would differ."""
    return argname if isinstance(val, bytes) else None


def pytest_runtest_setup(item):
    if "slow" in item.keywords and not item.config.getoption("slow"):
        pytest.skip("A long test; run it with ARGS=--slow.")


@pytest.fixture(scope="session")
def lacking():
    """Skips a test for want of something, except in CI, which must have it all."""
    return pytest.fail if os.environ.get("CI") else pytest.skip


@pytest.fixture(scope="session")
def shared(lacking):
    folder = Path(os.environ.get("REGULENS_SHARED", ROOT.parent / "shared"))
    if not (folder / "studies").is_dir():
        lacking("No folder of real data; set REGULENS_SHARED.")
    return folder.resolve()


@pytest.fixture(scope="session")
def peer(lacking):
    def load(name):
        try:
            return import_module(name)
        except ImportError:
            return lacking(f"{name} is not installed; it is in the extra 'peers'.")

    return load


@pytest.fixture(scope="session", autouse=True)
def _own_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("REGULENS_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session", autouse=True)
def dead_mirror():
    """Every test's mirror of the examples, so that none reaches the internet. It never listens."""
    with socket.socket() as port, pytest.MonkeyPatch.context() as patch:
        port.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{port.getsockname()[1]}"
        patch.setenv("REGULENS_MIRROR", url)
        patch.setenv("no_proxy", "127.0.0.1", prepend=",")
        yield url


class _MirrorHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        mirror = self.server
        mirror.requests.append(self.path)
        if self.path not in mirror.files:
            self.send_error(404)
            return
        content = mirror.files[self.path]
        self.send_response(200)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        content = content[: mirror.cut_at.get(self.path)]
        with suppress(ConnectionError):  # the download was cancelled
            for start in range(0, len(content), 2**14):
                self.wfile.write(content[start : start + 2**14])
                time.sleep(mirror.pause)

    def log_message(self, *_arguments):
        pass


@pytest.fixture
def mirror(shared, monkeypatch):
    """A loopback mirror of the examples, with the shared copies. A test may damage or slow it."""
    originals = pd.read_csv(shared / "data/ORIGINALS.tsv", sep="\t", index_col="url")["file"]
    with ThreadingHTTPServer(("127.0.0.1", 0), _MirrorHandler) as server:
        server.files, server.cut_at, server.requests, server.pause = {}, {}, [], 0
        for example in EXAMPLES.values():
            for file in example.files:
                copy = shared / "data" / originals[file.url]
                content = copy.read_bytes()
                if copy.suffix == ".gz" and not file.url.endswith(".gz"):
                    content = gzip.decompress(content)
                server.files[f"/{example.name}/{file.name}"] = content
        server.url = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setenv("REGULENS_MIRROR", server.url)
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture(scope="session")
def demo_file(tmp_path_factory):
    return write_demo(tmp_path_factory.mktemp("demo"))


@pytest.fixture
def demo(demo_file):
    return load_project(demo_file)


@pytest.fixture
def saved(tmp_path):
    """A file with this text or these bytes, as a `Source`."""

    def save(content, name="input.txt"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return Source(path)

    return save


@pytest.fixture(scope="session")
def from_sites():
    """Motif rules on literal sites: rows of gene number, motif, start and end."""

    def build(sites, expressed, **settings):
        table = pd.DataFrame(sites, columns=["gene", "motif", "start", "end"])
        table["gene"] = [f"g{gene}" for gene in table["gene"]]
        expression = pd.DataFrame({name: np.array(v, int) for name, v in expressed.items()})
        expression.index = [f"g{gene}" for gene in range(len(expression))]
        lenient = {"min_support": 1, "min_confidence": 0, "min_lift": 0, "prune": "none"}
        return MotifRules(sites=table, expression=expression, **lenient | settings)

    return build


@pytest.fixture(scope="session")
def small_genome(tmp_path_factory):
    """A folder with a simulated genome of 600 genes, and lists and peaks that go with it.

    The first 100 genes have TGATAAGC, then 7 bases, then CCGTTACG, about 200 bases upstream. The
    next 200 have both words, at random places. `bound.bed` and `other.bed` are centred there.
    """
    folder = tmp_path_factory.mktemp("small_genome")
    random = np.random.default_rng(0)
    bases = random.choice(list("ACGT"), 600 * 2000)
    starts = np.arange(600) * 2000 + 1500
    for gene, start in enumerate(starts[:300]):
        first = start - 200 - random.integers(20)
        second = first + 15
        if gene >= 100:
            first, second = start - 440 + 9 * random.choice(48, 2, replace=False)
        bases[first : first + 8] = list("TGATAAGC")
        bases[second : second + 8] = list("CCGTTACG")
    models = [f"chr1\t{start}\t{start + 300}\tg{gene}\t0\t+" for gene, start in enumerate(starts)]
    peaks = [f"chr1\t{start - 300}\t{start - 100}" for start in starts]
    tests = ["3\t0.01"] * 80 + ["1.5\t0.01"] * 20 + ["0.1\t0.9"] * 500
    changes = [f"g{gene}\t{test}" for gene, test in enumerate(tests)]
    files = {
        "genome.fa": [">chr1", "".join(bases)],
        "models.bed": models,
        "bound.bed": peaks[:100],
        "other.bed": peaks[100:],
        "changes.tsv": ["gene\tlog2FoldChange\tpadj", *changes],
    }
    for name, lines in files.items():
        (folder / name).write_text("\n".join(lines) + "\n")
    return folder
