import asyncio
import time

from regulens.analyses.core.work import Cancelled, tracked
from regulens.analyses.project.set_definition import Definition
from regulens.analyses.project.set_tests import SetTests
from regulens.dashboard.server.config import ServerConfig
from regulens.dashboard.workbench.sets_page import SetsPage
from regulens.dashboard.workbench.workspace import Workspace


def test_a_long_test_of_a_set_is_cancelled_and_run_again(demo, monkeypatch):
    compare, calls = SetTests.compare, []

    def endless_at_first(tests, name):
        calls.append("started")
        try:
            for _ in tracked(range(6000 if len(calls) == 1 else 0), "Shifting"):
                time.sleep(0.01)
        except Cancelled:
            calls.append("cancelled")
            raise
        return compare(tests, name)

    async def until(condition):
        async with asyncio.timeout(50):
            while not condition():
                await asyncio.sleep(0.02)

    async def visit():
        page = SetsPage(Workspace(ServerConfig(demo.copy(["motif_rules"]))), lambda *_: None)
        page.workspace.project.sets.define("mine", Definition(fixed=("SIM00001",)))
        page.start()
        toast = page.status.toast
        await until(lambda: "Shifting" in toast.html)
        assert "Remove" in page._uses.html
        page.status.press("Cancel")
        await until(lambda: "cancelled" in calls)
        assert "Run again" in toast.html and "Shifting" not in toast.html
        page.status.press("Run again")
        await until(lambda: "There is no other set" in page._results._overlaps._words.html)

    monkeypatch.setattr(SetTests, "compare", endless_at_first)
    asyncio.run(visit())
