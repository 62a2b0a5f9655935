"""Azure OpenAI: OpenAI's two APIs at other paths, where a deployment may stand for the model."""

from gate.core.record import JsonObject
from gate.proxy.model.apis.base import ID
from gate.proxy.model.apis.chat import Chat
from gate.proxy.model.apis.responses import Responses

_ROOT = f"/openai(/v1|/deployments/(?P<model>{ID}))?"


class AzureChat(Chat):
    generating = f"POST {_ROOT}/chat/completions"
    billed = f"POST {_ROOT}/embeddings"
    free = f"GET {_ROOT}/models(/{ID})?"

    def prompt(self, model: str, text: str) -> tuple[str, JsonObject]:
        path, body = super().prompt(model, text)
        return f"/openai{path}", body


class AzureResponses(Responses):
    generating = f"POST {_ROOT}/responses"
    billed = Responses.billed.replace("/v1", "/openai(/v1)?")
    free = Responses.free.replace("/v1", "/openai(/v1)?")
