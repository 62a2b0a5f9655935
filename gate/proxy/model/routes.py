"""Which provider and API a request is for. Nothing else is ever forwarded."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from urllib.parse import unquote

from yarl import URL

from gate.proxy.model.apis.base import Api
from gate.proxy.model.providers.table import ANTHROPIC, CHAT, OPENAI, PROVIDERS, Provider

_VERSIONS = re.compile(r"^(/v1(?=/))+")
CHAT_PATH = "/chat/completions"


@dataclass(frozen=True)
class Route:
    provider: Provider
    api: Api
    """Whose format its errors and usage have."""
    method: str
    path: str
    """As its API spells it, such as `/v1/messages`."""
    generates: bool
    billed: bool
    parts: Mapping[str, str]
    """What its host and path name: any of `host`, `region`, `model` and `stream`."""
    unlisted_base: str = ""
    """The base URL that the agent called, if that is of no provider in the table."""


def unlisted_route(url: URL) -> Route:
    """For a chat with any other host that speaks OpenAI's API."""
    base = str(url.with_query(None)).removesuffix(CHAT_PATH)
    return Route(OPENAI, CHAT, "POST", f"/v1{CHAT_PATH}", True, True, {}, base)


def find_route(method: str, raw_path: str, headers: Mapping[str, str]) -> Route | None:
    """The provider is named by the host or the path's start, or else is the first that fits."""
    path = "/" + "/".join(filter(None, raw_path.split("/")))
    host = headers.get("host", "").lower().partition(":")[0]
    if hosted := [provider for provider in PROVIDERS if provider.has_host(host)]:
        return _first_route(hosted, method, path, host)
    first, _, rest = path[1:].partition("/")
    named = [provider for provider in PROVIDERS if provider.proxy_path == f"/{first}"]
    # Two APIs list their models at the same path.
    likeliest = [ANTHROPIC] if "anthropic-version" in headers and "/models" in path else []
    by_name = _first_route(named, method, f"/{rest}")
    return by_name or _first_route([*likeliest, *PROVIDERS], method, path)


def _first_route(
    providers: Iterable[Provider], method: str, path: str, host: str = ""
) -> Route | None:
    for provider in providers:
        for spelling in _spellings(provider, path):
            for api in provider.apis:
                for pattern in (api.generating, api.billed, api.free):
                    if found := re.fullmatch(pattern, f"{method} {spelling}"):
                        generates, billed = pattern is api.generating, pattern is not api.free
                        parts = _parts(re.fullmatch(provider.hosts, host), found)
                        parts |= {"host": host} if host else {}
                        return Route(provider, api, method, spelling, generates, billed, parts)
    return None


def _spellings(provider: Provider, path: str) -> list[str]:
    """Agents differ in who adds `/v1`, so a path may have it once, twice or not at all."""
    own = URL(provider.url).path.rstrip("/")
    bare = _VERSIONS.sub("", path.removeprefix(own))
    return [path, f"/v1{bare}", bare]


def _parts(*matches: re.Match[str] | None) -> dict[str, str]:
    groups = (group for match in matches if match for group in match.groupdict().items())
    return {name: unquote(value) for name, value in groups if value}
