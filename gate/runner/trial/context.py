"""What all the trials of a run share."""

from dataclasses import dataclass, field

from gate.core.redact import Redactor
from gate.proxy.fronts.http.authority import Authority
from gate.proxy.model.client import ModelClient
from gate.runner.conversation.request import AgentRequest
from gate.sandbox.base import Sandbox
from gate.settings import RunSettings


@dataclass(frozen=True)
class RunContext:
    settings: RunSettings
    sandbox: Sandbox
    models: ModelClient
    environment: dict[str, str]
    redactor: Redactor
    authority: Authority | None = None
    """None under local isolation, where nothing is intercepted."""
    request: AgentRequest | None = None
    """None for an agent that is no service."""
    avoided_reads: set[str] = field(default_factory=set)
    """Tools that failed a read of ours, and get no more."""
