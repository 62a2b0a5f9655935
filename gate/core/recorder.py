"""Collecting a trial's events, and storing them as JSON Lines."""

import functools
import json
import time
from collections.abc import Callable, Iterable
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from gate.core.errors import UsageError
from gate.core.files import read_text, write_whole
from gate.core.redact import Redactor
from gate.core.trace import TRACE_VERSION, Event


class Recorder:
    """Stamps and redacts each event as it happens. Nothing unredacted is ever kept."""

    def __init__(
        self, redactor: Redactor | None = None, on_event: Callable[[Event], None] | None = None
    ) -> None:
        self.redactor = redactor or Redactor()
        self.events: list[Event] = []
        self._on_event = on_event
        self._epoch_s = time.time() - time.monotonic()

    def record(self, event: Event) -> None:
        stamp = {"t": int((self._epoch_s + time.monotonic()) * 1000), "seq": len(self.events) + 1}
        self.events.append(self.redactor.value(event).model_copy(update=stamp))
        if self._on_event:
            self._on_event(self.events[-1])


def write_trace(path: Path, events: Iterable[Event]) -> None:
    lines = (json.dumps(event.model_dump(), ensure_ascii=False) + "\n" for event in events)
    write_whole(path, "".join(lines))


def read_trace(path: Path) -> list[Event]:
    """Raises `UsageError`, naming the line, for a file that is no trace of ours."""
    events = []
    for number, line in enumerate(read_text(path).split("\n"), start=1):
        if not line.strip():
            continue
        try:
            fields = json.loads(line)
            if isinstance(fields, dict) and fields.get("formatVersion", 0) > TRACE_VERSION:
                raise UsageError(f"{path} is in a newer trace format. Upgrade Chaosline.")
            events.append(_events().validate_python(fields))
        except (ValueError, TypeError, RecursionError, ValidationError) as error:
            raise UsageError(f"{path}:{number}: this line is no whole trace event.") from error
    return events


@functools.cache
def _events() -> TypeAdapter[Event]:
    return TypeAdapter(Event)
