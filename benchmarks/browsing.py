"""This module starts servers and drives Chromium, for the suites that time the dashboard."""

import re
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

import psutil
from playwright.sync_api import sync_playwright

HERE = Path(__file__).parent


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@contextmanager
def served(*command, **options):
    """Start a server, and yield the address that it prints and its process."""
    command = [*command, "--no-show", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options) as server:
        try:
            yield re.search(r"http\S+", server.stdout.readline())[0], psutil.Process(server.pid)
        finally:
            server.terminate()


def visit(browser, url):
    page = browser.new_page(viewport={"width": 1440, "height": 900})
    page.set_default_timeout(180_000)
    page.add_init_script(path=HERE / "paint_clock.js")
    page.goto(url, wait_until="commit")
    return page


def await_result(page):
    page.locator(".funnel", has_text="→").wait_for()


def await_quiet(page):
    page.wait_for_function("paintClock.isQuiet()", polling=100)


def slider(page, label):
    control = page.locator(".MuiFormControl-root", has_text=re.compile(f"^{label}"))
    return control.locator("input[type=range]").first


def press(page, label, key):
    """Press a key on a slider, and return the seconds from the key to the paint."""
    slider(page, label).press(key)
    page.wait_for_function("paintClock.isQuiet()", polling=100, timeout=20_000)
    return page.evaluate("paintClock.painted - paintClock.pressed") / 1000


def gigabytes(process):
    return process.memory_info().rss / 2**30
