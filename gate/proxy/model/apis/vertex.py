"""Vertex AI: Google's and Anthropic's APIs, at paths that name a project and a model."""

from gate.core.record import JsonObject
from gate.proxy.model.apis.base import ID
from gate.proxy.model.apis.gemini import GENERATE, MODEL, VERSION, Gemini
from gate.proxy.model.apis.messages import Messages

PLACE = f"/projects/{ID}/locations/(?P<region>[a-z][a-z0-9-]*)"
_GOOGLE = f"POST {VERSION}({PLACE})?/(publishers/google/models|endpoints)/{MODEL}"
_ANTHROPIC = f"POST {VERSION}{PLACE}/publishers/anthropic/models/"


class VertexGemini(Gemini):
    generating = _GOOGLE + GENERATE
    billed = f"{_GOOGLE}:(predict|embedContent)"
    free = f"{_GOOGLE}:(countTokens|computeTokens)"

    def prompt(self, model: str, text: str) -> tuple[str, JsonObject]:
        path, body = super().prompt(model, text)
        return path.replace("/v1beta/", "/v1/publishers/google/"), body


class VertexMessages(Messages):
    generating = f"{_ANTHROPIC}(?!count-tokens){MODEL}:(rawPredict|streamRawPredict)"
    free = f"{_ANTHROPIC}count-tokens:rawPredict"
    required = ("anthropic_version", *Messages.required)
