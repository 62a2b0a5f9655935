"""Clearing the places where a command line asks for results.

The words are read by hand, because the parser stops at the first mistake in them.
"""

from collections.abc import Sequence
from itertools import pairwise, takewhile
from pathlib import Path

from gate.report.earlier import clear_crash_test, clear_results

_READS_REPORTS = ("merge", "report-diff")


def clear_earlier_results(words: Sequence[str]) -> None:
    """`words` are those after `chaosline`. A report that the command is to read is kept."""
    command, *rest = own_words(words) or [""]
    if {"-h", "--help", "--ai-help"} & set(rest):
        return
    if command == "crash-test":
        for path in _values(rest, "--json", "--md"):
            clear_crash_test(path)
    if command not in ("run", "benchmark", *_READS_REPORTS):
        return
    for folder in _values(rest, "--report-dir", "--out")[-1:]:
        if command in _READS_REPORTS and _times_named(folder, rest) > 1:
            return
        clear_results(folder, next(reversed(_values(rest, "--replies")), None))
        for agent in _values(rest, "--agent") if command == "benchmark" else ():
            if (folder / agent).resolve().parent == folder.resolve():
                clear_results(folder / agent)


def own_words(words: Sequence[str]) -> list[str]:
    """Our own words, without the agent's, and with `--flag=value` as two."""
    ours = takewhile(lambda word: word != "--", words)
    return [part for word in ours for part in word.split("=", int(word.startswith("--")))]


def _values(words: Sequence[str], *flags: str) -> list[Path]:
    return [Path(value) for flag, value in pairwise(words) if flag in flags]


def _times_named(folder: Path, words: Sequence[str]) -> int:
    places = (folder.resolve(), folder.resolve() / "report.json")
    return sum(Path(word).resolve() in places for word in words)
