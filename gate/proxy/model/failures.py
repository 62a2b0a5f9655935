"""Whose failure an error from a provider is: the agent's, the account's or the provider's."""

import re

from gate.core.loose import as_object, as_text, compact, object_at, parse
from gate.core.record import JsonObject
from gate.proxy.model.call import ModelCall, Refusal
from gate.proxy.model.providers.destination import Destination
from gate.proxy.model.providers.table import is_provider_host
from gate.settings import spell

_AGENTS_OWN = (
    "invalid_request_error",
    "context_length_exceeded",
    "invalid_prompt",
    "validationException",
    "INVALID_ARGUMENT",
)
_BAD_KEY = re.compile(r"API key (not valid|expired)|(Incorrect|Invalid) (x-)?API.key", re.I)
_NO_CREDIT = re.compile(
    r"insufficient_quota|billing_(not_active|hard_limit)|credit balance"
    r"|insufficient (balance|credit)|specified API usage limits|spend(ing)? limit"
    r"|out of credit|no credit",
    re.I,
)
_NO_ACCESS = re.compile(
    r"model_not_(found|available)|model_decommissioned|model_terms_required|invalid.model\b"
    r"|unknown.model|not a valid model|model not exist|model identifier is invalid"
    r"|(not|n't) have access|no access to|not (available|enabled) (for|in|on) (your|this)"
    r"|must be verified|enable billing|billing (account|is not)|FAILED_PRECONDITION"
    r"|on-demand throughput"
    r"|(organization|account|project) [^.]{0,40}(disabled|deactivated|suspended|restricted)",
    re.I,
)
_NOT_STORED = re.compile(r"previous.response|\b(item|file|conversation|cachedContent)s?\b", re.I)
"""What a 404 can be about, other than the model or the address."""
_LABELS = ("type", "code", "status")
_STDERR_TAIL_CHARS = 5000
_MASKED_KEY = re.compile(r"\S*\*{3}\S*")


def summary(body: str) -> str:
    """What an error's body says, in a line. Scrub it first, so that no half of a key is left."""
    fields = as_object(parse(body))
    error = fields.get("error") or fields
    said = as_text(as_object(error).get("message")) or as_text(error) or body
    return _MASKED_KEY.sub("…", " ".join(said.split())[:300])


def _about(body: str) -> str:
    """An error's message and labels. The rest of it may quote the conversation."""
    error = object_at(parse(body), "error") or as_object(parse(body))
    return " ".join([summary(body), *(as_text(error.get(key)) for key in _LABELS)])


def check_setup(to: Destination, call: ModelCall, status: int, body: str) -> None:
    """Raises `Refusal` for an answer that neither a retry nor the agent can mend."""
    said = f"HTTP {status}: {summary(body)}"
    about = _about(body)
    missing = status == 404 and call.route.billed and not _NOT_STORED.search(about)
    if status == 402 or (status < 500 and _NO_CREDIT.search(about)):
        message = f"The account at {to.host} has no credit left ({said})."
    elif status in (401, 403) or (status == 400 and _BAD_KEY.search(about)):
        message = to.rejection(said)
    elif missing or (status == 400 and _NO_ACCESS.search(about)):
        message = (
            f"{to.host} does not serve {call.model or 'the model'} to this account ({said}). "
            "Check the model's name and the account's access to it."
        )
    elif status < 400:
        message = f"{to.host} redirects ({said}). Give {spell('model-upstream')} the final address."
        status = 502
    else:
        return
    raise Refusal(status, message, "setup")


def went_past_the_proxy(stderr: str) -> bool:
    """Whether an agent that made no call to the proxy failed at a provider itself."""
    tail = stderr[-_STDERR_TAIL_CHARS:]
    return any(map(is_provider_host, re.findall(r"[\w.-]+", tail))) or bool(_BAD_KEY.search(tail))


def error_in(data: JsonObject) -> JsonObject | None:
    """The failure that an event or a reply of status 200 reports, if it reports one."""
    error = data.get("error") or as_object(data.get("response")).get("error")
    if error:
        return as_object(error) or {"message": str(error)}
    return data if data.get("type") in ("error", "response.failed") else None


def providers_failure(error: JsonObject) -> Refusal | None:
    """For an error inside a reply. None when it says that the request was at fault."""
    whole = compact({"error": error})
    about_account = _NO_CREDIT.search(_about(whole)) or _NO_ACCESS.search(_about(whole))
    if not about_account and any(error.get(k) in _AGENTS_OWN for k in _LABELS):
        return None
    message = f"The model failed: {summary(whole)}"
    return Refusal(502, message, "setup" if about_account else "provider")
