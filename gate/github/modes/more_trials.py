"""Adding trials for as long as a drop in a pass rate could be chance."""

from collections.abc import Callable, Collection, Iterator

from gate.core.errors import ChaoslineError
from gate.github.modes.runs import Runs
from gate.github.result import Result
from gate.report.compare import MAX_TRIALS
from gate.report.model import Report
from gate.report.text import some


def with_more_trials(
    runs: Runs, result: Result, base_sha: str | None, log: Callable[[str], None]
) -> Iterator[Result]:
    """Yields `result` anew after each round, with a note of what was done.

    The base gets more trials too where `base_sha` names its commit. A base of three lucky
    trials would otherwise make an unchanged, flaky agent look worse.
    """
    at_first = result.comparison.undecided if result.comparison else ()
    last_round = None
    while (comparison := result.comparison) and (undecided := comparison.undecided):
        base, head = comparison.base, comparison.head
        ids, first = _next_round(head, undecided)
        # A task that now fails with no fault plans nothing, so its scenarios stay where they were.
        if not ids or (ids, first) == last_round:
            return
        last_round = ids, first
        log(f"Running more trials of {some(ids)}.")
        try:
            head = runs.more_of_head(head, ids, first)
        except ChaoslineError as error:
            yield result.noting(f"A drop could be chance, and no more trials could run. {error}")
            return
        base_ids, base_first = _next_round(base, ids)
        if base_sha and base_ids:
            try:
                base = runs.more_of_base(base, base_sha, head, base_ids, base_first)
            except ChaoslineError as error:
                result, base_sha = result.noting(f"The base got no more trials. {error}"), None
        note = f"More trials ran for {some(list(at_first))}, where a drop could have been chance."
        result = Result(result.details, head, base).noting(note)
        yield result


def _next_round(report: Report, among: Collection[str]) -> tuple[list[str], int]:
    """Those that have had the fewest trials, short of the most, and their next trial's index."""
    used = {
        each.scenario_id: max(trial.trial_index for trial in each.trials) + 1
        for each in report.scenarios
        if each.scenario_id in among and each.trials
    }
    first = min(used.values(), default=MAX_TRIALS)
    return [name for name in used if used[name] == first < MAX_TRIALS], first
