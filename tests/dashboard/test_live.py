import asyncio
from threading import Event, current_thread

import pytest
from bokeh.document import Document
from panel.io.state import set_curdoc

from regulens import InputError
from regulens.analyses.core.work import tracked
from regulens.dashboard.components.downloads import download
from regulens.dashboard.components.live import Job, Live, inline
from regulens.dashboard.components.runners import PageRunner, Runner
from regulens.dashboard.components.status import Status


class ManualRunner(Runner):
    """Keeps each job until the test finishes it."""

    def __init__(self):
        super().__init__()
        self.runs = []

    def start(self, run):
        self.runs.append(run)

    def finish(self):
        run = self.runs.pop(0)
        run.on_finish(run.compute(), "")


class Slider:
    """A page of one number, which records the values that it computes and draws."""

    def __init__(self):
        self.value = 0
        self.computed, self.drawn = [], []
        self.runner, self.status = ManualRunner(), Status()
        self.live = Live(self.plan, self.status, self.runner)

    def plan(self):
        value = self.value

        def compute():
            self.computed.append(value)
            return value

        return Job(compute, self.drawn.append, key=value)

    def move(self, value):
        self.value = value
        self.live.request()


def fail(*_record):
    raise InputError("<b>x</b>.fa: is empty")


async def until(condition):
    async with asyncio.timeout(20):
        while not condition():
            await asyncio.sleep(0.005)


def test_the_newest_request_wins_and_the_overtaken_are_never_drawn():
    slider = Slider()
    for value in range(200):
        slider.move(value)
    [first] = slider.runner.runs
    assert first.cancelled.is_set()
    slider.runner.finish()
    assert slider.live.is_busy
    slider.runner.finish()
    assert (slider.computed, slider.drawn) == ([0, 199], [199])
    assert not slider.live.is_busy


def test_a_paused_page_draws_nothing_and_catches_up_when_it_resumes():
    slider = Slider()
    slider.move(1)
    slider.live.pause()
    slider.move(2)
    slider.runner.finish()
    assert (slider.runner.runs, slider.drawn) == ([], [])
    slider.live.resume()
    slider.runner.finish()
    assert slider.drawn == [2]


def test_an_overtaken_job_shows_neither_progress_nor_its_fault():
    slider = Slider()
    slider.move(1)
    slider.move(2)
    overtaken = slider.runner.runs.pop()
    overtaken.on_progress("Scanning", 1, 2)
    overtaken.on_finish(None, "too late")
    assert "Scanning" not in slider.status.toast.html
    assert "too late" not in slider.status._line.html
    slider.runner.runs[0].on_progress("Scanning", 1, 2)
    assert "Scanning" in slider.status.toast.html


def test_a_cancelled_job_starts_again_only_on_request_or_when_its_work_changes():
    slider = Slider()
    slider.move(1)
    slider.runner.runs[0].on_progress("Scanning", 1, 2)
    slider.status.press("Cancel")
    slider.runner.finish()
    slider.live.request()  # as a click on a row or a tab does
    assert (slider.runner.runs, slider.drawn) == ([], [])
    assert "Run again" in slider.status.toast.html
    assert "Scanning" not in slider.status.toast.html
    assert "does not show the result" in slider.status._line.html
    slider.status.press("Run again")
    slider.runner.runs[0].on_progress("Scanning", 1, 2)
    slider.status.press("Cancel")
    slider.runner.finish()
    slider.move(2)
    slider.runner.finish()
    assert (slider.computed, slider.drawn, slider.status.toast.html) == ([1, 1, 2], [2], "")


def test_a_job_computes_in_another_thread_and_is_drawn_in_the_pages():
    threads = []

    def note_thread(*_record):
        threads.append(current_thread())

    async def visit():
        Live(lambda: Job(note_thread, note_thread), Status(), PageRunner()).request()
        await until(lambda: len(threads) == 2)

    asyncio.run(visit())
    assert [thread is current_thread() for thread in threads] == [False, True]


def test_a_served_page_is_not_held_up_although_its_thread_has_no_event_loop():
    document, may_finish, posted, drawn = Document(), Event(), Event(), []
    document._session_context = object  # stands in for a weak reference to a session
    document.on_change(lambda _: posted.set())

    job = Job(lambda: may_finish.wait(5), drawn.append)
    with set_curdoc(document):
        live = Live(lambda: job, Status(), PageRunner())
    live.request()
    assert live.is_busy
    may_finish.set()
    assert posted.wait(5)
    assert drawn == []  # it waits for the server to call it under the document's lock


@pytest.mark.parametrize("job", [Job(fail, print), Job(list, fail)], ids=["computing", "drawing"])
def test_inline_a_fault_is_raised_to_the_caller(job):
    live = Live(lambda: job, Status(), PageRunner())
    with inline(), pytest.raises(InputError, match="is empty"):
        live.request()


def test_a_slow_job_can_be_cancelled_and_holds_up_no_other():
    steps, drawn, status, pause = [], [], Status(), Event()

    def endless():
        for step in tracked(range(10**6), "Shuffling"):
            steps.append(step)
            pause.wait(0.01)
        return "slow"

    async def visit():
        slow = Live(lambda: Job(endless, drawn.append), status, PageRunner(is_slow=True))
        slow.request()
        Live(lambda: Job(lambda: "quick", drawn.append), status, PageRunner()).request()
        await until(lambda: "Shuffling" in status.toast.html and drawn)
        status.toast._handle_msg("Cancel")
        await until(lambda: "Shuffling" not in status.toast.html)

    asyncio.run(visit())
    assert drawn == ["quick"]


def test_a_slow_download_can_be_cancelled():
    pause = Event()

    def endless():
        for _ in tracked(range(10**6), "Writing"):
            pause.wait(0.01)
        return ""

    async def visit():
        button = download("File", "file.txt", endless)
        button._handle_msg("File")
        await until(lambda: "Writing" in button.html)
        button._handle_msg("Cancel")
        assert "Run again" in button.html
        assert not button._jobs["File"].is_busy

    asyncio.run(visit())


def test_a_fault_is_shown_as_text_and_goes_with_the_next_good_result():
    jobs, status = [Job(list, list), Job(fail, list)], Status()
    live = Live(jobs.pop, status, PageRunner())
    live.request()
    assert "&lt;b&gt;x&lt;/b&gt;.fa: is empty" in status._line.html
    live.request()
    assert "is empty" not in status._line.html
