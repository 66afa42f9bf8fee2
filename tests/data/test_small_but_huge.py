"""A tiny file that stands for a huge one is refused, within a cap on memory and processor time."""

import gzip
import json
import os
import struct
import subprocess
import sys
import tomllib
import zipfile
from functools import partial

import anndata
import h5py
import numpy as np
import pandas as pd
import pyarrow as pa
import pysam
import pytest
import xlsxwriter
from pyarrow.parquet import write_table
from scipy import sparse

from regulens.data.tables.spreadsheets import parquet_frame
from regulens.data.toml_text import parse_toml

SCRIPT = """
import json, resource, sys, time
from pathlib import Path
from regulens import InputError, RegionSelection, load_project
from regulens.analyses.tissue_specificity.model_files import read_models
from regulens.data.genes.models import read_transcripts
from regulens.data.sequences.chromosomes import chromosomes
from regulens.data.source import Source
from regulens.data.tables.single_cells import read_cell_shares
from regulens.data.tables.table import read_table
from regulens.data.tracks.signal import extent

READERS = {
    ".toml": lambda source: load_project(source.name),
    ".json": read_models,
    ".gtf": read_transcripts,
    ".bed": extent,
    ".bam": lambda source: RegionSelection(tracks=[source.name], bin_size=1000).regions,
    ".2bit": lambda source: list(chromosomes(source)),
    ".fa": lambda source: list(chromosomes(source)),
    ".h5ad": lambda source: read_cell_shares(source, "type"),
}
resource.setrlimit(resource.RLIMIT_DATA, (1 << 30,) * 2)
for name in sys.argv[1:]:
    resource.setrlimit(resource.RLIMIT_CPU, (int(time.process_time()) + 30, -1))
    try:
        READERS.get(Path(name).suffixes[0], read_table)(Source(Path(name)))
        print(json.dumps([name, "It was read."]), flush=True)
    except InputError as error:
        print(json.dumps([name, str(error)]), flush=True)
"""
LONG = "a" * 30_000
UNPACKED = "past the limit of 1 GiB when unpacked"
BLANK = "past the limit of 2,000,000 blank lines"
DAMAGED = "truncated or damaged"


def text(content):
    return lambda path: path.write_text(content)


def repeated(line, millions=300, first=b""):
    return lambda path: path.write_bytes(
        gzip.compress(first) + gzip.compress(line * 10**6) * millions
    )


def parquet_dictionary(path, nested=False):
    column = pa.DictionaryArray.from_arrays(np.zeros(10**6, np.int32), [LONG])
    if nested:
        column = pa.ListArray.from_arrays([0, 10**6], column)
    write_table(pa.table({"gene": column}), path, store_schema=False, compression="zstd")


def parquet_prefixes(path):
    column = pa.chunked_array([pa.array(["a" * 10**6] * 10)] * 120)
    encoding = {"gene": "DELTA_BYTE_ARRAY"}
    write_table(pa.table({"gene": column}), path, use_dictionary=False, column_encoding=encoding)


def workbook(path, merged):
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet()
        sheet.write_column("A1", [LONG] * (1 if merged else 40_000))
        sheet.write("B40000", 1)
    if merged:  # xlsxwriter would fill the range with blank cells
        with zipfile.ZipFile(path) as archive:
            parts = {name: archive.read(name) for name in archive.namelist()}
        merge = b'</sheetData><mergeCells><mergeCell ref="A1:A40000"/></mergeCells>'
        with zipfile.ZipFile(path, "w") as archive:
            for name, xml in parts.items():
                archive.writestr(name, xml.replace(b"</sheetData>", merge))


def h5ad(change):
    def write(path):
        obs = pd.DataFrame({"type": pd.Categorical(["x", "y"])}, index=["c", "d"])
        anndata.AnnData(sparse.csr_matrix(np.eye(2)), obs).write_h5ad(path)
        with h5py.File(path, "a") as file:
            change(file)

    return write


def unwritten(name, shape):
    def change(file):
        attributes = dict(file[name].attrs)
        del file[name]
        file.create_dataset(name, shape, "i1", chunks=True).attrs.update(attributes)

    return h5ad(change)


def put(name, values):
    return h5ad(lambda file: file[name].write_direct(np.array(values)))


def linked(file):
    del file["var"]
    file["var"] = h5py.ExternalLink("other.h5ad", "var")


def two_bit(n_names, n_masked, stated_masked=None, n_bases=4):
    """All the names point to one record."""
    offset = 16 + 11 * n_names
    index = b"".join(struct.pack("<B6sI", 6, b"%06d" % n, offset) for n in range(n_names))
    record = struct.pack("<3I", n_bases, 0, stated_masked or n_masked) + bytes(8 * n_masked + 5)
    return lambda path: path.write_bytes(
        struct.pack("<4I", 0x1A412743, 0, n_names, 0) + index + record
    )


def bam(start, megabytes=0):
    """The bytes after the magic number, and then as many zeros."""

    def write(path):
        def packed(data):
            with pysam.BGZFile(str(path), "wb", None) as file:
                file.write(data)
            return path.read_bytes()

        end = packed(b"")
        first, zeros = (packed(data).removesuffix(end) for data in (b"BAM\1" + start, bytes(10**6)))
        path.write_bytes(first + zeros * megabytes + end)

    return write


