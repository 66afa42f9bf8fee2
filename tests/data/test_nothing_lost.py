import errno
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import regulens
from regulens import InputError
from regulens.cli.main import main
from regulens.data import cache
from regulens.data.export.text import refuse_inputs, write_files


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def fail_at(monkeypatch, folder, method, call, error):
    """Make one call of a `Path` method fail, counting only the calls on files in this folder.

    A kernel is written to its cache whenever it is first compiled, and a failure there is harmless.
    """
    works, calls = getattr(Path, method), iter(range(1, 99))

    def fails(path, argument):
        if not path.is_relative_to(folder) or next(calls) != call:
            return works(path, argument)
        if method == "write_bytes":
            works(path, argument[:1])
        raise error

    monkeypatch.setattr(Path, method, fails)


@pytest.mark.parametrize(
    ("error", "status"), [(OSError(errno.ENOSPC, "No space left"), 2), (KeyboardInterrupt(), 130)]
)
def test_a_run_that_stops_leaves_the_earlier_results(saved, tmp_path, monkeypatch, error, status):
    saved("gene,motif,start,end\na,m,1,9\nb,m,1,9\n", "sites.csv")
    saved("gene,x\na,1\nb,1\nc,0\n", "levels.csv")
    study = saved("format=1\n[motif_rules]\nsites='sites.csv'\nexpression='levels.csv'", "p.toml")
    command = ["run", str(study.path), "--out", str(tmp_path / "out"), "--no-report"]
    assert main(command) == 0
    earlier = contents(tmp_path / "out")
    fail_at(monkeypatch, tmp_path / "out", "write_bytes", len(earlier), error)
    assert main([*command, "--set", "motif_rules.hypotheses=m -> x"]) == status
    assert contents(tmp_path / "out") == earlier


def test_an_interrupt_among_the_last_renames_mixes_no_two_runs(tmp_path, monkeypatch):
    paths = [tmp_path / name for name in "abc"]
    write_files(dict.fromkeys(paths, "earlier"))
    fail_at(monkeypatch, tmp_path, "replace", 2, KeyboardInterrupt())
    with pytest.raises(KeyboardInterrupt):
        write_files(dict.fromkeys(paths, "later"))
    assert contents(tmp_path) == dict.fromkeys("abc", b"later")


def test_an_input_is_safe_under_another_name(saved, tmp_path):
    source = saved("mine")
    (tmp_path / "link").symlink_to(tmp_path)
    with pytest.raises(InputError, match="is an input"):
        refuse_inputs([tmp_path / "link/input.txt"], source.files)
    assert source.text() == "mine"


def test_a_file_that_changes_after_its_checksum_is_refused(saved):
    source = saved("one")
    assert source.checksum != saved("other").checksum
    with pytest.raises(InputError, match="changed after it was loaded"):
        source.text()


def test_no_damage_to_a_cache_entry_gives_other_values(tmp_path, monkeypatch):
    monkeypatch.setenv("REGULENS_CACHE", str(tmp_path))
    cache.store_array("key", values := np.arange(9000.0))
    (entry,) = tmp_path.iterdir()
    whole = entry.read_bytes()
    for at in [*range(140), *range(len(whole) - 80, len(whole))]:
        entry.write_bytes(whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :])
        np.testing.assert_array_equal(cache.cached_array("key", values.copy), values)


def test_a_full_disk_costs_only_the_cache_entry(tmp_path, monkeypatch):
    def half_written(path, values):
        path.write_bytes(b"PK")
        raise OSError(errno.ENOSPC, "No space left")

    monkeypatch.setenv("REGULENS_CACHE", str(tmp_path))
    monkeypatch.setattr(np, "savez", half_written)
    assert cache.cached_array("key", lambda: np.ones(2)).tolist() == [1, 1]
    assert not [*tmp_path.iterdir()]


def test_neither_home_nor_the_install_folder_needs_to_be_writable(tmp_path):
    """Files stand where the folders would be made, since permissions do not stop root."""
    root, package = Path(regulens.__file__).parent, tmp_path / "installed"
    for layer in ("data", "analyses"):
        shutil.copytree(root / layer, package / layer, ignore=shutil.ignore_patterns("__pycache__"))
    for folder in [path.parent for path in package.rglob("__init__.py")]:
        (folder / "__pycache__").touch()
    (tmp_path / "home").touch()
    unset = ("REGULENS_CACHE", "NUMBA_CACHE_DIR", "XDG_CACHE_HOME")
    environment = {name: value for name, value in os.environ.items() if name not in unset}
    script = """
import numpy
import installed.analyses.project.project
from installed.analyses.numerics.bitsets import lowest_bit
from installed.data.cache import load_array, store_array
store_array("key", numpy.ones(1))
assert load_array("key") == 1
assert lowest_bit(numpy.uint64(8)) == 3
"""
    environment["HOME"] = str(tmp_path / "home")
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, env=environment, check=True)
