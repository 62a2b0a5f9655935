"""The model providers. One that speaks OpenAI's API takes one row."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from yarl import URL

from gate.proxy.model.apis.azure import AzureChat, AzureResponses
from gate.proxy.model.apis.base import Api
from gate.proxy.model.apis.bedrock import BedrockInvoke, Converse
from gate.proxy.model.apis.chat import Chat
from gate.proxy.model.apis.gemini import Gemini
from gate.proxy.model.apis.messages import Messages
from gate.proxy.model.apis.ollama import OllamaChat
from gate.proxy.model.apis.responses import Responses
from gate.proxy.model.apis.vertex import VertexGemini, VertexMessages
from gate.proxy.model.providers.credentials import (
    BEARER,
    AwsKeys,
    BedrockToken,
    Credential,
    GoogleAccount,
    Key,
)
from gate.proxy.model.providers.metadata import DUMMY_PROJECT

CHAT, MESSAGES, RESPONSES = Chat(), Messages(), Responses()


@dataclass(frozen=True, eq=False)
class Provider:
    name: str
    """Also its name in `genai-prices`."""
    url: str
    """A path in it takes the place of `/v1`. It may hold `{region}` or `{host}`."""
    credentials: tuple[Credential, ...]
    base_urls: Mapping[str, str] = field(default_factory=dict)
    """The variables that lead its SDKs to the proxy, each with the path that it must end in."""
    apis: tuple[Api, ...] = (CHAT, RESPONSES)
    proxy_path: str = ""
    """Where the proxy serves it. With none, it must be the first row that has its APIs."""
    hosts: str = ""
    """A pattern, where it has more hosts than that of `url`."""
    addresses: Mapping[str, str] = field(default_factory=dict)
    """Like `base_urls`, but users set these to their own server, and so choose this provider."""
    settings: Mapping[tuple[str, ...], str | None] = field(default_factory=dict)
    """What else its SDKs need, by its variables, with what will do when no call reaches it."""
    refuses: tuple[str, ...] = ()
    """Another provider's variables, with which one of its SDKs will not start."""
    region_variables: tuple[str, ...] = ()
    """They give the region of a call that names none."""
    regional_urls: Mapping[str, str] = field(default_factory=dict)
    """For the regions that `url` does not fit."""
    models: str = ""
    """A pattern for the start of its models' names."""
    free: bool = False
    """It runs on the user's own machine, with no key and at no cost."""

    @property
    def others(self) -> list[str]:
        """Its variables that users set, other than credentials."""
        return [*self.addresses, *(name for names in self.settings for name in names)]

    def has_host(self, host: str) -> bool:
        if self.hosts:
            return re.fullmatch(self.hosts, host) is not None
        return not self.free and host == URL(self.url).host


def _compatible(name: str, url: str, models: str = "") -> Provider:
    """Its variables are `NAME_API_KEY`, `NAME_BASE_URL` and `NAME_API_BASE`."""
    prefix = name.upper()
    base_urls = {f"{prefix}_BASE_URL": "", f"{prefix}_API_BASE": ""}
    return Provider(
        name, url, (Key(f"{prefix}_API_KEY"),), base_urls, proxy_path=f"/{name}", models=models
    )


_AWS_REGION = ("AWS_REGION", "AWS_DEFAULT_REGION", "AWS_REGION_NAME")
_GOOGLE_KEYS = ("GOOGLE_API_KEY", "GEMINI_API_KEY", "GOOGLE_GENERATIVE_AI_API_KEY")
_GOOGLE_PATH = "/models.googleapis.com"
"""`google-genai` may take either base URL for Vertex, and drops the project unless it ends so."""

