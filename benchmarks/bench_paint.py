"""This suite times slider to paint in Chromium, against a move with nothing to compute."""

import re
import sys
from contextlib import contextmanager
from statistics import median

from browsing import await_quiet, await_result, chromium, gigabytes, press, served, visit
from harness import REGULENS, duration, report, study

# A slider's label, and the key that moves it far enough to change the result.
SLIDERS = {
    "worm": {"Confidence": "ArrowRight", "Support": "PageUp", "Promoter window": "PageUp"},
    "heart_limb": {"Lift": "PageUp", "Support": "PageUp"},
    "worm_atlas": {"Lift": "PageUp"},
    "yeast": {"Confidence": "ArrowRight", "Support": "ArrowRight"},
    "enhancers": {"Likeness of loci": "ArrowRight", "Likeness of marks": "ArrowRight"},
    "mouse": {"FDR": "ArrowRight"},
    "gm12878": {"Score cut-off": "ArrowRight"},
}
# Permutations fill in later, and their paint is not the slider's.
QUERIES = {
    "yeast": "&page=mark_rules&permutations=0&min_confidence=0.6",
    "enhancers": "&page=biclusters&permutations=0",
}
BACK = {"ArrowRight": "ArrowLeft", "PageUp": "PageDown"}


@contextmanager
def opened(browser, name):
    with served(REGULENS, "serve", study(name)) as (url, server):
        page = visit(browser, url + QUERIES.get(name, ""))
        await_result(page)
        unfinished = page.locator(".funnel", has_text=re.compile(r"→ \d\d? of 100"))
        unfinished.wait_for(state="detached")
        await_quiet(page)
        yield page, server
        page.close()


def one_round(page, label, key):
    """Move a slider to a new value, back, and to that value again, whose result is remembered."""
    fresh = press(page, label, key)
    press(page, label, BACK[key])
    return fresh, press(page, label, key)


with chromium() as browser:
    for name in sys.argv[1:] or SLIDERS:
        with opened(browser, name) as (page, server):
            for label, key in SLIDERS[name].items():
                rounds = [one_round(page, label, key) for _ in range(3)]
                fresh, remembered = map(median, zip(*rounds, strict=True))
                figure = f"{duration(fresh)}; with nothing to compute {duration(remembered)}"
                work = f"Slider to paint, {name}: {label}"
                report(work, figure, "within 1.25×", fresh <= 1.25 * remembered)
            report(f"Server with one visitor, {name}", f"{gigabytes(server):.2f} GB")
