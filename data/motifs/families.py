"""This module looks up the family of a motif that comes from JASPAR."""

import re
from contextlib import closing
from functools import lru_cache

from .jaspar import RELEASES

_JASPAR_ID = re.compile(r"([A-Z]{2}\d{4})(\.\d+)?")
_ANNOTATIONS = """
    SELECT note.TAG, note.VAL FROM MATRIX AS matrix
    JOIN MATRIX_ANNOTATION AS note ON note.ID = matrix.ID
    WHERE matrix.BASE_ID = ? AND matrix.NAME = ? COLLATE NOCASE AND note.VAL != ''
    ORDER BY matrix.VERSION
"""


@lru_cache(maxsize=1024)
def jaspar_family(id_: str, name: str) -> str:
    """Return the family, or else the class, that JASPAR gives the motif of this id and name.

    The latest release that knows either is used. Any other motif gets an empty text.
    """
    match = _JASPAR_ID.fullmatch(id_)
    if match is None:
        return ""
    from pyjaspar import jaspardb

    for release in RELEASES:
        with closing(jaspardb(f"JASPAR{release}").conn) as database:
            notes = dict(database.execute(_ANNOTATIONS, [match[1], name]).fetchall())
        if "family" in notes:
            return f"{notes['family']} family"
        if "class" in notes:
            return notes["class"]
    return ""
