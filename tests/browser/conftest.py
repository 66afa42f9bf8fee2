import re
import shutil
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect, sync_playwright

from regulens.dashboard.server.file_access import UPLOAD_PREFIX

# As on a busy machine, a result takes its time, and the server hears nothing while it draws.
_SLOW_DOWN = """
import time
from regulens.dashboard.components.page import Page

def slowed(method, seconds):
    return lambda *arguments: time.sleep(seconds) or method(*arguments)

Page._compute_drawing = slowed(Page._compute_drawing, 0.15)
Page._draw_drawing = slowed(Page._draw_drawing, 0.25)
"""
expect.set_options(timeout=10_000)
_FIND_PLOT = """title => [...Bokeh.index.all_views()].find(
    view => view.model.type == "Figure" && view.model.title.text.includes(title))"""


class Visitor:
    """One browser tab, and the things that a user does in it."""

    def __init__(self, page, url):
        self.page, self.requests, self.errors = page, [], []
        self.leaks = []  # what the server sent that tells where an upload is stored
        page.on("websocket", lambda websocket: websocket.on("framereceived", self._check_frame))
        page.on("request", lambda request: self.requests.append(request.url))
        page.on("pageerror", lambda error: self.errors.append(str(error)))
        page.set_default_timeout(10_000)
        page.goto(url, timeout=60_000)
        self.funnel = page.locator(".funnel")
        self.arrive()

    def _check_frame(self, frame):
        text = frame if isinstance(frame, str) else frame.decode("latin-1")
        if UPLOAD_PREFIX in text:
            start = text.index(UPLOAD_PREFIX)
            self.leaks.append(text[max(start - 100, 0) : start + 100])

    def arrive(self):
        """Waits for a result, or for a page that has none. numba may be compiling."""
        shown = self.funnel.filter(has_text="→").or_(self.page.locator("h1, h2, .fault"))
        expect(shown.first).to_be_visible(timeout=180_000)

    def upload(self, *paths):
        self.page.locator("input[type=file]").set_input_files(paths)

    def upload_as(self, label, *paths):
        """Uploads files for one input of the open panel."""
        row = self.page.locator(".list button", has_text=re.compile(f"^{label}"))
        row.click()
        expect(self.page.get_by_role("heading", name=label, exact=True)).to_be_visible()
        self.upload(*paths)
        expect(row).to_contain_text(paths[0].name if len(paths) == 1 else f"{len(paths)} files")

    def fill(self, label, text):
        self.page.get_by_label(label).first.fill(text)
        self.page.keyboard.press("Tab")

    def slider(self, label, within=None):
        control = (within or self.page).locator(
            ".MuiFormControl-root", has_text=re.compile(f"^{label}")
        )
        return control.locator("input[type=range]")

    def slide(self, label, value, thumb=0, within=None):
        self.slider(label, within).nth(thumb).fill(str(value))

    def drag_slider(self, label, share, thumb=0, steps=20, pause=60):
        """Drags a thumb slowly to this share of its rail, and gives the value under the mouse."""
        slider = self.slider(label).nth(thumb)
        slider.scroll_into_view_if_needed()
        knob = slider.locator("..").bounding_box()
        rail = slider.locator("../..").bounding_box()
        x, y = knob["x"] + knob["width"] / 2, knob["y"] + knob["height"] / 2
        self.page.mouse.move(x, y)
        self.page.mouse.down()
        for step in range(1, steps + 1):
            self.page.mouse.move(x + (rail["x"] + share * rail["width"] - x) * step / steps, y)
            self.page.wait_for_timeout(pause)
        self.page.mouse.up()
        return float(slider.input_value())

    def type_over(self, box, text):
        """Replaces a box's text key by key. Only a newline in the text presses Enter."""
        box.click(position={"x": 6, "y": 6})  # an empty box can have its help in the middle
        self.page.keyboard.press("Control+A")
        self.page.keyboard.type(text, delay=15)

    def drag(self, start, end):
        self.page.mouse.move(*start)
        self.page.mouse.down()
        self.page.mouse.move(*end, steps=8)
        self.page.mouse.up()

    def tab(self, name):
        self.page.get_by_role("tab", name=name, exact=True).click()

    def press(self, name, which=0):
        self.page.get_by_role("button", name=name, exact=True).nth(which).click()

    def choose(self, label, option):
        self.page.locator(".MuiFormControl-root", has_text=label).get_by_role(
            "combobox"
        ).last.click()
        self.page.get_by_role("option").get_by_text(option, exact=True).click()
        self.page.keyboard.press("Escape")
        expect(self.page.get_by_role("option")).to_have_count(0)

    def cells(self, column):
        return self.page.locator(f'.tabulator-cell[tabulator-field="{column}"]')

    def plotted(self, title, column):
        """The column of that name in the first of the plot's data sources that has one."""
        return self.page.evaluate(
            f"""([title, column]) => [...({_FIND_PLOT})(title).model.renderers
                .map(r => r.data_source?.data[column]).find(values => values)]""",
            [title, column],
        )

    def has_plot(self, title):
        return self.page.evaluate(f"title => Boolean(({_FIND_PLOT})(title))", title)

    def point(self, title, x, y):
        """Where these data coordinates are on the screen."""
        return self.page.evaluate(
            f"""([title, x, y]) => {{
                const view = ({_FIND_PLOT})(title)
                view.el.scrollIntoView({{block: "nearest"}})
                const box = view.el.getBoundingClientRect(), {{x_scale, y_scale}} = view.frame
                return [box.x + x_scale.compute(x), box.y + y_scale.compute(y)]
            }}""",
            [title, x, y],
        )

    def until(self, condition):
        for _ in range(300):
            if condition():
                return
            self.page.wait_for_timeout(100)
        pytest.fail("The page did not get there.")

    def download(self, name, which=0):
        button = self.page.locator(f'.downloads [data-action="{name}"]').nth(which)
        expect(button).to_be_enabled()
        self.page.wait_for_timeout(400)  # what came with it may still move it
        with self.page.expect_download(timeout=120_000) as started:
            button.click()
        return _named(started.value)

    def export(self, title, kind):
        plot = self.page.evaluate_handle(f"title => ({_FIND_PLOT})(title).el", title)
        plot.hover()
        with self.page.expect_download() as started:
            plot.query_selector(f'[title="Save as {kind}"]').click()
        return _named(started.value)