OPENAI = Provider(
    "openai",
    "https://api.openai.com",
    (Key("OPENAI_API_KEY", dummy="sk-chaosline-dummy"),),
    {"OPENAI_BASE_URL": "/v1", "OPENAI_API_BASE": "/v1"},
    models=r"gpt|chatgpt|o\d|ft:",
)
ANTHROPIC = Provider(
    "anthropic",
    "https://api.anthropic.com",
    (
        Key("ANTHROPIC_API_KEY", "x-api-key", BEARER, dummy="sk-ant-chaosline-dummy"),
        Key("ANTHROPIC_AUTH_TOKEN"),
    ),
    dict.fromkeys(("ANTHROPIC_BASE_URL", "ANTHROPIC_API_URL", "ANTHROPIC_API_BASE"), ""),
    (MESSAGES, CHAT),
    models="claude",
)
PROVIDERS = (
    OPENAI,
    ANTHROPIC,
    Provider(
        "gemini",
        "https://generativelanguage.googleapis.com",
        tuple(Key(name, "x-goog-api-key") for name in _GOOGLE_KEYS),
        {"GOOGLE_GEMINI_BASE_URL": "", "GEMINI_API_BASE": "/v1beta"},
        (Gemini(),),
        _GOOGLE_PATH,
        models="gemini",
    ),
    Provider(
        "gemini-openai",
        "https://generativelanguage.googleapis.com/v1beta/openai",
        tuple(map(Key, _GOOGLE_KEYS)),
        proxy_path="/gemini-openai",
    ),
    Provider(
        "vertex",
        "https://{region}-aiplatform.googleapis.com",
        (*(Key(name, "x-goog-api-key") for name in _GOOGLE_KEYS[:2]), GoogleAccount()),
        {"GOOGLE_VERTEX_BASE_URL": "", "ANTHROPIC_VERTEX_BASE_URL": "/v1"},
        (VertexGemini(), VertexMessages()),
        _GOOGLE_PATH,
        hosts=r"([a-z0-9-]+-)?aiplatform(\.(us|eu)\.rep)?\.googleapis\.com",
        settings={
            ("GOOGLE_GENAI_USE_VERTEXAI",): None,
            ("GOOGLE_CLOUD_PROJECT",): DUMMY_PROJECT,
            ("GOOGLE_CLOUD_LOCATION",): None,
            ("ANTHROPIC_VERTEX_PROJECT_ID",): DUMMY_PROJECT,
            ("CLOUD_ML_REGION",): "global",
        },
        regional_urls={
            **dict.fromkeys(("", "global"), "https://aiplatform.googleapis.com"),
            **dict.fromkeys(("us", "eu"), "https://aiplatform.{region}.rep.googleapis.com"),
        },
    ),
    Provider(
        "azure",
        "https://{host}",
        (
            Key("AZURE_OPENAI_API_KEY", "api-key"),
            Key("AZURE_API_KEY", "api-key"),
            Key("AZURE_OPENAI_AD_TOKEN"),
        ),
        apis=(AzureChat(), AzureResponses()),
        proxy_path="/azure",
        hosts=r"[a-z0-9-]+\.(openai|cognitiveservices|services\.ai)\.azure\.com",
        addresses={"AZURE_OPENAI_ENDPOINT": "", "AZURE_API_BASE": ""},
        settings={
            ("OPENAI_API_VERSION", "AZURE_OPENAI_API_VERSION", "AZURE_API_VERSION"): "2024-10-21",
            ("AZURE_RESOURCE_NAME",): "chaosline",
        },
        refuses=("OPENAI_BASE_URL",),
    ),
    Provider(
        "bedrock",
        "https://bedrock-runtime.{region}.amazonaws.com",
        (BedrockToken("AWS_BEARER_TOKEN_BEDROCK"), AwsKeys()),
        {
            "AWS_ENDPOINT_URL_BEDROCK_RUNTIME": "",
            "AWS_BEDROCK_RUNTIME_ENDPOINT": "",
            "ANTHROPIC_BEDROCK_BASE_URL": "",
        },
        (Converse(), BedrockInvoke()),
        "/bedrock",
        hosts=r"bedrock-runtime\.(?P<region>[a-z]{2}(-[a-z]+)+-\d)\.amazonaws\.com",
        settings={_AWS_REGION: "us-east-1"},
        region_variables=_AWS_REGION,
    ),
    _compatible("openrouter", "https://openrouter.ai/api/v1"),
    _compatible("groq", "https://api.groq.com/openai/v1"),
    _compatible("mistral", "https://api.mistral.ai/v1", "mistral|ministral|magistral|codestral"),
    _compatible("deepseek", "https://api.deepseek.com/v1", "deepseek"),
    _compatible("xai", "https://api.x.ai/v1", "grok"),
    Provider(
        "ollama",
        "http://127.0.0.1:11434",
        (Key("OLLAMA_API_KEY"),),
        apis=(CHAT, RESPONSES, MESSAGES, OllamaChat()),
        proxy_path="/ollama",
        addresses={"OLLAMA_HOST": "", "OLLAMA_BASE_URL": "/v1", "OLLAMA_API_BASE": ""},
        free=True,
    ),
)


def is_provider_host(host: str) -> bool:
    return any(provider.has_host(host.lower()) for provider in PROVIDERS)
