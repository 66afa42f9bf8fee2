"""A table as an Excel workbook, in which text stays text."""

import io

import numpy as np
import pandas as pd

from ..errors import InputError

_MAX_ROWS = 1_048_575


def to_xlsx(table: pd.DataFrame) -> bytes:
    if len(table) > _MAX_ROWS:
        raise InputError(
            f"A sheet holds {_MAX_ROWS:,} rows, and this has {len(table):,}. Take TSV."
        )
    import xlsxwriter

    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True, "nan_inf_to_errors": True}) as book:
        sheet, as_text = book.add_worksheet(), book.add_format({"num_format": "@"})
        sheet.freeze_panes(1, 0)
        for at, (name, column) in enumerate(table.items()):
            sheet.write_string(0, at, str(name), book.add_format({"bold": True}))
            values = column.tolist()
            for row in np.flatnonzero(column.notna()).tolist():
                if isinstance(values[row], bool | int | float):
                    sheet.write(row + 1, at, values[row])
                else:
                    sheet.write_string(row + 1, at, str(values[row]), as_text)
        sheet.autofit()
    return content.getvalue()
