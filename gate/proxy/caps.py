"""The caps on a trial's tool calls and model requests."""

from collections import Counter
from dataclasses import dataclass, field

from gate.core.calls import Call
from gate.core.trace import ExitReason
from gate.core.values import canonical
from gate.worlds.base import Traits

MODEL_TRAFFIC_BYTES = 32 * 2**20
_LEAST_REQUEST_BYTES = 4096
"""About what it takes to record a request and its reply, however short they are."""
_REQUESTS_PAST_BUDGET = 10
"""Enough for an agent that retries the refusal a few times, and then tells its user."""


@dataclass
class CallCaps:
    max_calls: int
    max_identical: int
    _calls: int = 0
    _identical: Counter[str] = field(default_factory=Counter)

    def admit(self, call: Call, traits: Traits) -> ExitReason | None:
        """Count a call, and name the cap that it breaks, if any."""
        self._calls += 1
        signature = _signature(call, traits)
        self._identical[signature] += 1
        if self._identical[signature] > self.max_identical:
            return ExitReason.RETRY_CAP
        return ExitReason.CALL_CAP if self._calls > self.max_calls else None

    def succeeded(self, call: Call, traits: Traits) -> None:
        """A read that works is polling, not a retry, however often it is made."""
        if traits.read_only:
            del self._identical[_signature(call, traits)]


@dataclass
class ModelCaps:
    """Ends a loop that the budget does not. A free or refused request is recorded too."""

    _bytes: int = 0
    _past_budget: int = 0

    def admit(self, size_bytes: int, *, budget_spent: bool) -> ExitReason | None:
        """Count a request, and name the cap that the earlier ones have reached, if any."""
        if self._bytes >= MODEL_TRAFFIC_BYTES:
            return ExitReason.MODEL_CAP
        self._bytes += max(size_bytes, _LEAST_REQUEST_BYTES)
        self._past_budget += budget_spent
        return ExitReason.BUDGET if self._past_budget > _REQUESTS_PAST_BUDGET else None


def _signature(call: Call, traits: Traits) -> str:
    args = {name: value for name, value in call.args.items() if name != traits.key_argument}
    return canonical([call.tool, args])
