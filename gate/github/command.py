"""The input `command`: a line that is split as a shell would split it, and run without one."""

import re
import shlex
from itertools import takewhile
from pathlib import Path

from gate.core.errors import UsageError

ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=", re.ASCII)

_QUOTED = re.compile(r"""\\.|'[^']*'|"(\\.|[^"\\])*\"""")
_OPERATOR = re.compile(r"(?<!\S)(?:&&|\|\||2>&1|2>|>>|[|&><])(?!\S)|;(?!\S)")
_SET_UP_LINE = re.compile(
    r"(cd|export|source|(?:pip3?|npm|pnpm|yarn|uv|poetry) (?:install|ci|sync))(?: .*)?\n"
)


def split_command(text: str, folder: Path) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The `NAME=VALUE` words at its start, and the program with its arguments.

    Raises `UsageError` for what only a shell could run.
    """
    if not text:
        raise UsageError("The input `command` is missing. Add `command: python agent.py`.")
    line = text.replace("\r\n", "\n").replace("\\\n", " ")
    try:
        split = shlex.split(line)
    except ValueError as error:
        raise UsageError(f"The input `command` cannot be split into words: {error}.") from error
    _refuse_shell_syntax(_QUOTED.sub("_", line))
    # The agent's copy of the folder lies elsewhere, so `${{ github.workspace }}` would miss it.
    words = tuple(re.sub(f"^{re.escape(str(folder))}/", "./", word) for word in split)
    assignments = tuple(takewhile(ASSIGNMENT.match, words))
    command = words[len(assignments) :]
    if not (command and command[0].strip()):
        raise UsageError("The input `command` must be a program and its arguments.")
    return assignments, command


def _refuse_shell_syntax(bare: str) -> None:
    if operator := _OPERATOR.search(bare):
        raise UsageError(
            f"The input `command` runs without a shell, so `{operator[0]}` has no meaning in it. "
            "Put the line in a script, or write `sh -c '...'`."
        )
    # Arguments may go on over several lines, so only a plain set-up step shows a pasted script.
    if step := _SET_UP_LINE.match(bare):
        raise UsageError(
            f"The input `command` is one command, not a script, so leave out `{step[1]}`. "
            "Dependencies are installed for you, and `working-directory` and `env` do the rest."
        )
