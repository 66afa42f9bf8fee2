"""This module writes a table as an Excel workbook, in which text stays text."""

import io

import numpy as np
import pandas as pd

from ..errors import InputError

_MAX_ROWS = 1_048_575


def to_xlsx(table: pd.DataFrame) -> bytes:
    """Return the bytes of a workbook with one sheet. Missing values are left blank."""
    if len(table) > _MAX_ROWS:
        raise InputError(
            f"A sheet holds {_MAX_ROWS:,} rows, and this has {len(table):,}. Take TSV."
        )
    import xlsxwriter

    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True, "nan_inf_to_errors": True}) as book:
        sheet = book.add_worksheet()
        as_text = book.add_format({"num_format": "@"})
        sheet.freeze_panes(1, 0)
        for column_index, (name, column) in enumerate(table.items()):
            sheet.write_string(0, column_index, str(name), book.add_format({"bold": True}))
            values = column.tolist()
            for row in np.flatnonzero(column.notna()).tolist():
                if isinstance(values[row], bool | int | float):
                    sheet.write(row + 1, column_index, values[row])
                else:
                    sheet.write_string(row + 1, column_index, str(values[row]), as_text)
        sheet.autofit()
    return content.getvalue()
