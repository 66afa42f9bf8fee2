"""This module simulates the demo's marks, expression profiles and binding, for mark rules."""

import pandas as pd

from ..export.text import to_tsv
from .organism import Organism, Part

MARKS = ("H3K9ac", "H3K14ac", "H4ac", "H3K4me1", "H3K4me2", "H3K4me3", "H3K36me3", "H3K79me3")
_FACTORS = [f"TF{number:02}" for number in range(1, 31)]
_MODIFIERS = _FACTORS[:5]
# Each group's states, its bound factor (none, a modifier, an ordinary one), and its co-expression.
_GROUPS = (
    ({"H3K9ac": 1, "H3K4me2": -1, "H3K4me3": 1}, None, 0.85),
    ({"H3K36me3": 1, "H3K79me3": 1}, "TF01", 1.6),
    ({"H3K14ac": -1, "H4ac": -1}, "TF20", 1.6),
)
_CONDITIONS = 60
_GROUP_SIZE = 120
TRUTH = [
    "H3K9ac[+] & H3K4me2[-] & H3K4me3[+]",
    "H3K36me3[+] & H3K79me3[+]",
]


def mark_part(organism: Organism) -> Part:
    """Simulate marks, expression profiles and binding, with three planted groups of genes."""
    random = organism.random("marks")
    genes = organism.genes["gene"]
    levels = pd.DataFrame(random.normal(size=(len(genes), len(MARKS))), columns=MARKS)
    programmes = random.normal(size=(len(genes), 3)) @ random.normal(size=(3, _CONDITIONS))
    expression = 0.6 * programmes + random.normal(size=programmes.shape)
    binding = pd.DataFrame(random.normal(0, 0.4, (len(genes), len(_FACTORS))), columns=_FACTORS)
    members = random.permutation(len(genes))[: 3 * _GROUP_SIZE].reshape(3, -1)
    for rows, (states, factor, strength) in zip(members, _GROUPS, strict=True):
        for mark, sign in states.items():
            levels.loc[rows, mark] = random.normal(1.3 * sign, 0.4, len(rows))
        expression[rows] += strength * random.choice([-1, 1], _CONDITIONS)
        if factor:
            has_states = (levels[list(states)] * list(states.values()) > 0.2).all(axis=1)
            binding.loc[has_states, factor] += 1.5
    profiles = pd.DataFrame(expression, columns=[f"stress_{i + 1}" for i in range(_CONDITIONS)])
    profiles = profiles.mask(random.random(profiles.shape) < 0.02)
    tables = {"marks": levels, "expression": profiles, "binding": binding}
    file_names = {"marks": "marks.tsv", "expression": "profiles.tsv", "binding": "binding.tsv"}
    files: dict[str, str | bytes] = {
        file_names[key]: to_tsv(pd.concat([genes, table.round(2)], axis=1))
        for key, table in tables.items()
    }
    files["modifiers.txt"] = "\n".join(_MODIFIERS) + "\n"
    settings: dict[str, object] = {
        **file_names,
        "modifiers": "modifiers.txt",
        "gene_names": "gene_names.tsv",
        "min_ec": 0.09,
        "min_confidence": 0.8,
        "min_lift": 1.1,
    }
    return Part(files, settings, TRUTH)
