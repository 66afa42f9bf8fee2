"""A motif's sequence logo is drawn as SVG."""

from functools import lru_cache

import numpy as np

from ...analyses.motif_rules.library import Library
from ...analyses.motif_rules.rule import MINUS, REVERSE, Rule
from ...data.motifs.motif import Motif
from ..components.colours import BLUE, GREEN, ORANGE, RED

# A, C, G and T as outlines in a 10 × 10 box, since a font's letters would not fill their heights.
_LETTERS = (
    (GREEN, "M0 10L4 0h2l4 10H8L7 7.4H3L2 10zM3.7 5.7h2.6L5 2.2z"),
    (BLUE, "M9.8 2.4A5.2 5 0 1 0 9.8 7.6L8 6.7A3.2 3.2 0 1 1 8 3.3z"),
    (ORANGE, "M9.6 2.4A5.1 5 0 1 0 10 6.4V4.8H5.4v1.7h2.6A3.1 3.2 0 1 1 7.8 3.3z"),
    (RED, "M0 0h10v1.8H6V10H4V1.8H0z"),
)
_LETTER_WIDTH = 13  # pixels; a logo narrows where it has less room
_HEIGHT = 34


def information(motif: Motif) -> np.ndarray:
    """Return the bits of information at each position of a motif."""
    shares = motif.probabilities
    return 2 + (shares * np.log2(np.where(shares > 0, shares, 1))).sum(axis=1)


def rule_logos(library: Library, rule: Rule) -> str:
    """Return the logos of a rule's motifs in a row, each as it reads on the rule's strand."""
    motifs = tuple(
        (library.motif(condition.motif), condition.strand in (MINUS, REVERSE))
        for condition in rule.conditions
    )
    return _logo_row(motifs)


@lru_cache(maxsize=2048)
def _logo_row(motifs: tuple[tuple[Motif | None, bool], ...]) -> str:
    logos = "".join(logo(motif, is_reversed) for motif, is_reversed in motifs if motif)
    return f'<div style="display: flex; gap: 8px; min-width: 0">{logos}</div>'


@lru_cache(maxsize=1024)
def logo(motif: Motif, is_reversed: bool = False) -> str:
    """Return the logo of a motif or of its reverse complement, which is 2 bits high.

    Each letter's height is its share of the information at its position.
    """
    letters = motif.probabilities * information(motif)[:, None]
    paths = []
    for position, heights in enumerate(letters[::-1, ::-1] if is_reversed else letters):
        top = 2.0
        for base in heights.argsort():
            top -= heights[base]
            if heights[base] > 0.05:
                colour, outline = _LETTERS[base]
                transform = f"matrix(.094 0 0 {heights[base] / 10:.3f} {position} {top:.2f})"
                paths.append(f'<path fill="{colour}" transform="{transform}" d="{outline}"/>')
    return (
        f'<svg class="logo" width="{_LETTER_WIDTH * motif.width}" height="{_HEIGHT}"'
        f' viewBox="0 0 {motif.width} 2" preserveAspectRatio="none" fill-rule="evenodd"'
        ' style="flex: 0 1 auto; min-width: 0; max-width: 100%" role="img"'
        f' aria-label="Sequence logo">{"".join(paths)}</svg>'
    )
