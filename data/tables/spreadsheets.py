"""Excel workbooks and Parquet files. An error here gives only the cause; `Source` adds the file."""

import csv
import io
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pandas as pd

from ..errors import InputError, examples
from ..limits import MAX_CELLS, check_cells, check_unpacked

WORKBOOK, PARQUET = b"PK\3\4", b"PAR1"
_FILLED_CELL = rb'<(?:\w+:)?c r="%b"[^>]*+(?<!/)>'
_COLUMN, _ROW = (re.compile(_FILLED_CELL % place) for place in (rb"([A-Z]+)\d+", rb"[A-Z]+(\d+)"))


@contextmanager
def _reading(kind: str) -> Iterator[None]:
    try:
        yield
    except (KeyboardInterrupt, InputError):
        raise
    except BaseException as error:  # a panic in Rust is no `Exception`
        raise InputError(f"the {kind} is truncated or damaged.") from error


def parquet_frame(data: bytes) -> pd.DataFrame:
    import pyarrow.parquet

    with _reading("Parquet file"):
        file = pyarrow.parquet.ParquetFile(io.BytesIO(data))
        about = file.metadata
        check_cells(about.num_rows * about.num_columns)
        check_unpacked(sum(about.row_group(i).total_byte_size for i in range(about.num_row_groups)))
        table = file.read(use_threads=False)
        table.validate(full=True)
        return table.to_pandas()


def frame_text(frame: pd.DataFrame) -> str:
    """TSV, with the index unless that only numbers the rows."""
    has_ids = frame.index.name is not None or not pd.api.types.is_integer_dtype(frame.index)
    return frame.to_csv(sep="\t", index=has_ids, lineterminator="\n")


def sheet_text(data: bytes, min_columns: int = 1) -> tuple[str, str | None]:
    """The only sheet that is wide enough as TSV, a row a line; and its name if there are others."""
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    with _reading("workbook"):
        _check_size(data)
        with CalamineWorkbook.from_filelike(io.BytesIO(data)) as book:
            sheets = [
                book.get_sheet_by_name(about.name, load_merged_cells=True)
                for about in book.sheets_metadata
                if (about.typ, about.visible) == (SheetTypeEnum.WorkSheet, SheetVisibleEnum.Visible)
            ]
        sheets = [sheet for sheet in sheets if sheet.width]
        if not sheets:
            raise InputError("the workbook is empty.")
        wanted = [sheet for sheet in sheets if sheet.width >= min_columns] or sheets
        if len(wanted) > 1:
            raise InputError(
                f"has several sheets ({examples((sheet.name for sheet in wanted), 8)})."
                " Save the one to read as a file of its own, or hide the others."
            )
        text = io.StringIO()
        csv.writer(text, delimiter="\t", lineterminator="\n").writerows(
            map(_cell_text, row) for row in _rows(wanted[0])
        )
        return text.getvalue(), wanted[0].name if len(sheets) > 1 else None


def _rows(sheet: Any) -> list[list[Any]]:
    """From the sheet's first row. A cell that is merged down several rows stands in each."""
    (top, left), rows = sheet.start, sheet.to_python(preserve_errors=True)
    for (first, column), (last, _) in sheet.merged_cell_ranges:
        if first >= top and 0 <= column - left < sheet.width:
            for row in rows[first - top + 1 : last - top + 1]:
                row[column - left] = rows[first - top][column - left]
    return [[]] * top + rows


def _check_size(data: bytes) -> None:
    """Calamine makes room for every cell up to the farthest one, and aborts if it cannot."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if "xl/workbook.xml" not in archive.namelist():
            raise InputError("is a ZIP archive but no .xlsx workbook. Unpack it, or save as .xlsx.")
        check_unpacked(sum(part.file_size for part in archive.infolist()))
        cells = 0
        for name in archive.namelist():
            xml = archive.read(name)
            columns = set(_COLUMN.findall(xml))
            if not columns:
                continue
            column = max(columns, key=lambda letters: (len(letters), letters)).decode()
            row = max(int(found[1]) for found in _ROW.finditer(xml))
            cells += row * sum((ord(c) - 64) * 26**i for i, c in enumerate(reversed(column)))
            if cells > MAX_CELLS:
                raise InputError(
                    f"a sheet reaches to {column}{row}, past the limit of {MAX_CELLS:,} cells."
                    " Delete stray cells."
                )


def _cell_text(cell: Any) -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")  # a workbook holds ids such as Entrez's as floats
    return " ".join(str(getattr(cell, "value", cell)).split())  # an error's value is as #DIV/0!
