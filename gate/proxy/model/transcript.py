"""What a trial keeps of its model calls: trace events, and the exchanges for a replay."""

import itertools
from dataclasses import dataclass
from typing import Any

from gate.core.loose import as_object
from gate.core.recorder import Recorder
from gate.core.trace import Injected, ModelRequest, ModelResponse
from gate.proxy.model.budget.spending import Bill
from gate.proxy.model.call import ModelCall, ModelReply
from gate.proxy.model.replies.recorded import Exchange

AGENT_LEFT = 499
"""The status of a response that the agent did not wait for."""


@dataclass
class Entry:
    """One call, from when it arrives until its response is recorded."""

    call: ModelCall
    id: int
    bill: Bill | None = None
    """None unless the real model was asked."""
    injected: Injected | None = None
    closed: bool = False


class Transcript:
    def __init__(self, recorder: Recorder) -> None:
        self._kept: list[Exchange] = []
        self._recorder = recorder
        self._ids = itertools.count(1)

    @property
    def exchanges(self) -> list[Exchange]:
        """Redacted here and not as they are kept, where the agent would wait for it."""
        redact = self._recorder.redactor.value
        return [
            kept.model_copy(
                update={
                    "path": redact(kept.path),
                    "request": redact(kept.request),
                    "body": redact(_without_logprobs(kept.body)),
                }
            )
            for kept in self._kept
        ]

    def open(self, call: ModelCall) -> Entry:
        if not call.route.generates:
            return Entry(call, 0)
        entry = Entry(call, next(self._ids))
        self._recorder.record(
            ModelRequest(
                id=entry.id,
                api=call.api.name,
                model=call.model,
                messages=call.api.messages(call.body),
                tools=call.api.tools(call.body),
            )
        )
        return entry

    def keep(
        self, call: ModelCall, reply: ModelReply, credential: str, *, whole: bool = True
    ) -> None:
        self._kept.append(
            Exchange(
                path=call.route.path,
                request=call.api.comparable(call.body),
                status=reply.status,
                content_type=reply.content_type,
                body=reply.body,
                whole=whole,
                credential=credential,
            )
        )

    def close(self, entry: Entry, status: int, body: Any, *, complete: bool) -> None:
        """Record what the agent is about to get. Only the first call for an entry counts."""
        api, bill = entry.call.api, entry.bill
        if not entry.closed and entry.call.route.generates:
            self._recorder.record(
                ModelResponse(
                    id=entry.id,
                    status=status,
                    content=api.content(as_object(body)),
                    complete=complete,
                    usage=api.usage(bill.reply if bill else as_object(body)),
                    cost_usd=bill.cost_usd if bill else 0.0,
                    injected=entry.injected,
                )
            )
        entry.closed = True


def _without_logprobs(value: Any) -> Any:
    """Log probabilities spell the text out token by token, where no redactor can find a secret."""
    if isinstance(value, list):
        return [_without_logprobs(item) for item in value]
    if not isinstance(value, dict):
        return value
    kept = {key: item if key == "input" else _without_logprobs(item) for key, item in value.items()}
    kept.pop("logprobsResult", None)
    if kept.get("logprobs"):
        kept["logprobs"] = [] if isinstance(kept["logprobs"], list) else None
    return kept
