"""Which requests are for a model API. Nothing else is ever forwarded."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from gate.proxy.model.apis.base import Api
from gate.proxy.model.apis.chat import Chat
from gate.proxy.model.apis.messages import Messages
from gate.proxy.model.apis.responses import Responses

MESSAGES, CHAT, RESPONSES = Messages(), Chat(), Responses()

_GENERATING = {"messages": MESSAGES, "chat/completions": CHAT, "responses": RESPONSES}
_BILLED = (*_GENERATING, "embeddings", "responses/compact")
# No percent sign and no leading dot, so an id cannot turn into another path on its way.
_ID = r"[A-Za-z0-9][A-Za-z0-9_.:-]*"
_ALLOWED = re.compile(
    rf"""POST\ (messages(/count_tokens)?|chat/completions|embeddings|moderations)
    |POST\ responses(/input_tokens|/compact|/{_ID}/cancel)?
    |GET\ (responses/{_ID}(/input_items)?|models(/{_ID})?)
    |(GET|POST|DELETE)\ conversations(/{_ID}(/items(/{_ID})?)?)?""",
    re.VERBOSE,
)


@dataclass(frozen=True)
class Route:
    method: str
    path: str
    """As the provider spells it, such as `/v1/messages`."""
    api: Api
    """Whose format its errors and usage have."""
    generates: bool
    billed: bool


def find_route(method: str, raw_path: str, headers: Mapping[str, str]) -> Route | None:
    """Agents differ in who adds `/v1`, so a path may have it once, twice or not at all."""
    name = re.sub(r"^(v1/){1,2}", "", "/".join(filter(None, raw_path.split("/"))))
    if not _ALLOWED.fullmatch(f"{method} {name}"):
        return None
    anthropic = name.startswith("messages") or (
        name.startswith("models") and "anthropic-version" in headers
    )
    api = _GENERATING.get(name, MESSAGES if anthropic else CHAT)
    posts = method == "POST"
    return Route(method, f"/v1/{name}", api, name in _GENERATING, posts and name in _BILLED)
