"""The colours are Okabe and Ito's, which stay apart under colour blindness."""

import zlib
from collections.abc import Sequence

from bokeh.palettes import Viridis256, interp_palette

OKABE_ITO = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#b5a800")
BLUE, ORANGE, GREEN, PINK, SKY, RED, YELLOW = OKABE_ITO
GREY = "#9aa5ab"
TEAL = "#0b6e80"
STRENGTH = Viridis256[220:35:-1]  # from weak to strong; its ends would vanish in one theme
HIGH = RED
LOW = BLUE
AMOUNT = interp_palette(("#f4f9f9", "#7cc4cf", TEAL, "#052f3d"), 256)
DIVERGING = interp_palette(("#053061", "#4393c3", "#f7f7f7", "#d6604d", "#67001f"), 255)
SHAPES = {"circle": "●", "triangle": "▲", "square": "■", "diamond": "◆", "inverted_triangle": "▼"}
# These follow Paul Tol's muted scheme, at a lightness that shows in both themes. None is a blue, an
# orange or a grey, which the plots' own keys use.
_MARK_COLOURS = {
    "h3k4me3": "#cc6677",
    "h3k4me2": "#aa4499",
    "h3k4me1": "#d9c97c",
    "h3k27ac": "#44aa99",
    "h3k9ac": "#999933",
    "h3k36me3": "#228844",
    "h3k79me2": "#a63a62",
    "h3k27me3": "#8262c4",
    "h3k9me3": "#94684a",
    "h4k20me1": "#8cc474",
    "h2a.z": "#d99ad0",
}


def mark_colour(mark: str) -> str:
    """Return the colour that a mark has in every study.

    The commonest marks have one each. Any other shares one, so a plot must name its marks too.
    """
    name = mark.casefold()
    palette = list(_MARK_COLOURS.values())
    return _MARK_COLOURS.get(name, palette[zlib.crc32(name.encode()) % len(palette)])


class Legend:
    """Gives each name a colour and a shape when it first appears, and keeps them."""

    def __init__(self) -> None:
        self._indices: dict[str, int] = {}

    def looks(self, names: Sequence[str]) -> list[tuple[str, str]]:
        """Return the colour and the shape of each name."""
        indices = [self._indices.setdefault(name, len(self._indices)) for name in names]
        shapes = list(SHAPES)
        # Seven colours and five shapes give 35 pairs before one repeats.
        return [(OKABE_ITO[i % len(OKABE_ITO)], shapes[i % len(shapes)]) for i in indices]
