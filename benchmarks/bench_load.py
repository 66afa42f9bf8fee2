"""This suite times a class of 30 visitors in Chromium on one server, on the simulated demo."""

import sys
from statistics import median
from time import perf_counter, sleep

from browsing import await_quiet, await_result, chromium, gigabytes, press, served, slider, visit
from harness import REGULENS, duration, report
from playwright.sync_api import expect

from regulens import load_project
from regulens.data.demo.study import cached_demo

VISITORS = int(sys.argv[1]) if sys.argv[1:] else 30
EXPIRY = 45  # seconds within which Bokeh discards a closed tab's session
reference = load_project(cached_demo()).motif_rules


def expect_own_result(page, confidence):
    reference.min_confidence = confidence
    expect(page.locator(".funnel")).to_have_text(reference.funnel, timeout=60_000)
    return reference.funnel


def arrive(browser, url):
    page = visit(browser, f"{url}&page=motif_rules")
    await_result(page)
    return page


def move_together(pages):
    values = [round(0.11 + number / 100, 2) for number in range(len(pages))]
    start = perf_counter()
    for page, value in zip(pages, values, strict=True):
        slider(page, "Confidence").fill(str(value))
    distinct = len(set(map(expect_own_result, pages, values)))
    figure = f"{duration(perf_counter() - start)}; {distinct} distinct results"
    report(f"{len(pages)} visitors each move a slider, until each shows its own result", figure)


def slider_time(page):
    return median(press(page, "Confidence", "ArrowLeft") for _ in range(5))


def beside_a_long_job(browser, url, page):
    idle = slider_time(page)
    busy = visit(browser, f"{url}&page=tissue_specificity&replicates=10000")
    await_result(busy)
    beside = slider_time(page)
    expect(busy.locator(".funnel")).to_contain_text(" of 10,000 cross-validations")
    busy.close()
    figure = f"{duration(idle)}; {duration(beside)}"
    report("Slider to paint: alone; beside another visitor's 10,000 replicates", figure)


def rapid_moves(page):
    control, start = slider(page, "Confidence"), perf_counter()
    control.focus()
    for number in range(200):
        page.keyboard.press("ArrowRight" if number % 40 < 21 else "ArrowLeft")
    moved = perf_counter()
    expect_own_result(page, 0.3)
    settled = perf_counter()
    await_quiet(page)
    expect_own_result(page, 0.3)
    figure = (
        f"in {duration(moved - start)}; the last value's result {duration(settled - moved)} later"
    )
    report("200 rapid moves", figure)


def leave(pages, server):
    for page in pages:
        page.context.close()
    sleep(EXPIRY)
    return gigabytes(server)


with chromium() as browser, served(REGULENS, "serve") as (url, server):
    first = arrive(browser, url)
    rapid_moves(first)
    beside_a_long_job(browser, url, first)
    before = leave([first], server)
    for lesson in ("First", "Second"):
        pages = [arrive(browser, url) for _ in range(VISITORS)]
        move_together(pages)
        sizes = f"{before:.2f}, {gigabytes(server):.2f}, {(before := leave(pages, server)):.2f} GB"
        report(f"{lesson} class: the server before, during, and {EXPIRY} s after", sizes)
