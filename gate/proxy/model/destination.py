"""A provider's address and key, as the settings and the environment give them."""

import ipaddress
import re
from collections.abc import Mapping
from dataclasses import dataclass, field

import aiohttp
from yarl import URL

from gate.core.errors import UsageError
from gate.proxy.model.ask import JSON_TYPE, Refusal
from gate.proxy.model.keys import DUMMY_ANTHROPIC_KEY, DUMMY_OPENAI_KEY

_UPSTREAM_VARIABLE = "CHAOSLINE_MODEL_UPSTREAM"
_NOT_FORWARDED = frozenset(
    """host content-length content-encoding transfer-encoding accept-encoding connection keep-alive
    te trailer upgrade expect cookie proxy-authorization proxy-connection authorization x-api-key
    api-key x-http-method-override x-http-method x-method-override x-original-url
    x-rewrite-url""".split()  # noqa: SIM905
)


@dataclass(frozen=True)
class Destination:
    base: URL
    """Without `/v1`."""
    key_variable: str
    key: str = field(repr=False)
    dummy: str | None
    """Sent when there is no key. Only an upstream, which may need none, has one."""
    proxy: str | None = field(repr=False)

    @property
    def host(self) -> str:
        return self.base.host_port_subcomponent or ""

    def url(self, path: str, query: str) -> URL:
        start = str(self.base).rstrip("/")
        return URL(f"{start}{path}?{query}" if query else f"{start}{path}", encoded=True)

    def headers(self, given: Mapping[str, str]) -> dict[str, str]:
        """The agent's headers, with the real key for its own. Raises `Refusal` without a key."""
        key = self.key or self.dummy
        if not key:
            message = (
                f"The agent called a model, but {self.key_variable} is not set: "
                f"set it, or point {_UPSTREAM_VARIABLE} at a model that needs no key."
            )
            raise Refusal(401, message, "setup")
        if not (key.isascii() and key.isprintable()):
            message = f"{self.key_variable} holds a character that no key has. Copy the key again."
            raise Refusal(401, message, "setup")
        headers = {k.lower(): v for k, v in given.items() if k.lower() not in _NOT_FORWARDED}
        headers.setdefault("content-type", JSON_TYPE)
        # A compressed stream can be held back in the provider's buffer.
        headers["accept-encoding"] = "identity"
        # Anthropic takes its key in either header, so it goes where the agent put the dummy.
        either = self.key_variable == "ANTHROPIC_API_KEY"
        if either and ("x-api-key" in given or "authorization" not in given):
            headers["x-api-key"] = key
        if not either or "authorization" in given:
            headers["authorization"] = f"Bearer {key}"
        return headers

    def rejection(self, said: str) -> str:
        if not self.key:
            return f"{self.host} wants a key ({said}): set {self.key_variable}."
        fix = "check the key"
        if self.dummy is None:
            fix += f", or set {_UPSTREAM_VARIABLE} if it is for another service"
        return f"{self.host} rejected {self.key_variable} ({said}): {fix}."

    def explain(self, error: Exception) -> str:
        """Why a request got no answer, without the forward proxy's address and password."""
        if isinstance(error, aiohttp.ClientHttpProxyError):
            return f"the forward proxy answered HTTP {error.status}"
        if isinstance(error, aiohttp.ClientResponseError):
            return "its answer is not HTTP"
        return str(error).rstrip(".") or type(error).__name__


def find_destinations(
    upstream: str | None, environ: Mapping[str, str]
) -> tuple[Destination, Destination]:
    """Anthropic's and OpenAI's. Raises `UsageError` for a bad upstream."""
    source = "--model-upstream" if upstream else _UPSTREAM_VARIABLE
    named = (upstream or environ.get(_UPSTREAM_VARIABLE, "")).strip()
    base = _parse_upstream(named, source) if named else None

    def destination(own: str, dummy: str, *variables: str) -> Destination:
        variable = next((name for name in variables if environ.get(name, "").strip()), variables[0])
        key, url = environ.get(variable, "").strip(), base or URL(own)
        return Destination(url, variable, key, dummy if base else None, _proxy(url, environ))

    anthropic_keys = ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN")
    return (
        destination("https://api.anthropic.com", DUMMY_ANTHROPIC_KEY, *anthropic_keys),
        destination("https://api.openai.com", DUMMY_OPENAI_KEY, "OPENAI_API_KEY"),
    )


def _parse_upstream(text: str, source: str) -> URL:
    if "@" in text or "?" in text:
        raise UsageError(
            f"{source} must hold no user name, password or query. "
            "Put the key in OPENAI_API_KEY or ANTHROPIC_API_KEY."
        )
    try:
        url = URL(text)
    except ValueError:
        url = URL()
    if url.scheme not in ("http", "https") or not url.host or re.search(r"[\s#]", text):
        raise UsageError(f"{source} must be a URL such as http://localhost:11434, not {text!r}.")
    return url.with_path(url.path.rstrip("/").removesuffix("/v1"))


def _proxy(url: URL, environ: Mapping[str, str]) -> str | None:
    """The forward proxy for `url`, read once: aiohttp's own look-up costs a thread a request."""

    def setting(name: str) -> str:
        return (environ.get(name) or environ.get(name.upper(), "")).strip()

    host, proxy = url.host or "", setting(f"{url.scheme}_proxy")
    exempt = [entry.lstrip("*.") for entry in re.split(r"[,\s]+", setting("no_proxy")) if entry]
    names = (f".{host}", f".{host}:{url.port}")
    listed = any(not entry or name.endswith(f".{entry}") for entry in exempt for name in names)
    if not proxy or listed or _is_loopback(host):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
