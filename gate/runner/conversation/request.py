"""The request that carries a user's message to an agent that is a service."""

import itertools
import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

from yarl import URL

from gate.core.errors import UsageError
from gate.settings import RunSettings, spell

PORT = "{port}"

_CHAT_BODY = '{"model": "agent", "messages": [{"role": "user", "content": "{task}"}]}'
_LOOPBACK = ("127.0.0.1", "localhost", "0.0.0.0")
_HISTORY_KEY = re.compile("history|messages", re.IGNORECASE)
_PLAIN_MESSAGE = {"role": "user", "content": "{task}"}
_PLACEHOLDER = re.compile(r"\{(task|session)\}")


@dataclass(frozen=True)
class AgentRequest:
    url: str
    template: Any
    answer_path: str | None

    @classmethod
    def of(cls, settings: RunSettings) -> Self | None:
        """None for an agent that is no service. Raises `UsageError`."""
        if settings.agent_url is None:
            if settings.agent_body or settings.agent_answer:
                raise UsageError(
                    f"{spell('agent-body')} and {spell('agent-answer')} need {spell('agent-url')}."
                )
            if any(PORT in word for word in settings.command):
                raise UsageError(f"{PORT} in the command needs {spell('agent-url')}.")
            return None
        _check_url(settings.agent_url)
        return cls(settings.agent_url, _template(settings.agent_body), settings.agent_answer)

    @property
    def fixed_port(self) -> int | None:
        return None if PORT in self.url else URL(self.url).port

    def path(self, port: int, session: str) -> str:
        return URL(self.url.replace(PORT, str(port)).replace("{session}", session)).raw_path_qs

    def body(self, session: str, said: Sequence[str]) -> Any:
        """For the last of `said`, in which the user and the agent take turns.

        A service that takes no session id gets the rest too: before the message and in its shape,
        or else in an empty list such as `history`.
        """
        earlier = () if "{session}" in self.url + json.dumps(self.template) else said[:-1]

        def history(shape: Any) -> list[Any]:
            roles = itertools.cycle((shape["role"], "assistant"))
            return [filled(shape, text) | {"role": next(roles)} for text in earlier]

        def filled(part: Any, text: str, key: str = "") -> Any:
            if isinstance(part, str):
                values = {"task": text, "session": session}
                return _PLACEHOLDER.sub(lambda found: values[found[1]], part)
            if isinstance(part, dict):
                return {name: filled(item, text, name) for name, item in part.items()}
            if not isinstance(part, list):
                return part
            if not part and _HISTORY_KEY.search(key):
                return history(_PLAIN_MESSAGE)
            items: list[Any] = []
            for item in part:
                items += [*(history(item) if _is_the_message(item) else ()), filled(item, text)]
            return items

        return filled(self.template, said[-1])


def _is_the_message(item: Any) -> bool:
    return isinstance(item, dict) and "role" in item and "{task}" in json.dumps(item)


def _check_url(text: str) -> None:
    try:
        url = URL(text.replace(PORT, "1"))
    except ValueError:
        url = URL()
    if url.scheme != "http" or url.host not in _LOOPBACK:
        raise UsageError(
            f"{spell('agent-url')} must be an address of the server that the command starts, "
            f"such as http://127.0.0.1:{PORT}/chat. A running service cannot be put under faults."
        )


def _template(text: str | None) -> Any:
    example = '{"text": "{task}"}'
    try:
        template = json.loads(text or _CHAT_BODY)
    except (ValueError, RecursionError) as error:
        raise UsageError(
            f"{spell('agent-body')} is not JSON ({error}). Write it like {example}."
        ) from error
    if text and "{task}" not in text:
        raise UsageError(f"{spell('agent-body')} has no {{task}}. Write it like {example}.")
    return template
