"""The colours are Okabe and Ito's, which stay apart under colour blindness."""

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
