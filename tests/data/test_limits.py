"""Past a limit, the refusal comes within a cap on memory and processor time."""

import gzip
import os
import struct
import subprocess
import sys

import pyarrow as pa
import pyarrow.parquet
import pytest
import xlsxwriter

SCRIPT = """
import resource
resource.setrlimit(resource.RLIMIT_DATA, (1 << 30,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (120,) * 2)  # with room to compile kernels
from pathlib import Path
import numpy as np, pandas as pd
from regulens import Biclusters, InputError, MarkRules, RegionSelection
from regulens.data.intervals.reader import read_intervals
from regulens.data.source import Source
from regulens.data.tables.table import read_table

def table(name):
    return read_table(Source(Path(name)))

def forty_marks():
    values = np.vstack([np.ones((30, 40)), np.zeros((100, 40))])
    marks = pd.DataFrame(values).add_prefix("m")
    return MarkRules(marks=marks, transactions="genes", min_support=1)

for case in {}:
    try:
        print("read", type(eval(case)))
    except InputError as error:
        print(error)
"""
CASES = {
    "table('long.tsv.gz')": "long.tsv.gz: is past the limit of 1 GiB when unpacked",
    "table('long.xlsx')": "long.xlsx: is past the limit of 1 GiB when unpacked",
    "table('stray.xlsx')": "stray.xlsx: a sheet reaches to XFD1048576, past the limit",
    "table('wide.parquet')": "wide.parquet: has 101,000,000 cells, past the limit",
    "table('wide.csv.gz')": "wide.csv.gz: has 101,000,000 cells, past the limit",
    "read_intervals(Source(Path('loci.bed.gz')))": "past the limit of 5,000,000 intervals",
    "forty_marks().rules": "Set max_items",
    "Biclusters(signal=np.random.default_rng(0).random((150_000, 2, 8))).biclusters": "150,000",
    "RegionSelection(tracks='*.bed', bin_size=10).regions": "Raise bin_size",
}


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux enforces the cap on memory.")
def test_each_limit_is_a_quick_refusal(tmp_path):
    (tmp_path / "long.tsv.gz").write_bytes(gzip.compress(b"a" * 2**20) * 20_000)
    (tmp_path / "wide.csv.gz").write_bytes(gzip.compress(b"," * 10**6) * 101)
    (tmp_path / "loci.bed.gz").write_bytes(gzip.compress(b"1\t1\t2\n" * 10**6) * 1000)
    for name in ("a_H3K4me1.bed", "b_H3K4me1.bed"):
        (tmp_path / name).write_text("1\t0\t9000000000\n")
    nulls = pa.nulls(10**6, pa.int8())
    pyarrow.parquet.write_table(
        pa.table({f"c{i}": nulls for i in range(101)}), tmp_path / "wide.parquet"
    )
    with xlsxwriter.Workbook(tmp_path / "stray.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "gene")
        sheet.write("XFD1048576", 1)
    archive = bytearray((tmp_path / "stray.xlsx").read_bytes())
    struct.pack_into("<I", archive, archive.index(b"PK\1\2") + 24, 2**31)  # a part's unpacked size
    (tmp_path / "long.xlsx").write_bytes(archive)

    # Arrow's own allocator and each thread of BLAS reserve memory that they never touch.
    plain = {"ARROW_DEFAULT_MEMORY_POOL": "system", "OPENBLAS_NUM_THREADS": "1"}
    command = [sys.executable, "-c", SCRIPT.format(list(CASES))]
    done = subprocess.run(
        command, cwd=tmp_path, env=os.environ | plain, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    for expected, message in zip(CASES.values(), done.stdout.splitlines(), strict=True):
        assert expected in message
