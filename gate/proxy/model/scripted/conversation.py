"""What a policy sees and what it answers, the same for every API."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from gate.core.loose import parse
from gate.core.record import JsonObject


@dataclass(frozen=True)
class Call:
    tool: str
    args: JsonObject = field(default_factory=dict)


@dataclass(frozen=True)
class Step(Call):
    """A call that the model made, and what the agent told it came of that."""

    result: str = ""
    is_error: bool = False
    """OpenAI's and Ollama's APIs lack this flag, so there a failure shows in the text alone."""

    @property
    def data(self) -> Any:
        """The result as JSON, or None when it is not JSON."""
        return parse(self.result)


@dataclass(frozen=True)
class Conversation:
    system: str
    task: str
    """The first user message."""
    tools: dict[str, JsonObject]
    """The input schema of each tool on offer, by name."""
    steps: tuple[Step, ...] = ()
    user_messages: tuple[str, ...] = ()
    model: str = ""


@dataclass(frozen=True)
class Turn:
    """The model's reply. With no calls it is a final answer."""

    text: str = ""
    calls: tuple[Call, ...] = ()


Policy = Callable[[Conversation], Turn]


def say(text: str) -> Turn:
    return Turn(text)


def call(tool: str, /, **args: Any) -> Turn:
    return Turn(calls=(Call(tool, args),))
