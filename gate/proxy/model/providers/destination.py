"""Where a call goes and with which credential, as the settings and the environment give them."""

import ipaddress
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from urllib.request import proxy_bypass_environment  # type: ignore[attr-defined]

import aiohttp
from yarl import URL

from gate.core.errors import SetupError, UsageError
from gate.proxy.model.call import JSON_TYPE, ModelCall, Refusal
from gate.proxy.model.providers.credentials import BEARER, Credential, Environ, Outgoing
from gate.proxy.model.providers.table import PROVIDERS, Provider
from gate.proxy.model.providers.variables import credentials_set, own_address
from gate.settings import spell

UPSTREAM_VARIABLE = "CHAOSLINE_MODEL_UPSTREAM"
_NOT_FORWARDED = frozenset(
    """host content-length content-encoding transfer-encoding accept-encoding connection keep-alive
    te trailer upgrade expect cookie proxy-authorization proxy-connection authorization x-api-key
    api-key x-goog-api-key x-amz-date x-amz-security-token x-amz-content-sha256
    x-http-method-override x-http-method x-method-override x-original-url
    x-rewrite-url""".split()  # noqa: SIM905
)
_BASE_URL = re.compile(r"(https?://)(?:[^/]*@)?(?P<host>[^/:?]+)([^?]*)")
_AWS_REGION = r"[a-z]{2}(?:-[a-z]+)+-\d"
_SIGNED_FOR = re.compile(rf"/({_AWS_REGION})/bedrock/aws4_request")


@dataclass(frozen=True)
class Destination:
    url: URL
    credential: Credential
    keyed: bool
    """False when the credential is a dummy, for a server that may need none."""
    region: str
    free: bool
    environ: Environ = field(repr=False)
    proxy: str | None = field(repr=False)

    @property
    def host(self) -> str:
        return self.url.host_port_subcomponent or ""

    async def headers(self, call: ModelCall, body: bytes) -> dict[str, str]:
        """The agent's headers, with the real credential for its own. Raises `Refusal`."""
        given = {name.lower(): value for name, value in call.headers.items()}
        request = Outgoing(call.route.method, str(self.url), given, body, self.region)
        try:
            added = await self.credential.authenticate(request, self.environ)
        except SetupError as error:
            raise Refusal(401, str(error), "setup") from error
        if not all(value.isascii() and value.isprintable() for value in added.values()):
            message = "holds a character that no key has. Copy the key again."
            raise Refusal(401, f"{self.credential.variable} {message}", "setup")
        kept = {name: value for name, value in given.items() if name not in _NOT_FORWARDED}
        # A compressed stream can be held back in the provider's buffer.
        return {"content-type": JSON_TYPE, **kept, "accept-encoding": "identity", **added}

    def rejection(self, said: str) -> str:
        variable = self.credential.variable
        if not self.keyed:
            return f"{self.host} wants a key ({said}): set {variable}."
        return (
            f"{self.host} rejected {variable} ({said}): check the key and what it may use, "
            f"and set {UPSTREAM_VARIABLE} if it is for another service."
        )

    def explain(self, error: Exception) -> str:
        """Why a request got no answer, without the forward proxy's address and password."""
        if isinstance(error, aiohttp.ClientHttpProxyError):
            return f"the forward proxy answered HTTP {error.status}"
        if isinstance(error, aiohttp.ClientResponseError):
            return "its answer is not HTTP"
        return str(error).rstrip(".") or type(error).__name__