ONE_CHROMOSOME = struct.pack("<3I2sI", 0, 1, 2, b"1", 10**6)
CASES = {
    "dictionary.parquet": (parquet_dictionary, UNPACKED),
    "list.parquet": (partial(parquet_dictionary, nested=True), UNPACKED),
    "prefixes.parquet": (parquet_prefixes, UNPACKED),
    "shared.xlsx": (partial(workbook, merged=False), UNPACKED),
    "merged.xlsx": (partial(workbook, merged=True), UNPACKED),
    "dotted.toml": (text("format = 1\n" + "a." * 60_000 + "a = 1"), "20 dotted parts (at line 2)"),
    "quoted.toml": (text("[" + "'a' . " * 60_000 + "a]"), "over 20 dotted parts"),
    "lists.toml": (text("a = " + "[" * 5000 + "]" * 5000), "brackets are over 20 deep"),
    "tables.toml": (text("a = " + "{a = " * 5000 + "1" + "}" * 5000), "brackets are over 20 deep"),
    "digits.toml": (text("seed = " + "9" * 5000), "a number has over 100 digits"),
    "hex.toml": (text("format = 0x" + "f" * 5000), "a number has over 100 digits"),
    "quotes.toml": (text('a = "' + '\\"' * 500_000), "is not valid TOML"),
    "deep.json": (text("[" * 200_000), "is not a model"),
    "blank.tsv.gz": (repeated(b"\n"), BLANK),
    "commas.csv.gz": (repeated(b" ,\r\n", 100, b"gene,x\n"), BLANK),
    "short.tsv.gz": (repeated(b"a\n"), "past the limit of 50,000,000 lines"),
    "blank.bed.gz": (repeated(b"\n", first=b"chr1\t1\t2\n"), BLANK),
    "blank.fa.gz": (repeated(b"\n", first=b">a\nACGT\n"), BLANK),
    "comments.gtf.gz": (repeated(b"#a\n"), BLANK),
    "matrix.h5ad": (unwritten("X", (10**6, 10**6)), "does not hold them"),
    "labels.h5ad": (unwritten("obs/type/codes", (10**10,)), "does not hold them"),
    "shape.h5ad": (unwritten("X", (2, 10**8)), "does not fit its cells and genes"),
    "rows.h5ad": (put("X/indptr", [0, 1, 2 * 10**9]), "more values than its matrix has room for"),
    "indices.h5ad": (put("X/indices", [0, 2 * 10**9]), DAMAGED),
    "linked.h5ad": (h5ad(linked), "keeps 'var' in another file"),
    "text.bam": (bam(struct.pack("<I", 2**30), 1100), "header is past the limit of 100 MB"),
    "name.bam": (bam(struct.pack("<3I", 0, 1, 2**30), 1100), "header is past the limit of 100 MB"),
    "count.bam": (bam(struct.pack("<2I", 0, 2**31 - 1)), "2,147,483,647 chromosomes"),
    "read.bam": (bam(ONE_CHROMOSOME + struct.pack("<I", 2**30), 1100), DAMAGED),
    "zeros.bam": (bam(ONE_CHROMOSOME, 1100), DAMAGED),
    "names.2bit": (two_bit(50_000, 100_000), DAMAGED),
    "blocks.2bit": (two_bit(1, 0, stated_masked=2**32 - 1), DAMAGED),
    "bases.2bit": (two_bit(1, 0, n_bases=2**32 - 1), DAMAGED),
}


@pytest.fixture(scope="module")
def messages(tmp_path_factory):
    folder = tmp_path_factory.mktemp("small_but_huge")
    for name, (write, _) in CASES.items():
        write(folder / name)
        assert (folder / name).stat().st_size < 3_000_000, name
    # Arrow's own allocator and each thread of BLAS reserve memory that they never touch.
    plain = os.environ | {"ARROW_DEFAULT_MEMORY_POOL": "system", "OPENBLAS_NUM_THREADS": "1"}
    command = [sys.executable, "-c", SCRIPT, *CASES]
    done = subprocess.run(command, cwd=folder, env=plain, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return dict(map(json.loads, done.stdout.splitlines()))


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux enforces the cap on memory.")
@pytest.mark.parametrize("name", CASES)
def test_the_refusal_names_the_file_and_the_cause(messages, name):
    assert f"{name}: " in messages[name]
    assert CASES[name][1] in messages[name]


@pytest.mark.parametrize("quote", ['"', "'", '"""', "'''"])
def test_texts_and_comments_of_toml_are_free_of_its_limits(quote):
    words = "a." * 50 + "[{" * 50 + "9" * 200
    content = f"# it's {words}\nnote = {quote}{words}{quote}\nshares = [{'0.5, ' * 50}]"
    assert parse_toml(content) == tomllib.loads(content)


@pytest.mark.parametrize("encoding", [None, "PLAIN", "DELTA_BYTE_ARRAY", "DELTA_LENGTH_BYTE_ARRAY"])
def test_ordinary_parquet_is_read_in_any_encoding(tmp_path, encoding):
    frame = pd.DataFrame({"gene.id": ["a", None, "b"], "kind": pd.Categorical(["x", "y", "x"])})
    options = (
        {"use_dictionary": False, "column_encoding": {"gene.id": encoding}} if encoding else {}
    )
    frame.to_parquet(tmp_path / "genes.parquet", row_group_size=2, **options)
    assert parquet_frame((tmp_path / "genes.parquet").read_bytes()).equals(frame)


def test_a_long_file_with_a_blank_line_after_each_row_is_read(saved):
    source = saved(gzip.compress(b"a\n\n" * 3_000_000))
    assert source.text().count("a") == sum(text.count("a") for _, text in source.blocks()) == 3e6
