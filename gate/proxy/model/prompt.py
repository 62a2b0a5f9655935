"""Putting a question of our own to a model, under the run's total budget."""

import re
from collections.abc import Awaitable, Callable

from gate.core.errors import HarnessError, SetupError, UsageError
from gate.core.loose import as_object, compact, content_text
from gate.core.recorder import Recorder
from gate.proxy.model.budget.meter import Meter
from gate.proxy.model.call import ModelCall, Refusal
from gate.proxy.model.client import ModelClient
from gate.proxy.model.failures import summary
from gate.proxy.model.forward import Forward
from gate.proxy.model.providers.table import PROVIDERS, Provider
from gate.proxy.model.routes import find_route
from gate.settings import spell

_WAIT_S = 300.0
_HEADERS = {"anthropic-version": "2023-06-01"}


def prompter(client: ModelClient, model: str) -> Callable[[str], Awaitable[str]]:
    """A function from a question to the text of the answer, which raises `ChaoslineError`.

    `model` is `PROVIDER/NAME`, or a name that tells its provider. Raises `UsageError` for any
    other, and `SetupError` when the provider's key is not set.
    """
    provider, name = _provider_of(model)

    def call_with(text: str) -> ModelCall:
        path, body = provider.apis[0].prompt(name, text)
        route = find_route("POST", provider.proxy_path + path, {})
        if route is None:
            raise UsageError(f"{spell('judge')}: {name!r} can be no model of {provider.name}.")
        return ModelCall(route, "", _HEADERS, compact(body).encode(), body)

    async def ask(text: str) -> str:
        call = call_with(text)
        meter = Meter(client.spending, Recorder(), budget_usd=None, wait_s=_WAIT_S)
        try:
            reply = await Forward(client, meter, call).fetch()
        except Refusal as refusal:
            kind = SetupError if refusal.source == "setup" else HarnessError
            raise kind(f"The judge {model} gave no answer. {refusal}") from refusal
        if not reply.good:
            raise SetupError(
                f"The judge {model} refused: {summary(reply.wire.decode(errors='replace'))}"
            )
        return content_text(call.api.content(as_object(reply.body)))

    try:
        client.destinations.of(call_with(""))
    except Refusal as refusal:
        fix = f"Set {provider.credentials[0].variable}, or leave out {spell('judge')}."
        raise SetupError(f"The judge {model} needs a key. {fix}") from refusal
    return ask


def _provider_of(model: str) -> tuple[Provider, str]:
    prefix, _, name = model.partition("/")
    for provider in PROVIDERS:
        if name and prefix == provider.name:
            return provider, name
    for provider in PROVIDERS:
        if provider.models and re.match(provider.models, model):
            return provider, model
    raise UsageError(
        f"{spell('judge', model)} names no known provider. Write PROVIDER/NAME, with one of "
        f"{', '.join(provider.name for provider in PROVIDERS)}."
    )
