"""The confusion table of a run."""

from collections import Counter

from gate.core.verdict import Verdict


def misses(results):
    return [
        f"{case.name}: should be {case.verdict}, was {result.verdict}. {result.reason}"
        for case, result in results.items()
        if result.verdict != case.verdict
    ]


def confusion_table(results):
    counts = Counter((case.verdict, result.verdict) for case, result in results.items())
    rows = [["right \\ given", *Verdict]]
    rows += [[right, *(counts[right, given] or "." for given in Verdict)] for right in Verdict]
    widths = [max(len(str(cell)) for cell in column) for column in zip(*rows, strict=True)]
    lines = [
        "  ".join([row[0].ljust(widths[0]), *map(str.rjust, map(str, row[1:]), widths[1:])])
        for row in rows
    ]
    passes = Counter((case.good, result.verdict.passes) for case, result in results.items())
    good = sum(case.good for case in results)
    summary = (
        f"{len(results) - len(misses(results))} of {len(results)} right "
        f"({good} good, {len(results) - good} bad). "
        f"False passes: {passes[False, True]}. False alarms: {passes[True, False]}."
    )
    return "\n".join([*lines, "", summary])
