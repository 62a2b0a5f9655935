import asyncio

from gate.runner.scheduler import Scheduler


async def most_at_once(scheduler, count):
    running, peak = 0, 0

    async def work():
        nonlocal running, peak
        running += 1
        peak = max(peak, running)
        for _ in range(5):
            await asyncio.sleep(0)
        running -= 1

    await asyncio.gather(*(scheduler.run(work) for _ in range(count)))
    return peak


async def test_no_more_than_the_jobs_run_at_once():
    assert await most_at_once(Scheduler(4), 20) == 4


async def test_a_429_from_the_provider_halves_the_trials_in_flight():
    scheduler = Scheduler(8)
    scheduler.throttle()
    assert await most_at_once(scheduler, 20) == 4


async def test_urgent_work_overtakes_the_queue():
    scheduler, order = Scheduler(1), []

    async def work(name):
        order.append(name)

    await asyncio.gather(*(scheduler.run(lambda n=n: work(n), urgent=n == "c") for n in "abc"))
    assert order == ["a", "c", "b"]


async def test_a_stop_at_once_ends_running_and_waiting_work():
    scheduler = Scheduler(1)
    started = asyncio.Event()

    async def forever():
        started.set()
        await asyncio.Event().wait()

    both = asyncio.gather(scheduler.run(forever), scheduler.run(forever))
    await started.wait()
    scheduler.stop("enough", at_once=True)
    assert (await both, scheduler.stopped) == ([None, None], "enough")
