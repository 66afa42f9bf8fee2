"""This module formats tables as text, and writes files all together or not at all."""

import io
import os
import re
import tempfile
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from ..errors import InputError

# A lone + or - is a strand, and no formula.
_FORMULA = re.compile(r"'*(?:[=@\t\r]|[-+].)", re.DOTALL)
_PLAIN_ROWS = pyarrow.csv.WriteOptions(include_header=False, delimiter="\t", quoting_style="none")


def guard(text: str) -> str:
    """Keep a spreadsheet from running a label as a formula."""
    return f"'{text}" if _FORMULA.match(text) else text


def unguard(text: str) -> str:
    """Remove the apostrophe that `guard` put in front of a label."""
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text


def to_tsv(table: pd.DataFrame) -> str:
    """Return a table as TSV, with booleans as true or false and with its labels guarded."""
    cells = pa.table({guard(str(name)): _cells(column) for name, column in table.items()})
    # Arrow writes ten times as fast as pandas, but it cannot quote only the cells that need it.
    # Those hold a tab, a quote or a line's end, which it refuses, or are empty and alone in a row.
    if cells.num_columns > 1:
        with suppress(pa.ArrowInvalid):
            text = io.BytesIO()
            text.write(_with_quotes(cells[:0]).encode())
            pyarrow.csv.write_csv(cells, text, _PLAIN_ROWS)
            return text.getvalue().decode()
    return _with_quotes(cells)


def _cells(column: pd.Series) -> pa.Array:
    """Return the text of a column's cells. Each distinct value is formatted only once."""
    if pd.api.types.is_float_dtype(column):
        encoded = pa.Array.from_pandas(column).dictionary_encode()  # pandas takes -0.0 for 0.0
        distinct, places = encoded.dictionary.to_numpy(), encoded.indices
    else:
        codes, distinct = column.factorize()
        places = pa.array(codes, mask=codes < 0)
    if pd.api.types.is_bool_dtype(column):
        texts = ["true" if value else "false" for value in distinct]
    elif pd.api.types.is_numeric_dtype(column):
        texts = list(map(str, distinct))
    else:
        texts = [guard(str(value)) for value in distinct]
    return pa.DictionaryArray.from_arrays(places, pa.array(texts, pa.string()))


def _with_quotes(cells: pa.Table) -> str:
    return cells.to_pandas().to_csv(sep="\t", index=False, lineterminator="\n")


def to_bed(regions: pd.DataFrame) -> str:
    """Return BED text, which has no header. `regions` holds BED's columns, in BED's order."""
    return to_tsv(regions).partition("\n")[2]


def bed_score(p_values: pd.Series) -> pd.Series:
    """Convert p-values to BED scores, -10 log10(p), which run from 0 to 1,000."""
    return (-10 * np.log10(p_values.fillna(1).clip(lower=1e-100))).astype(int)


def to_list(names: Iterable[str]) -> str:
    return "".join(f"{guard(name)}\n" for name in names)


def refuse_inputs(paths: Iterable[Path], inputs: Iterable[Path]) -> None:
    """Raise if any of these paths leads to an input, under whatever name."""
    protected = [path for path in inputs if path.exists()]
    for path in filter(Path.exists, paths):
        if any(map(path.samefile, protected)):
            raise InputError(f"{path} is an input and would be overwritten. Choose another folder.")


def refuse_unwritable(folder: Path) -> None:
    """Raise unless files can be made in this folder. If it is missing, it is not made."""
    with _reporting_write_errors(folder):
        nearest = next(filter(os.path.lexists, (folder, *folder.absolute().parents)), folder)
        tempfile.TemporaryFile(dir=nearest).close()


def write_files(files: Mapping[Path, str | bytes], outdated: Collection[Path] = ()) -> None:
    """Replace the earlier files, and remove the `outdated` ones, once every new one is whole."""
    for path in filter(Path.is_dir, files):
        raise InputError(f"{path}: cannot write (a folder has this name).")
    drafts = {path: path.with_name(f".{path.name}.{os.getpid()}") for path in files}
    try:
        for path, content in files.items():
            with _reporting_write_errors(path):
                path.parent.mkdir(parents=True, exist_ok=True)
                drafts[path].write_bytes(content.encode() if isinstance(content, str) else content)
        try:
            _put_in_place(drafts, outdated)
        except KeyboardInterrupt:
            _put_in_place(drafts, outdated)  # stopping now would leave two runs side by side
            raise
    finally:
        for draft in drafts.values():
            with suppress(OSError):
                draft.unlink()


def _put_in_place(drafts: Mapping[Path, Path], outdated: Iterable[Path]) -> None:
    """Remove the outdated files, and rename each draft that is still there to its final path."""
    for path in outdated:
        with _reporting_write_errors(path):
            path.unlink(missing_ok=True)
    for path, draft in drafts.items():
        if draft.exists():
            with _reporting_write_errors(path):
                draft.replace(path)


@contextmanager
def _reporting_write_errors(path: Path) -> Iterator[None]:
    """Report a failure of the file system as an error that names the path."""
    try:
        yield
    except OSError as error:
        raise InputError(f"{path}: cannot write ({error.strerror}).") from error