class Address(str):
    """Where a server is, with its `log` file and its `process`."""


def _named(download):
    path = Path(download.path())
    return path.rename(path.with_name(download.suggested_filename))


@pytest.fixture(scope="module")
def browser(lacking):
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        lacking("There is no chromium on PATH.")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        yield browser
        browser.close()


@pytest.fixture(scope="session")
def serving(tmp_path_factory):
    """Starts a command of this environment, and gives the address that it prints."""

    @contextmanager
    def serve(*arguments, program="regulens", says="regulens is at"):
        if program == "regulens":
            arguments = ("--no-show", "--port", "0", *arguments)
        log = tmp_path_factory.mktemp("server") / "log"
        command = [Path(sys.executable).with_name(program), "serve", *arguments]
        with (
            log.open("w") as output,
            subprocess.Popen(command, stdout=output, stderr=output) as server,
        ):
            try:
                while not (url := re.search(rf"{says} (\S+)\n", log.read_text())):
                    with pytest.raises(subprocess.TimeoutExpired):
                        server.wait(0.1)
                address = Address(url[1])
                address.log, address.process = log, server
                yield address
            finally:
                server.terminate()
        assert not re.search("Traceback|Warning|ERROR", log.read_text()), log.read_text()

    return serve


@pytest.fixture(scope="session")
def panel_serving(serving):
    """`panel serve dashboard`, with these options."""

    def serve(*arguments, app=Path(__file__).parents[2] / "dashboard", **options):
        with socket.create_server(("127.0.0.1", 0)) as free:
            local = f"--address 127.0.0.1 --port {free.getsockname()[1]}"
        return serving(app, *local.split(), *arguments, program="panel", **options)

    return serve


@pytest.fixture(scope="session")
def slow_demo_url(panel_serving, demo_file, tmp_path_factory):
    setup = tmp_path_factory.mktemp("slow") / "setup.py"
    setup.write_text(_SLOW_DOWN)
    with panel_serving("--setup", setup, "--args", demo_file) as url:
        yield url


@pytest.fixture(scope="session")
def demo_url(serving, demo_file):
    with serving(demo_file) as url:
        yield url


@pytest.fixture
def visit(browser):
    visitors = []

    def open_tab(url, **query):
        if query:
            url += ("&" if "?" in url else "?") + urlencode(query)
        page = browser.new_page(viewport={"width": 1440, "height": 900})
        visitors.append(Visitor(page, url))
        return visitors[-1]

    yield open_tab
    for visitor in visitors:
        visitor.page.context.close()
        assert visitor.errors == []
        assert visitor.leaks == []
        local = ("http://127.0.0.1:", "http://localhost:", "blob:", "data:")
        assert [url for url in visitor.requests if not url.startswith(local)] == []
