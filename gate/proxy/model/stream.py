"""Following a provider's stream as it passes. This touches no socket."""

from gate.core import sse
from gate.core.loose import as_object, as_text, compact, parse
from gate.core.record import JsonObject
from gate.core.redact import Redactor
from gate.proxy.model.apis.base import Api, Stage
from gate.proxy.model.apis.chat import without_usage

_AGENTS_OWN = ("invalid_request_error", "context_length_exceeded", "invalid_prompt")


def scrubbed(data: bytes, redactor: Redactor) -> bytes:
    """`data` without keys, and byte for byte the same when it had none."""
    text = data.decode(errors="replace")
    clean = redactor.text(text)
    return data if clean == text else clean.encode()


def error_in(data: JsonObject) -> JsonObject | None:
    """The failure that an event or a reply of status 200 reports, if it reports one."""
    error = data.get("error") or as_object(data.get("response")).get("error")
    if error:
        return as_object(error) or {"message": str(error)}
    return data if data.get("type") in ("error", "response.failed") else None


def blames_provider(error: JsonObject) -> str | None:
    """What the provider said, unless it said that the request was at fault."""
    if error.get("type") in _AGENTS_OWN or error.get("code") in _AGENTS_OWN:
        return None
    return (as_text(error.get("message")) or compact(error))[:300]


class Follower:
    """Passes each event on at once, but holds the ending until the reply has been recorded."""

    def __init__(self, api: Api, redactor: Redactor, *, hide_usage: bool) -> None:
        self.stage = Stage.GOING
        self.error: JsonObject | None = None
        self._api = api
        self._redactor = redactor
        self._hide_usage = hide_usage
        self._parser = sse.Parser()
        self._seen: list[JsonObject] = []
        self._held = bytearray()

    def feed(self, chunk: bytes) -> bytes:
        """What the agent may have now."""
        return b"".join(map(self._take, self._parser.feed(chunk)))

    def finish(self) -> bytes:
        """All that the agent has not had yet."""
        return b"".join(map(self._take, self._parser.close())) + self._held

    def reply(self) -> JsonObject:
        return as_object(self._redactor.value(self._api.assemble(self._seen)))

    def _take(self, event: sse.Event) -> bytes:
        data = as_object(parse(event.data))
        if error := error_in(data):
            self.error, self.stage = self._redactor.value(error), Stage.LAST
        elif self.stage is not Stage.LAST:
            self._seen.append({"type": event.name, **data} if event.name else data)
            if (stage := self._api.stage(event, data)) is not Stage.GOING:
                self.stage = stage
        raw = without_usage(event, data) if self._hide_usage else event.raw
        raw = scrubbed(raw, self._redactor)
        if self.stage is Stage.GOING:
            return raw
        self._held += raw
        return b""
