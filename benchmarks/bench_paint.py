"""This suite times slider to paint in Chromium, against `pn.bind` and a remembered result."""

import re
import sys
from contextlib import contextmanager
from statistics import median

from browsing import HERE, await_quiet, await_result, chromium, gigabytes, press, served, visit
from harness import REGULENS, duration, report, report_ratio, study

# A slider's label, and the key that moves it far enough to change the result.
SLIDERS = {
    "worm": {"Confidence": "ArrowRight", "Support": "PageUp", "Promoter window": "PageUp"},
    "yeast": {"Confidence": "ArrowRight", "Support": "ArrowRight"},
    "enhancers": {"Likeness of loci": "ArrowRight", "Likeness of marks": "ArrowRight"},
    "mouse": {"FDR": "ArrowRight", "σ of": "ArrowRight"},
    "gm12878": {"Score cut-off": "ArrowRight"},
}
# Permutations fill in later, and their paint is not the slider's.
QUERIES = {
    "yeast": "&page=mark_rules&permutations=0&min_confidence=0.6",
    "enhancers": "&page=biclusters&permutations=0",
}
BACK = {"ArrowRight": "ArrowLeft", "PageUp": "PageDown"}


@contextmanager
def opened(browser, name, *command):
    with served(*command, "serve", study(name)) as (url, server):
        page = visit(browser, url + QUERIES.get(name, ""))
        await_result(page)
        unfinished = page.locator(".funnel", has_text=re.compile(r"→ \d\d? of 100"))
        unfinished.wait_for(state="detached")
        await_quiet(page)
        yield page, server
        page.close()


def one_round(page, baseline, label, key):
    fresh = press(page, label, key)
    press(page, label, BACK[key])
    return fresh, press(page, label, key), press(baseline, label, key)


with chromium() as browser:
    for name in sys.argv[1:] or SLIDERS:
        with (
            opened(browser, name, REGULENS) as (page, server),
            opened(browser, name, sys.executable, HERE / "rebuilding_server.py") as (baseline, _),
        ):
            for label, key in SLIDERS[name].items():
                rounds = [one_round(page, baseline, label, key) for _ in range(5)]
                own, remembered, rebuilt = map(median, zip(*rounds, strict=True))
                work = f"Slider to paint, {name}: {label}"
                report_ratio(work, {"regulens": own, "`pn.bind`": rebuilt}, 2.5)
                figure = f"{duration(remembered)}: {own / remembered:.2f}×"
                report(
                    "The same, with nothing to compute",
                    figure,
                    "within 1.25×",
                    own <= 1.25 * remembered,
                )
            report(f"Server with one visitor, {name}", f"{gigabytes(server):.2f} GB")
