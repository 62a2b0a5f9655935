"""Speaking to the runner: the log, annotations, outputs and the job summary."""

import secrets
import sys
import traceback
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, redirect_stderr
from pathlib import Path
from typing import Literal

from gate.core.errors import ChaoslineError
from gate.core.inert import inert
from gate.core.redact import Redactor
from gate.core.secrets import Secrets

SUMMARY_LIMIT_BYTES = 2**20
"""The runner drops a larger summary whole."""
ANNOTATIONS_PER_LEVEL = 10

_ANNOTATION_LIMIT = 4000
_SHORTEST_SECRET = 10
"""A stand-in key such as "scripted" is also an ordinary word."""

Level = Literal["notice", "warning", "error"]


class Job:
    """All goes to standard output, because the runner keeps order only within one stream."""

    def __init__(self, env: Mapping[str, str]) -> None:
        self._env = env
        self._counts = Counter[Level]()
        hidden = Secrets()
        hidden.add_environment(
            {name: value for name, value in env.items() if len(value) >= _SHORTEST_SECRET}
        )
        self.redact = Redactor(withheld=hidden).text

    def log(self, text: str) -> None:
        self._print(inert(self.redact(text)))

    def annotate(self, level: Level, message: str, title: str = "Chaosline") -> None:
        """Past the runner's ten for a level, the message goes to the log alone."""
        self._counts[level] += 1
        if self._counts[level] > ANNOTATIONS_PER_LEVEL:
            self.log(f"{title}: {message}")
            return
        heading = _escape(inert(title)[:200]).replace(":", "%3A").replace(",", "%2C")
        text = _escape(inert(self.redact(message))[:_ANNOTATION_LIMIT])
        self._print(f"::{level} title={heading}::{text}")

    def explain(self, error: Exception) -> str:
        """What to tell people of `error`. One that we did not foresee also logs its traceback."""
        if isinstance(error, ChaoslineError | OSError):
            return self.redact(str(error))
        self.log("".join(traceback.format_exception(error)))
        return f"Chaosline failed with {type(error).__name__}. The log has the traceback."

    def mask(self, secret: str) -> None:
        self._print(f"::add-mask::{_escape(secret)}")

    @contextmanager
    def commands_paused(self) -> Iterator[None]:
        """Have the runner obey nothing that is printed, even by code that bypasses `log`."""
        token = secrets.token_hex(16)
        self._print(f"::stop-commands::{token}")
        try:
            with redirect_stderr(sys.stdout):
                yield
        finally:
            self._print(f"\n::{token}::")

    def set_outputs(self, outputs: Mapping[str, str]) -> None:
        lines = []
        for name, value in outputs.items():
            end = secrets.token_hex(16)
            one_line = len(value.splitlines()) <= 1
            lines.append(f"{name}={value}\n" if one_line else f"{name}<<{end}\n{value}\n{end}\n")
        self._append("GITHUB_OUTPUT", "".join(lines).encode())

    def summarize(self, markdown: str) -> None:
        data = self.redact(markdown).encode()[: SUMMARY_LIMIT_BYTES - 1]
        self._append("GITHUB_STEP_SUMMARY", data.decode(errors="ignore").encode() + b"\n")

    def _append(self, variable: str, data: bytes) -> None:
        if not (path := self._env.get(variable)):
            return
        try:
            with Path(path).open("ab") as file:
                file.write(data)
        except OSError as error:
            self.annotate("warning", f"Cannot write to {variable}: {error.strerror}.")

    def _print(self, line: str) -> None:
        print(line, flush=True)


def _escape(text: str) -> str:
    return text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")
