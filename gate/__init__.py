"""Chaosline: break an agent's tools, then check what it did against what it said.

Each public name is imported when it is first used, so that the command starts quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from gate.api.agent import run_agent
    from gate.core.errors import ChaoslineError
    from gate.core.verdict import Verdict
    from gate.proxy.model.scripted.conversation import call, say
    from gate.proxy.model.scripted.server import scripted_model
    from gate.report.model import Report

__version__ = "1.0.0"
__all__ = ["ChaoslineError", "Report", "Verdict", "call", "run_agent", "say", "scripted_model"]

_HOMES = {
    "ChaoslineError": "gate.core.errors",
    "Report": "gate.report.model",
    "Verdict": "gate.core.verdict",
    "call": "gate.proxy.model.scripted.conversation",
    "run_agent": "gate.api.agent",
    "say": "gate.proxy.model.scripted.conversation",
    "scripted_model": "gate.proxy.model.scripted.server",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
