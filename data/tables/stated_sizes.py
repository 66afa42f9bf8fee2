"""This module refuses a workbook, a Parquet file or an HDF5 file that is far larger than it looks.

Each format can say in a few bytes that a long text, or an empty cell, comes a billion times. So
the size is worked out before the library is asked for the values.
"""

import io
import re
import zipfile
from typing import Any

import pyarrow as pa
from xlsxwriter.utility import xl_cell_to_rowcol

from ..errors import InputError
from ..limits import MAX_CELLS, MAX_UNPACKED_BYTES, check_cells, check_unpacked

# These find the column letters and the row number of each filled cell in a sheet's XML.
_FILLED_CELL = rb'<(?:\w+:)?c r="%b"[^>]*+(?<!/)>'
_COLUMN = re.compile(_FILLED_CELL % rb"([A-Z]+)\d+")
_ROW = re.compile(_FILLED_CELL % rb"[A-Z]+(\d+)")
_SHARED_TEXT_START = re.compile(rb"<(?:\w+:)?si\b")
_SHARED_TEXT_USE = re.compile(rb"""\bt=["']s["'][^<]*+<(?:\w+:)?v>\s*(\d{1,10})""")
_ROWS_AT_ONCE = 1 << 20
_BEST_PACKING = 1100  # gzip cannot shrink anything more than 1,032 times
_BYTES_PER_TEXT = 60


def check_workbook(data: bytes) -> None:
    """Refuse a workbook that would take too much memory.

    Calamine makes room for every cell up to the farthest one, and copies a shared text into each
    cell that uses it. It aborts if it cannot.
    """
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        names = archive.namelist()
        if "xl/workbook.xml" not in names:
            raise InputError("is a ZIP archive but no .xlsx workbook. Unpack it, or save as .xlsx.")
        size = sum(part.file_size for part in archive.infolist())
        check_unpacked(size)
        shared = b"".join(archive.read(n) for n in names if n.lower().endswith("sharedstrings.xml"))
        text_sizes = dict(enumerate(map(len, _SHARED_TEXT_START.split(shared)[1:])))
        cells = 0
        for name in names:
            xml = archive.read(name)
            size += sum(text_sizes.get(int(use[1]), 0) for use in _SHARED_TEXT_USE.finditer(xml))
            check_unpacked(size)
            columns = set(_COLUMN.findall(xml))
            if not columns:
                continue
            column = max(columns, key=lambda letters: (len(letters), letters)).decode()
            row = max(int(match[1]) for match in _ROW.finditer(xml))
            cells += row * (xl_cell_to_rowcol(f"{column}1")[1] + 1)
            if cells > MAX_CELLS:
                raise InputError(
                    f"a sheet reaches to {column}{row}, past the limit of {MAX_CELLS:,} cells."
                    " Delete stray cells."
                )


def check_parquet(data: bytes) -> None:
    """Refuse a Parquet file that has too many cells, or too much text once that is repeated."""
    from pyarrow.parquet import ParquetFile

    metadata = ParquetFile(io.BytesIO(data)).metadata
    chunks = [
        (group, metadata.row_group(group).column(number), metadata.schema.column(number))
        for group in range(metadata.num_row_groups)
        for number in range(metadata.num_columns)
    ]
    check_cells(sum(chunk.num_values for _, chunk, _ in chunks))
    size = sum(
        max(chunk.total_uncompressed_size, chunk.num_values * column.length)
        for _, chunk, column in chunks
    )
    check_unpacked(size)
    for group, chunk, column in chunks:
        if column.physical_type != "BYTE_ARRAY":
            continue
        if any(encoding.startswith("DELTA") for encoding in chunk.encodings):
            # Arrow cannot keep these as a dictionary, but no text is longer than its chunk.
            file = ParquetFile(io.BytesIO(data), metadata=metadata)
            n_rows = max(MAX_UNPACKED_BYTES // 4 // chunk.total_uncompressed_size, 1)
        else:
            file = ParquetFile(io.BytesIO(data), metadata=metadata, read_dictionary=[column.path])
            n_rows = _ROWS_AT_ONCE
        for batch in file.iter_batches(n_rows, [group], [column.path], use_threads=False):
            size += sum(map(_text_bytes, batch.columns))
            check_unpacked(size)


def _text_bytes(array: Any) -> int:
    """Return the bytes that an Arrow array takes once each text is written out."""
    import pyarrow.compute

    if isinstance(array, pa.DictionaryArray):
        lengths = pyarrow.compute.call_function("binary_length", [array.dictionary])
        return lengths.take(array.indices).sum().as_py() or 0
    if isinstance(array, pa.StructArray):
        return sum(map(_text_bytes, array.flatten()))
    return _text_bytes(array.values) if hasattr(array, "values") else array.nbytes


def check_hdf5(file: Any, read_whole: re.Pattern[str]) -> None:
    """Refuse an HDF5 file that leads to other files, or that states more values than it holds.

    The arrays whose names match `read_whole` must also fit in memory together.
    """
    import h5py

    links = {}
    file.visititems_links(links.__setitem__)
    size = 0
    for name, link in links.items():
        item = None if isinstance(link, h5py.ExternalLink) else file[name]
        is_array = isinstance(item, h5py.Dataset)
        if item is None or (is_array and (item.external or item.is_virtual)):
            raise InputError(f"keeps '{name}' in another file. Save it whole, with anndata.")
        if not is_array or not item.size:
            continue
        if item.nbytes > max(MAX_UNPACKED_BYTES, _BEST_PACKING * item.id.get_storage_size()):
            raise InputError(f"states {item.size:,} values in '{name}', but does not hold them.")
        if read_whole.match(name):
            size += item.nbytes
            if item.dtype.kind in "OS":
                size += _BYTES_PER_TEXT * item.size
    check_unpacked(size)
