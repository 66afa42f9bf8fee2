"""Workbooks go both ways between regulens and LibreOffice."""

import shutil
import subprocess
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

from regulens.data.export.workbook import to_xlsx
from regulens.data.source import Source
from regulens.data.tables.table import read_table

pytestmark = pytest.mark.slow

TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
OFFICE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}"


@pytest.fixture(scope="module")
def convert(lacking, tmp_path_factory):
    """Has LibreOffice open a file and save it as another kind."""
    program = shutil.which("soffice") or lacking("There is no LibreOffice (soffice) on PATH.")
    profile = f"-env:UserInstallation={tmp_path_factory.mktemp('libreoffice').as_uri()}"

    def convert(path, kind, *options):
        command = [program, profile, "--headless", *options, "--convert-to", kind, path.name]
        subprocess.run(command, cwd=path.parent, check=True, capture_output=True, timeout=120)
        return path.with_suffix(f".{kind}")

    return convert


def close(number):
    return None if number is None else pytest.approx(number, rel=1e-14, abs=0)


def cells(row):
    """Yield the cells of a row of flat OpenDocument, as text, a number or None."""
    for cell in row:
        kind = cell.get(f"{OFFICE}value-type")
        value = "".join(cell[0].itertext()) if len(cell) else None
        if kind == "float":
            value = float(cell.get(f"{OFFICE}value"))
        elif kind == "boolean":
            value = cell.get(f"{OFFICE}boolean-value") == "true"
        yield from [value] * min(int(cell.get(f"{TABLE}number-columns-repeated", 1)), 10)


def test_libreoffice_reads_our_workbook_with_text_as_text(convert, tmp_path):
    table = pd.DataFrame(
        {
            "gene": ["SEPT2", "=1+1", "007", "1e5", "σ & <b> → x", "@SUM(A1)"],
            "=p": [1e-300, 0.25, np.nan, 1.0, 1 / 3, 5e-8],
            "n": [0, 1, 2, 3, 4, 10**12],
            "significant": pd.array([True, False, None, True, True, False], "boolean"),
        }
    )
    (tmp_path / "rules.xlsx").write_bytes(to_xlsx(table))
    sheet = ElementTree.parse(convert(tmp_path / "rules.xlsx", "fods"))
    header, *rows = [list(cells(row))[:4] for row in sheet.iter(f"{TABLE}table-row")][:7]
    assert header == list(table)
    expected = table.astype(object).where(table.notna(), None).to_numpy().tolist()
    for row, values in zip(rows, expected, strict=True):
        assert row == [values[0], *map(close, values[1:3]), values[3]]


def test_a_workbook_that_libreoffice_saved_is_read(convert, saved):
    text = 'gene,gut,muscle\nunc-4,1.5,0\n"σ, ""b""",=2*4,1e-7\n7157,0,12000\n'
    path = convert(saved(text, "levels.csv").path, "xlsx", "--infilter=CSV:44,34,76")
    table = read_table(Source(path))
    assert table.header == ["gene", "gut", "muscle"]
    assert list(table.text(0)) == ["unc-4", 'σ, "b"', "7157"]
    assert table.frame.iloc[:, 1:].astype(float).to_numpy().tolist() == [
        [1.5, 0],
        [8, 1e-7],
        [0, 12000],
    ]
