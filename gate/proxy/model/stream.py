"""Following a provider's stream as it passes. This touches no socket."""

from collections.abc import Callable
from typing import Any

from gate.core import sse
from gate.core.loose import as_object, parse
from gate.core.record import JsonObject
from gate.proxy.model.apis.base import Api, Stage
from gate.proxy.model.apis.chat import without_usage
from gate.proxy.model.failures import error_in

Scrub = Callable[[Any], Any]
"""Gives a JSON value without the real credentials."""


def data_of(event: sse.Event) -> JsonObject:
    """An event as `Api.assemble` takes it, with its name as its type."""
    data = as_object(parse(event.data))
    return {"type": event.name, **data} if event.name else data


class StreamReader:
    """Passes each event on at once, but holds the ending until the reply has been recorded."""

    def __init__(self, api: Api, scrub: Scrub, *, hide_usage: bool = False) -> None:
        self.stage = Stage.GOING
        self.error: JsonObject | None = None
        self._api = api
        self._scrub = scrub
        self._hide_usage = hide_usage
        self._parser = api.framing.parser()
        self._seen: list[JsonObject] = []
        self._held = bytearray()

    @property
    def events(self) -> int:
        """How many have come, other than those that only keep the connection open."""
        return len(self._seen)

    def feed(self, chunk: bytes) -> bytes:
        """What the agent may have now. Raises `ValueError` for bytes that are no stream."""
        return b"".join(map(self._take, self._parser.feed(chunk)))

    def finish(self) -> bytes:
        """All that the agent has not had yet."""
        return b"".join(map(self._take, self._parser.close())) + self._held

    def body(self) -> JsonObject:
        """The reply so far."""
        body = as_object(self._scrub(self._api.assemble(self._seen)))
        return {**body, "error": self.error} if self.error else body

    def _take(self, event: sse.Event) -> bytes:
        if (clean := self._scrub(event.data)) != event.data:
            raw = self._api.framing.encode(sse.event(clean, event.name))
            event = sse.Event(event.name, clean, raw)
        data = data_of(event)
        if error := error_in(data):
            self.error, self.stage = self._scrub(error), Stage.LAST
        elif self.stage is not Stage.LAST:
            self._seen += [data] if data and event.name != "ping" else []
            if (stage := self._api.stage(event, data)) is not Stage.GOING:
                self.stage = stage
        raw = without_usage(event, data) if self._hide_usage else event.raw
        if self.stage is Stage.GOING:
            return raw
        self._held += raw
        return b""
