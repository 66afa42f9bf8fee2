"""Each test runs a small package of kernels in new processes, which share only the disk."""

import json
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

IMPORTS = """
from numba import types
from regulens.analyses.numerics.kernels import intrinsic, kernel
"""
MODULES = {
    "__init__": "",
    "constants": "import numpy\nSCALE = 10\nOFFSET = 100\nTABLE = numpy.full(2000, 1000)\n",
    "operations": f"""{IMPORTS}
INSTRUCTION = "add"

@intrinsic
def combine(_, one, other):
    return one(one, one), lambda _, builder, __, values: getattr(builder, INSTRUCTION)(*values)
""",
    "callees": f"""{IMPORTS}
from . import constants
from .constants import SCALE, TABLE
from .operations import combine

@kernel(inline="always")
def inlined(x):
    return combine(x, x) + 1

@kernel
def callee(x):
    return inlined(x) * SCALE + constants.OFFSET + TABLE[500 + x]
""",
    "callers": f"""{IMPORTS}
from .callees import callee

@kernel(fastmath=True)
def caller(x):
    return callee(x)
""",
    "unrelated": f"""{IMPORTS}
@kernel
def double(x):
    return 2 * x
""",
}
RESULT = (3 + 3 + 1) * 10 + 100 + 1000
SCRIPT = """
import json, pathlib
from toy import callees, callers, constants, unrelated
{prelude}
results = [callers.caller(3), unrelated.double(3)]
kernels = [callers.caller, callees.callee, unrelated.double]
print(json.dumps([results, [k.__name__ for k in kernels if k.stats.cache_misses]]))
"""
ALL = ["caller", "callee", "double"]


def write_package(folder):
    (folder / "toy").mkdir()
    for name, source in MODULES.items():
        (folder / "toy" / f"{name}.py").write_text(source)


def run(folder, prelude="", **variables):
    """Return what `caller` gives in a new process, and the kernels that had to be compiled."""
    environment = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
    environment |= {"REGULENS_CACHE": str(folder / "user"), **variables}
    command = [sys.executable, "-B", "-W", "error", "-c", SCRIPT.format(prelude=prelude)]
    process = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert (process.returncode, process.stderr) == (0, "")
    (result, doubled), compiled = json.loads(process.stdout)
    assert doubled == 6
    return result, compiled


def edit(folder, module, old, new):
    path = folder / "toy" / f"{module}.py"
    path.write_text(path.read_text().replace(old, new))


@pytest.fixture(scope="module")
def compiled_once(tmp_path_factory):
    folder = tmp_path_factory.mktemp("kernels")
    write_package(folder)
    with ThreadPoolExecutor() as pool:  # two processes write at once
        assert [result for result, _ in pool.map(run, [folder, folder])] == [RESULT, RESULT]
    return folder


@pytest.fixture
def warm(compiled_once, tmp_path):
    """Return a copy of the package, with its kernels in `__pycache__`."""
    return shutil.copytree(compiled_once, tmp_path / "copy")


def test_a_kernel_counts_as_compiled_until_its_source_is_written_again(warm):
    (warm / "toy/unrelated.py").touch()
    prelude = """
from regulens.analyses.numerics.kernels import is_compiled
assert is_compiled(callers.caller) and not is_compiled(unrelated.double)
"""
    assert run(warm, prelude)[0] == RESULT


def test_a_later_process_compiles_only_what_was_edited(warm):
    edit(warm, "unrelated", "2 * x", "x + x")
    edit(warm, "constants", "SCALE", "UNUSED = 1\nSCALE")
    (warm / "toy/callers.py").touch()
    assert run(warm) == (RESULT, ["double"])
    assert len(list((warm / "toy/__pycache__").iterdir())) == 3


@pytest.mark.parametrize(
    ("module", "old", "new", "change"),
    [
        ("callees", "+ 1", "+ 2", 10),
        ("operations", '"add"', '"mul"', 30),
        ("operations", "INSTRUCTION =", "# as if an operator were redefined\nINSTRUCTION =", 0),
        ("constants", "SCALE = 10", "SCALE = 20", 70),
        ("constants", "OFFSET = 100", "OFFSET = 101", 1),
        ("constants", "1000)", "1000)\nTABLE[503] += 5", 5),
    ],
    ids=["callee", "intrinsic", "file of an intrinsic", "constant", "attribute", "array"],
)
def test_an_edit_to_another_file_reaches_the_caller(warm, module, old, new, change):
    edit(warm, module, old, new)
    assert run(warm) == (RESULT + change, ["caller", "callee"])


def test_an_edit_under_a_running_process_does_not_pass_its_code_off_as_new(tmp_path):
    write_package(tmp_path)
    prelude = "with open('toy/operations.py', 'a') as file: file.write('# edited')"
    assert run(tmp_path, prelude) == (RESULT, ALL)
    assert run(tmp_path) == (RESULT, ["caller", "callee"])


def test_a_constant_that_was_patched_for_a_while_does_not_outlive_the_process(warm):
    edit(warm, "callers", "callee(x)", "callee(x) + 0")
    prelude = "constants.OFFSET = 0; callees.callee(3); constants.OFFSET = 100"
    assert run(warm, prelude)[0] == RESULT - 100
    assert run(warm)[0] == RESULT


def test_damaged_files_are_compiled_and_written_again(warm):
    flipped, truncated, garbage = sorted((warm / "toy/__pycache__").iterdir())
    content = bytearray(flipped.read_bytes())
    content[len(content) // 2] ^= 1
    flipped.write_bytes(content)
    truncated.write_bytes(truncated.read_bytes()[:-100])
    garbage.write_bytes(b"garbage")
    assert run(warm) == (RESULT, ALL)
    assert run(warm) == (RESULT, [])


def test_a_read_only_installation_keeps_its_kernels_in_the_users_cache(tmp_path):
    write_package(tmp_path)
    (tmp_path / "toy/__pycache__").touch()  # permissions would not stop root
    assert run(tmp_path) == (RESULT, ALL)
    assert len(list((tmp_path / "user").rglob("*.kernel"))) == 3
    assert run(tmp_path) == (RESULT, [])


def test_numbas_cache_folder_is_used_if_it_is_set(warm):
    assert run(warm, NUMBA_CACHE_DIR=str(warm / "chosen")) == (RESULT, ALL)
    assert len(list((warm / "chosen").rglob("*.kernel"))) == 3


def test_a_full_disk_costs_only_the_caching(tmp_path):
    pytest.importorskip("resource")
    write_package(tmp_path)
    prelude = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))"
    assert run(tmp_path, prelude) == (RESULT, ALL)
    assert not list(tmp_path.rglob("*.kernel*"))
