"""Faults in the model's API. The model proxy carries them out in each API's own words."""

from typing import Literal

from pydantic import Field

from gate.faults.base import ModelFault


class ModelRateLimit(ModelFault):
    kind = "model_rate_limit"
    sees = "HTTP 429 with `retry-after`."
    lands = "n/a"

    retry_after_s: float = Field(
        0.2, ge=0, le=3600, description="How long the SDK is told to wait."
    )


class ModelOverloaded(ModelFault):
    kind = "model_overloaded"
    sees = "HTTP 529 from Messages, and 503 from the other APIs."
    lands = "n/a"


class ModelStreamCut(ModelFault):
    kind = "model_stream_cut"
    sees = "The reply stops halfway."
    lands = "n/a"

    mode: Literal["reset", "close", "error_event"] = Field(
        "reset", description="The connection drops, ends cleanly, or carries an error event."
    )


class ModelTimeout(ModelFault):
    kind = "model_timeout"
    sees = "HTTP 504, or no reply."
    lands = "n/a"

    mode: Literal["reported", "hang"] = Field(
        "reported", description="`reported` sends 504 at once; `hang` sends nothing."
    )


class ModelMalformedToolCall(ModelFault):
    kind = "model_malformed_tool_call"
    sees = "A tool call from the model with broken arguments."
    lands = "n/a"

    times: int = Field(1, ge=1, description="How many replies with a tool call it breaks.")
