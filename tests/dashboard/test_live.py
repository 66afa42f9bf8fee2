import asyncio
from threading import Event

from regulens import InputError
from regulens.analyses.core.work import tracked
from regulens.dashboard.components.live import Live
from regulens.dashboard.components.status import Status


async def until(condition):
    async with asyncio.timeout(20):
        while not condition():
            await asyncio.sleep(0.005)


def test_the_newest_request_wins_and_the_overtaken_are_never_drawn():
    value, ran, drawn, gate = [0], [], [], Event()

    def plan():
        wanted = value[0]
        return lambda: (gate.wait(), ran.append(wanted), [lambda: drawn.append(wanted)])[-1]

    async def drag():
        live = Live(plan, Status())
        for value[0] in range(200):
            live.request()
        gate.set()
        await until(lambda: drawn)

    asyncio.run(drag())
    assert (ran, drawn) == ([0, 199], [199])


def test_a_slow_job_can_be_cancelled_and_holds_up_no_other():
    steps, drawn, status, pause = [], [], Status(), Event()

    def endless():
        for step in tracked(range(10**6), "Shuffling"):
            steps.append(step)
            pause.wait(0.01)
        return [lambda: drawn.append("slow")]

    async def visit():
        slow = Live(lambda: endless, status, is_slow=True)
        slow.request()
        Live(lambda: lambda: [lambda: drawn.append("quick")], status).request()
        await until(lambda: "Shuffling" in status._running.html and drawn)
        status._running._handle_msg("Cancel")
        await until(lambda: "Shuffling" not in status._running.html)

    asyncio.run(visit())
    assert drawn == ["quick"]


def test_a_fault_is_shown_as_text_and_goes_with_the_next_good_result():
    def failing():
        raise InputError("<b>x</b>.fa: is empty")

    jobs, status = [list, failing], Status()
    live = Live(jobs.pop, status)
    live.request()
    assert "&lt;b&gt;x&lt;/b&gt;.fa: is empty" in status._line.html
    live.request()
    assert "is empty" not in status._line.html
