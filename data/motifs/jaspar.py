"""This module reads JASPAR's CORE collections from the database that pyjaspar installs."""

from contextlib import closing
from itertools import groupby

import numpy as np

from ..errors import InputError, unknown_name
from .motif import Motif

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


def jaspar_motifs(group: str) -> list[Motif]:
    """Return the latest version of each CORE motif of a taxonomic group."""
    if group.lower() not in GROUPS:
        raise unknown_name("JASPAR group", group, GROUPS)
    try:
        from pyjaspar import jaspardb
    except ImportError as error:
        raise InputError(f"'jaspar:{group}' needs pyjaspar: pip install pyjaspar") from error
    with closing(jaspardb().conn) as database:
        rows = database.execute(_LATEST_IN_GROUP, [group.lower()]).fetchall()
    return [
        Motif(id_, name, np.array([row[2] for row in cells], float).reshape(-1, 4))
        for (id_, name), cells in groupby(rows, key=lambda row: row[:2])
    ]
