"""This module reads Excel workbooks and Parquet files.

An error here gives only the cause; `Source` adds the file.
"""

import csv
import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pandas as pd

from ..errors import InputError, examples
from ..limits import check_unpacked
from .stated_sizes import check_parquet, check_workbook

# Each kind of file starts with these bytes.
WORKBOOK = b"PK\3\4"
PARQUET = b"PAR1"


@contextmanager
def _reporting_damage(kind: str) -> Iterator[None]:
    """Report any failure of the library that reads this kind of file as damage to the file."""
    try:
        yield
    except (KeyboardInterrupt, InputError):
        raise
    except BaseException as error:  # a panic in Rust is no `Exception`
        raise InputError(f"the {kind} is truncated or damaged.") from error


def parquet_frame(data: bytes) -> pd.DataFrame:
    """Read a Parquet file, after checking its stated size against the limits."""
    import pyarrow.parquet

    with _reporting_damage("Parquet file"):
        check_parquet(data)
        table = pyarrow.parquet.ParquetFile(io.BytesIO(data)).read(use_threads=False)
        table.validate(full=True)
        return table.to_pandas()


def sheet_text(data: bytes) -> str:
    """Return the only visible sheet as TSV, for a reader of lines."""
    text = io.StringIO()
    csv.writer(text, delimiter="\t", lineterminator="\n").writerows(sheet_cells(data)[0])
    return text.getvalue()


def sheet_cells(data: bytes, min_columns: int = 1) -> tuple[Iterator[list[str]], str | None]:
    """Read the only visible sheet that is wide enough.

    Returns its rows from the top, and the sheet's name if the workbook has other sheets.
    """
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    with _reporting_damage("workbook"):
        check_workbook(data)
        with CalamineWorkbook.from_filelike(io.BytesIO(data)) as book:
            sheets = [
                book.get_sheet_by_name(metadata.name, load_merged_cells=True)
                for metadata in book.sheets_metadata
                if metadata.typ == SheetTypeEnum.WorkSheet
                and metadata.visible == SheetVisibleEnum.Visible
            ]
        sheets = [sheet for sheet in sheets if sheet.width]
        if not sheets:
            raise InputError("the workbook is empty.")
        candidates = [sheet for sheet in sheets if sheet.width >= min_columns] or sheets
        if len(candidates) > 1:
            raise InputError(
                f"has several sheets ({examples((sheet.name for sheet in candidates), 8)})."
                " Save the one to read as a file of its own, or hide the others."
            )
        sheet = candidates[0]
        rows = (list(map(_cell_text, row)) for row in _sheet_rows(sheet))
        return rows, sheet.name if len(sheets) > 1 else None


def _sheet_rows(sheet: Any) -> list[list[Any]]:
    """Return the rows from the top of the sheet, repeating a cell that is merged down several."""
    top, left = sheet.start
    rows = sheet.to_python(preserve_errors=True)
    size = 0
    for (first_row, column), (last_row, _) in sheet.merged_cell_ranges:
        if 0 <= first_row - top < len(rows) and 0 <= column - left < sheet.width:
            value = rows[first_row - top][column - left]
            below = rows[first_row - top + 1 : last_row - top + 1]
            size += len(below) * len(str(value))
            check_unpacked(size)
            for row in below:
                row[column - left] = value
    return [[]] * top + rows


def _cell_text(cell: Any) -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")  # a workbook holds ids such as Entrez's as floats
    return " ".join(str(getattr(cell, "value", cell)).split())  # an error's value is as #DIV/0!
