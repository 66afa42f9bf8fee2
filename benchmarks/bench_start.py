"""This suite times the start, from the command to the first plot."""

import os
import subprocess
import sys
import tempfile
from time import perf_counter

from browsing import HERE, await_result, chromium, served, visit
from harness import REGULENS, duration, report, report_time, side_by_side, study, typical


def to_first_plot(browser, *command):
    with served(*command) as (url, _):
        page = visit(browser, url)
        if command[0] == REGULENS:
            await_result(page)
        page.locator("canvas").first.wait_for(state="attached")
        page.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")
        page.close()


def first_start(browser):
    with tempfile.TemporaryDirectory() as folder:
        empty = {"NUMBA_CACHE_DIR": f"{folder}/numba", "REGULENS_CACHE": folder}
        start = perf_counter()
        with served(REGULENS, "serve", env=os.environ | empty) as (url, _):
            page = visit(browser, f"{url}&page=motif_rules")
            page.locator(".funnel").first.wait_for()
            report_time("First start, nothing compiled: to the page", perf_counter() - start)
            await_result(page)
            report_time("The same: to the demo's motif rules", perf_counter() - start)
            page.close()


helping = typical(lambda: subprocess.run([REGULENS, "--help"], check=True, capture_output=True))
report_time("`regulens --help`", helping, 0.5)
with chromium() as browser:
    own, empty = side_by_side(
        {
            "regulens": lambda: to_first_plot(browser, REGULENS, "serve", study("worm")),
            "empty": lambda: to_first_plot(browser, sys.executable, HERE / "empty_server.py"),
        },
        3,
    ).values()
    figure = f"{duration(own)}; an empty Panel page {duration(empty)}: {own / empty:.1f}×"
    report("`regulens serve worm.toml` to the first plot", figure, "within 2×", own <= 2 * empty)
    first_start(browser)
