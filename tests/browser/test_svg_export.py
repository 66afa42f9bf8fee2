"""A saved SVG looks the same outside a browser. The saved PNG shows how Chromium draws it."""

import shutil
import subprocess

import numpy as np
import pytest
from PIL import Image

_TITLES = """() => [...Bokeh.index.all_views()]
    .filter(view => view.model.type == "Figure" && view.el.checkVisibility())
    .map(view => view.model.title.text)"""
_SIZE = (60, 40)  # so coarse that the two programs' fonts do not matter


def ink(path):
    with Image.open(path) as image:
        return 255 - np.asarray(image.convert("RGB").resize(_SIZE, Image.Resampling.BOX), float)


@pytest.mark.slow
@pytest.mark.parametrize("page", ["motif_rules", "biclusters"])  # the second has an image
def test_librsvg_draws_the_first_plots_of_a_page_as_chromium_does(demo_url, visit, lacking, page):
    program = shutil.which("rsvg-convert") or lacking("There is no rsvg-convert on PATH.")
    visitor = visit(demo_url, page=page)
    visitor.until(lambda: visitor.page.evaluate(_TITLES))
    visitor.until(lambda: not visitor.page.locator(".task").count())
    for title in visitor.page.evaluate(_TITLES)[:2]:
        in_browser = visitor.export(title, "PNG")
        svg = visitor.export(title, "SVG")
        outside = svg.with_suffix(".rsvg.png")
        done = subprocess.run([program, "-z4", "-o", outside, svg], capture_output=True, check=True)
        assert done.stderr == b""
        expected, drawn = ink(in_browser), ink(outside)
        assert abs(drawn - expected).sum() < 0.05 * expected.sum(), title
