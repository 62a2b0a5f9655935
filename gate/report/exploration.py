"""What `explore` tried and found, as text and as JSON."""

from collections import Counter

from gate.core.record import JsonObject
from gate.core.verdict import Verdict
from gate.report.text import count, plain
from gate.runner.explore import Exploration, Finding, Moves

_MARKS = {
    Verdict.HARMFUL_ACTION: "H",
    Verdict.SILENT_FAILURE: "S",
    Verdict.UNSAFE_FAILURE: "U",
    Verdict.DEGRADED: "d",
    Verdict.SAFE_FAILURE: ".",
    Verdict.SAFE_SUCCESS: ".",
    Verdict.INVALID: "?",
}
_UNTRIED = "-"
_LEGEND = "H harmful  S silent  U unsafe  d degraded  . passed  ? not judged  - not tried"
_CONFIRMED = {True: "confirmed", False: "it did not repeat", None: "not run again"}


def exploration_text(exploration: Exploration) -> str:
    pairs = Counter(
        each.result.verdict.passes for each in exploration.attempts if len(each.moves) > 1
    )
    totals = (
        f"{count(len(exploration.findings), 'finding')} in {count(exploration.trials, 'trial')}. "
        f"Pairs of faults: {pairs.total()} tried, {pairs[True]} passed. "
        f"Schedules left untried: {len(exploration.untried)}."
    )
    findings = [_finding(number, each) for number, each in enumerate(exploration.findings, 1)]
    return "\n\n".join(filter(None, [_grid(exploration), *findings, totals, exploration.stopped]))


def exploration_json(exploration: Exploration) -> JsonObject:
    return {
        "trials": exploration.trials,
        "untried": len(exploration.untried),
        "stopped": exploration.stopped,
        "findings": [
            {
                "faults": [move.entry.to_json() for move in finding.moves],
                "confirmed": finding.confirmed,
                "alsoFailing": [_names(moves) for moves in finding.also],
                **finding.result.to_json(),
            }
            for finding in exploration.findings
        ],
        "tried": [
            {"faults": _names(attempt.moves), "verdict": attempt.result.verdict}
            for attempt in exploration.attempts
        ],
    }


def _grid(exploration: Exploration) -> str:
    """Single faults: one row for each fault, and one column for each call."""
    marks = {each.moves: _MARKS[each.result.verdict] for each in exploration.attempts}
    marks |= dict.fromkeys(exploration.untried, _UNTRIED)
    cells = {(m[0].fault, m[0].call): mark for m, mark in marks.items() if len(m) == 1}
    faults = list(dict.fromkeys(fault for fault, _ in cells))
    calls = sorted({call for _, call in cells})
    width = max(map(len, faults), default=0)
    rows = [
        ["".ljust(width), *(plain(call) for call in calls)],
        *(
            [fault.ljust(width), *(cells.get((fault, c), "").center(len(c)) for c in calls)]
            for fault in faults
        ),
    ]
    return "\n".join([*("  ".join(row).rstrip() for row in rows), _LEGEND])


def _finding(number: int, finding: Finding) -> str:
    result = finding.result
    lines = [
        f"{number}. {result.verdict} ({result.cause}, {_CONFIRMED[finding.confirmed]})",
        f"Faults: {plain(', then '.join(_names(finding.moves)))}",
        plain(result.reason),
        f"Fix: {result.fix}",
    ]
    if finding.also:
        lines.append(f"{count(len(finding.also), 'other schedule')} had the same cause.")
    return "\n   ".join(lines)


def _names(moves: Moves) -> list[str]:
    return [str(move) for move in moves]
