"""The request that carries a user's message to an agent that is a service."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

from yarl import URL

from gate.core.errors import UsageError
from gate.core.record import JsonObject
from gate.settings import RunSettings, spell

PORT = "{port}"

_CHAT_BODY = '{"model": "agent", "messages": [{"role": "user", "content": "{task}"}]}'
_LOOPBACK = ("127.0.0.1", "localhost", "0.0.0.0")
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
            return None
        _check_url(settings.agent_url)
        if settings.isolation == "local" and PORT not in settings.agent_url:
            raise UsageError(
                f"Local trials share this machine's ports, so write {PORT} for the port in "
                f"{spell('agent-url')}, and have the server take it from PORT or its command. "
                f"For a fixed port, give {spell('isolation', 'docker')}."
            )
        return cls(settings.agent_url, _template(settings.agent_body), settings.agent_answer)

    @property
    def fixed_port(self) -> int | None:
        return None if PORT in self.url else URL(self.url).port

    def path(self, port: int, session: str) -> str:
        return URL(self.url.replace(PORT, str(port)).replace("{session}", session)).raw_path_qs

    def body(self, message: str, session: str, history: Sequence[JsonObject]) -> Any:
        """A service that takes no session id gets `history` in its list of messages."""
        values = {"task": message, "session": session}
        if "{session}" in self.url + json.dumps(self.template):
            history = ()

        def filled(part: Any) -> Any:
            if isinstance(part, str):
                return _PLACEHOLDER.sub(lambda found: values[found[1]], part)
            if isinstance(part, dict):
                return {key: filled(item) for key, item in part.items()}
            if not isinstance(part, list):
                return part
            items: list[Any] = []
            for item in part:
                items += [*history, filled(item)] if _is_the_message(item) else [filled(item)]
            return items

        return filled(self.template)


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
