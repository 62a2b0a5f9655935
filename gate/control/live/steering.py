"""The commands that steer a run, as a line of words: `pause`, `rate 0.5`, `jobs 2`."""

import math

from gate.core.errors import UsageError
from gate.runner.scheduler import Scheduler

COMMANDS = {
    "pause": "start no more trials until `resume`; those that are running go on",
    "resume": "end a pause",
    "trigger [SCENARIO]": "start one waiting trial now, in spite of a pause or a rate",
    "rate N|off": "start at most N trials a second",
    "stop": "end the run now, dropping the trials that are running",
    "drain": "end the run once the trials that are running have finished",
    "jobs N": "run N trials at once",
}
_MOST_JOBS = 256
_SLOWEST_RATE = 0.001
_BY_HAND = "It was stopped by hand."


def steer(scheduler: Scheduler, line: str) -> None:
    """Raises `UsageError`, and changes nothing, for a line that is not one of `COMMANDS`."""
    match line.lower().split():
        case ["stop"]:
            scheduler.stop(_BY_HAND, at_once=True, by_hand=True)
        case _ if scheduler.stopped:
            raise UsageError(
                f"The run is ending, and can no longer be steered. {scheduler.stopped}"
            )
        case ["drain"]:
            scheduler.stop(_BY_HAND, by_hand=True)
        case ["pause"]:
            scheduler.pause()
        case ["resume"]:
            scheduler.resume()
        case ["trigger"]:
            scheduler.trigger()
        case ["trigger", scenario]:
            if not scheduler.trigger(scenario):
                raise UsageError(f"No trial of {scenario[:100]!r} is waiting to start.")
        case ["rate", *words]:
            scheduler.set_rate(_rate(" ".join(words)))
        case ["jobs", *words]:
            scheduler.set_jobs(_jobs(" ".join(words)))
        case _:
            known = ", ".join(COMMANDS)
            raise UsageError(f"{line[:100]!r} is not a scheduler command. They are: {known}.")


def _rate(text: str) -> float | None:
    if text == "off":
        return None
    try:
        rate = float(text)
    except ValueError:
        rate = math.nan
    if not _SLOWEST_RATE <= rate < math.inf:
        raise UsageError(
            f"rate takes trials a second, from {_SLOWEST_RATE}, or `off`, not {text[:40]!r}. "
            "To start none, use pause."
        )
    return rate


def _jobs(text: str) -> int:
    if not (text.isdecimal() and len(text) < 10 and 1 <= int(text) <= _MOST_JOBS):
        raise UsageError(f"jobs takes a whole number from 1 to {_MOST_JOBS}, not {text[:40]!r}.")
    return int(text)
