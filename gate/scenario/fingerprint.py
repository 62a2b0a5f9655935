"""A hash of what a scenario tests, by which two reports tell that they ran the same one."""

import hashlib
import json
from typing import Any

from gate.scenario.model import Scenario

_NO_SUBSTANCE = {"description", "tags", "source", "secrets_from"}
_ALWAYS_HASHED = {
    *("extraWorlds", "tool", "task", "faults", "killPoints", "canary", "derivedFrom", "setup"),
    *("target", "on_call", "after_tool", "probability", "when", "params"),
    *("servers", "name", "command", "env", "url", "headers"),
    *("tools", "readOnly", "keyArgument", "identity"),
    *("expect", "effects", "args", "count", "optional", "askedToCheck"),
    *("limits", "wallClockS", "maxToolCalls", "maxIdenticalCalls", "budgetUsd"),
}
"""Stored reports hashed these keys, set or not. Any other counts only once it is set, so that a new
key changes no fingerprint."""


def fingerprint(scenario: Scenario) -> str:
    whole, given = (
        scenario.model_dump(mode="json", exclude=_NO_SUBSTANCE, exclude_defaults=without)
        for without in (False, True)
    )
    text = json.dumps(_hashed(whole, given), sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def _hashed(whole: Any, given: Any) -> Any:
    if isinstance(whole, dict):
        kept = whole.keys() & (_ALWAYS_HASHED | set(given or ()))
        return {key: _hashed(whole[key], (given or {}).get(key)) for key in kept}
    if isinstance(whole, list) and given:
        return list(map(_hashed, whole, given))
    return whole
