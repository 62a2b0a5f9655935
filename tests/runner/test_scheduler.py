import asyncio

import pytest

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


def queue(scheduler, names):
    """Queue work under each name. The list holds the names of what has started."""
    started = []

    async def work(name):
        started.append(name)

    return started, asyncio.gather(*(scheduler.run(lambda n=n: work(n), label=n) for n in names))


async def settle():
    for _ in range(20):
        await asyncio.sleep(0)


async def test_a_pause_holds_work_until_a_trigger_or_a_resume():
    scheduler = Scheduler(4)
    assert not scheduler.steered
    scheduler.pause()
    started, done = queue(scheduler, "abcd")
    await settle()
    assert (started, scheduler.steered) == ([], True)
    assert scheduler.trigger() and not scheduler.trigger("z")
    await settle()
    assert scheduler.trigger("d")
    await settle()
    assert started == ["a", "d"]
    scheduler.resume()
    await done
    assert started == ["a", "d", "b", "c"]


async def test_a_trigger_waits_for_work_when_none_is_queued():
    scheduler = Scheduler(4)
    scheduler.pause()
    scheduler.trigger()
    started, done = queue(scheduler, "ab")
    await settle()
    scheduler.stop("enough")
    await done
    assert started == ["a"]


async def test_a_rate_spaces_the_starts_and_can_be_raised():
    scheduler = Scheduler(4)
    scheduler.set_rate(0.001)
    started, done = queue(scheduler, "abc")
    await settle()
    assert started == ["a"]
    scheduler.set_rate(100)
    await done
    assert started == ["a", "b", "c"]


async def test_only_a_stop_by_hand_counts_as_steering():
    scheduler = Scheduler(1)
    scheduler.stop("a signal")
    assert not scheduler.steered
    scheduler.stop("a person", by_hand=True)
    assert (scheduler.steered, scheduler.stopped) == (True, "a signal")


async def test_idle_trials_lend_their_jobs_unless_the_user_set_a_number():
    async def peak(scheduler):
        started, full = [], asyncio.Event()

        async def work():
            started.append(object())
            scheduler.set_waiting(started[-1], "model")
            if len(started) == scheduler.most_at_once:
                full.set()
            await asyncio.Event().wait()

        runs = asyncio.gather(*(scheduler.run(work) for _ in range(scheduler.most_at_once + 5)))
        await full.wait()
        await asyncio.sleep(0.3)
        scheduler.stop("enough", at_once=True)
        await runs
        return len(started)

    default = Scheduler(None)
    default.jobs = default.limit = 2
    default.most_at_once = 8
    assert (await peak(default), await peak(Scheduler(2))) == (8, 2)


@pytest.mark.parametrize(("awaited", "started"), [("model", 3), ("hang", 2)])
async def test_a_wait_for_what_keeps_another_trial_idle_lends_at_once(
    monkeypatch, awaited, started
):
    scheduler, begun = Scheduler(None), asyncio.Queue()
    scheduler.jobs = scheduler.limit = 1

    async def work():
        begun.put_nowait(None)
        await asyncio.Event().wait()

    runs = asyncio.gather(*(scheduler.run(work) for _ in range(4)))
    await begun.get()
    scheduler.set_waiting("first", "model")
    await begun.get()
    monkeypatch.setattr("gate.runner.scheduler._IDLE_AFTER_S", 3600)
    scheduler.set_waiting("second", awaited)
    for _ in range(10):
        await asyncio.sleep(0)
    scheduler.stop("enough", at_once=True)
    await runs
    assert 2 + begun.qsize() == started
