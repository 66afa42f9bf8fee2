"""This module reads JASPAR's CORE collections from the database that pyjaspar installs."""

import re
from contextlib import closing
from itertools import groupby

import numpy as np

from ..errors import InputError, unknown_name
from .motif import Motif

RELEASES = ("2026", "2024", "2022", "2020", "2018", "2016", "2014")  # the first is the default
COLLECTION = re.compile(r"jaspar(\d{4})?:(.*)")
GROUPS = ("vertebrates", "nematodes", "insects", "plants", "fungi", "urochordates", "diatoms")
# pyjaspar's own `fetch_motifs` makes ten queries for each motif, and takes seconds.
_LATEST_IN_GROUP = """
    SELECT matrix.BASE_ID || '.' || matrix.VERSION, matrix.NAME, counts.val
    FROM MATRIX_ANNOTATION AS note
    JOIN MATRIX AS matrix ON matrix.ID = note.ID
    JOIN MATRIX_DATA AS counts ON counts.ID = matrix.ID
    WHERE note.TAG = 'tax_group' AND note.VAL = ? AND matrix.COLLECTION = 'CORE'
        AND (matrix.BASE_ID, matrix.VERSION) IN
            (SELECT BASE_ID, MAX(VERSION) FROM MATRIX GROUP BY BASE_ID)
    ORDER BY note.LOCAL_ID, counts.col, counts.row
"""


def with_release(text: str) -> str:
    """Turn "jaspar:fungi" into "jaspar2026:fungi". Any other text stays as it is."""
    return re.sub("^jaspar:", f"jaspar{RELEASES[0]}:", text)


def jaspar_motifs(collection: str) -> list[Motif]:
    """Return the latest version of each CORE motif of a collection such as "jaspar2024:fungi"."""
    release, _, group = with_release(collection).removeprefix("jaspar").partition(":")
    if release not in RELEASES:
        raise unknown_name("JASPAR release", release, RELEASES)
    if group.lower() not in GROUPS:
        raise unknown_name("JASPAR group", group, GROUPS)
    from pyjaspar import jaspardb

    with closing(jaspardb(f"JASPAR{release}").conn) as database:
        rows = database.execute(_LATEST_IN_GROUP, [group.lower()]).fetchall()
    if not rows:
        raise InputError(f"JASPAR {release} has no motif of {group}. Take a later release.")
    return [
        Motif(id_, name, np.array([row[2] for row in cells], float).reshape(-1, 4))
        for (id_, name), cells in groupby(rows, key=lambda row: row[:2])
    ]
