"""Finding, in what a process wrote to standard error, the line that says why it ended."""

import re

_TAIL_CHARS = 20_000
_LONGEST_LINE = 300
_CUT_WORD = re.compile(r"[!-~]{0,150}$")
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_NAMES_AN_ERROR = re.compile(r"\s*\w*(?:Error|Exception)\b")
_RAISED = re.compile(r"[\w.]*(?:Error|Exception): ")
_MOST_NOTES = 6
_AFTER_THE_ERROR = re.compile(r"\s*(?:$|Node\.js v\d|at \S.*[:)]|[-+|}\]\s]+$)")


def error_line(stderr: str) -> str:
    """The last line, less the stack and banner that Node.js prints after it.

    A long one loses the word at which it is cut, since half a secret cannot be recognised.
    """
    lines = _COLOUR.sub("", stderr[-_TAIL_CHARS:]).splitlines()
    if any(line.startswith("Node.js v") for line in lines[-2:]):
        lines = list(filter(_NAMES_AN_ERROR.match, lines)) or lines
    elif "Traceback (most recent call last):" in lines:  # Its error may have notes below it.
        lines = list(filter(_RAISED.match, lines[-_MOST_NOTES:])) or lines
    last = next((line for line in reversed(lines) if not _AFTER_THE_ERROR.match(line)), "")
    line = " ".join(last.split()).removeprefix("| ")  # As in an exception group.
    return line if len(line) <= _LONGEST_LINE else f"{_CUT_WORD.sub('', line[:_LONGEST_LINE])}…"
