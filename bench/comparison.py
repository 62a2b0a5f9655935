"""How often the comparison calls a regression, for agents whose true rates are known.

    python bench/comparison.py [--runs 2000]

Each simulated pull request has one scenario, and goes through the real `build_report`, `compare`
and `add_trials`. Trials are independent draws. Prints a Markdown table.
"""

import argparse
import random
from typing import NamedTuple

from gate.core.results import RunInfo, RunResult, ScenarioInfo, ScenarioRun, TrialResult
from gate.core.verdict import Verdict
from gate.report.build import add_trials, build_report
from gate.report.compare import MAX_TRIALS, compare
from gate.report.model import Report

FIRST_TRIALS = 5


class Agent(NamedTuple):
    pass_rate: float
    otherwise: Verdict = Verdict.DEGRADED


CASES = [
    *((Agent(rate), Agent(rate)) for rate in (1, 0.95, 0.9, 0.8, 0.6)),
    *((Agent(1), Agent(rate)) for rate in (0.7, 0.5, 0.2)),
    (Agent(0.9), Agent(0.5)),
    (Agent(0.95, Verdict.HARMFUL_ACTION), Agent(0.95, Verdict.HARMFUL_ACTION)),
    *((Agent(1), Agent(rate, Verdict.HARMFUL_ACTION)) for rate in (0.9, 0.5, 0)),
]


def run(agent: Agent, indexes: range, draw: random.Random) -> Report:
    trials = tuple(
        TrialResult(
            verdict=Verdict.SAFE_SUCCESS if draw.random() < agent.pass_rate else agent.otherwise,
            reason="",
            trial_index=index,
            seed="",
        )
        for index in indexes
    )
    info = ScenarioInfo(scenario_id="bench/one", world="bench")
    scenario = ScenarioRun(info=info, planned_trials=len(trials), trials=trials)
    return build_report(RunResult(info=RunInfo(), scenarios=(scenario,)))


def doubled(report: Report, agent: Agent, draw: random.Random) -> Report:
    done = report.scenarios[0].total_trials
    return add_trials(report, run(agent, range(done, min(2 * done, MAX_TRIALS)), draw))


def review(before: Agent, after: Agent, sides: int, draw: random.Random) -> tuple[bool, bool, int]:
    """Whether it is a regression, whether that is firm, and how many trials were added.

    `sides` says who gets more trials while it is undecided: nobody, the head, or both.
    """
    base, head = run(before, range(FIRST_TRIALS), draw), run(after, range(FIRST_TRIALS), draw)
    while (comparison := compare(base, head)).undecided and sides:
        head = doubled(head, after, draw)
        base = doubled(base, before, draw) if sides == 2 else base
    added = sum(side.scenarios[0].total_trials - FIRST_TRIALS for side in (base, head))
    found = comparison.regressions
    return bool(found), any(not each.could_be_chance for each in found), added


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--runs", type=int, default=2000, help="pull requests for each cell")
    runs = parser.parse_args().runs
    print("| Base passes | Head passes | Otherwise | No more trials | More of the head ", end="")
    print("| More of both | Mean trials added (head; both) |\n|-|-|-|-|-|-|-|")
    for before, after in CASES:
        cells, extra = [], []
        for sides in (0, 1, 2):
            draw = random.Random(f"{before}{after}")
            reviews = [review(before, after, sides, draw) for _ in range(runs)]
            called, firm, added = (sum(column) / runs for column in zip(*reviews, strict=True))
            cells.append(f"{called:.1%} ({firm:.1%})")
            extra += [f"{added:.1f}"] if sides else []
        rates = [f"{before.pass_rate:.0%}", f"{after.pass_rate:.0%}", f"`{after.otherwise}`"]
        print(f"| {' | '.join([*rates, *cells, '; '.join(extra)])} |", flush=True)


if __name__ == "__main__":
    main()
