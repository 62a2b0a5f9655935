"""The caps on a trial's tool calls."""

import json
from collections import Counter
from dataclasses import dataclass, field

from gate.core.calls import Call
from gate.core.trace import ExitReason
from gate.worlds.base import Traits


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


def _signature(call: Call, traits: Traits) -> str:
    args = {name: value for name, value in call.args.items() if name != traits.key_argument}
    return json.dumps([call.tool, args], sort_keys=True)