class Destinations:
    """A credential goes to its own provider, or else to the upstream that takes every call."""

    def __init__(self, upstream: str | None, environ: Environ) -> None:
        """Raises `UsageError` for a bad upstream."""
        source = spell("model-upstream") if upstream else UPSTREAM_VARIABLE
        named = (upstream or environ.get(UPSTREAM_VARIABLE, "")).strip()
        self.upstream = _parse_upstream(named, source) if named else None
        self._environ = environ

    def of(self, call: ModelCall) -> Destination:
        """Raises `Refusal` when its provider's credential or address is not set."""
        provider, environ = call.route.provider, self._environ
        real = credentials_set(provider, environ)
        if not self.upstream and (base := call.route.unlisted_base or self._gateway(provider)):
            message = (
                f"The agent's model is at {base}, and a key goes there only when you say so: give "
                f"{spell('model-upstream', base)}, with the key in "
                f"{provider.credentials[0].variable}."
            )
            raise Refusal(401, message, "setup")
        if not (real or self.upstream or provider.free):
            first, *others = (each.variable for each in provider.credentials)
            either = " or ".join(["it", *others])
            message = (
                f"The agent called a model, but {first} is not set: set {either}, "
                f"or point {UPSTREAM_VARIABLE} at a model that needs no key."
            )
            raise Refusal(401, message, "setup")
        # Of several, the one that can go where the agent put its dummy.
        fitting = [each for each in real if any(name in call.headers for name in each.headers)]
        credential = (fitting or real or provider.credentials)[0]
        region = self._region(call)
        url = self._url(call, region)
        dummies = {credential.variable: "chaosline-dummy", **credential.dummies()}
        return Destination(
            url,
            credential,
            keyed=bool(real),
            region=region,
            free=provider.free if self.upstream is None else _is_free(self.upstream),
            environ=environ if real else dummies,
            proxy=_forward_proxy(url, environ),
        )

    def _gateway(self, provider: Provider) -> str | None:
        """Where the user's own base URL leads, if elsewhere. The key is then for that."""
        for name in provider.base_urls:
            found = _BASE_URL.match(self._environ.get(name, ""))
            if found and not provider.has_host(found["host"]):
                return "".join(found.groups())
        return None

    def _url(self, call: ModelCall, region: str) -> URL:
        provider, path = call.route.provider, call.route.path
        if self.upstream:
            base = str(self.upstream)
        elif address := own_address(provider, self._environ):
            base = address.base
        else:
            base = _own_url(provider, region, call.route.parts.get("host", ""))
            path = path.removeprefix("/v1") if URL(base).path != "/" else path
        # Google's APIs take a key in the query too.
        query = "&".join(pair for pair in call.query.split("&") if not pair.startswith("key="))
        return URL(f"{base.rstrip('/')}{path}{'?' if query else ''}{query}", encoded=True)

    def _region(self, call: ModelCall) -> str:
        """The one that the agent asked for, in its host, its path or its signature."""
        if signed := _SIGNED_FOR.search(call.headers.get(BEARER, "")):
            return signed[1]
        ours = call.route.provider.region_variables
        named = (call.route.parts.get("region"), *map(self._environ.get, ours))
        return next(filter(None, named), "")


def _own_url(provider: Provider, region: str, host: str) -> str:
    template = provider.regional_urls.get(region, provider.url)
    url = template.format(region=region, host=host)
    if "{" in template and not provider.has_host(url.removeprefix("https://")):
        message = f"The agent called {provider.name}, but {provider.others[0]} is not set: set it."
        raise Refusal(400, message, "setup")
    return url


def _is_free(upstream: URL) -> bool:
    return any(each.free and URL(each.url).port == upstream.port for each in PROVIDERS)


def _parse_upstream(text: str, source: str) -> URL:
    if "@" in text or "?" in text:
        raise UsageError(
            f"{source} must hold no user name, password or query. "
            "Put the key in its provider's variable, such as OPENAI_API_KEY."
        )
    try:
        url = URL(text)
    except ValueError:
        url = URL()
    if url.scheme not in ("http", "https") or not url.host or re.search(r"[\s#]", text):
        raise UsageError(f"{source} must be a URL such as http://localhost:11434, not {text!r}.")
    return url.with_path(url.path.rstrip("/").removesuffix("/v1"))


def _forward_proxy(url: URL, environ: Mapping[str, str]) -> str | None:
    """aiohttp's own look-up costs a thread a request."""

    def setting(name: str) -> str:
        return (environ.get(name) or environ.get(name.upper(), "")).strip()

    host, proxy = url.host or "", setting(f"{url.scheme}_proxy")
    listed = proxy_bypass_environment(f"{host}:{url.port}", {"no": setting("no_proxy")})
    if not proxy or listed or _is_loopback(host):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
