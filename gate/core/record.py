"""The base of everything that is stored as JSON."""

from typing import Any

from pydantic import BaseModel, ConfigDict
from pydantic.alias_generators import to_camel

JsonObject = dict[str, Any]


class Record(BaseModel):
    """Snake case in Python, camel case on disk. Unknown keys are skipped, so formats can grow."""

    model_config = ConfigDict(
        alias_generator=to_camel,
        validate_by_name=True,
        serialize_by_alias=True,
        frozen=True,
        defer_build=True,
    )

    def to_json(self) -> JsonObject:
        return self.model_dump(mode="json")
