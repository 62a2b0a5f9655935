"""The JSON Schema of a scenario file, for editors. `python -m gate.scenario.schema` prints it."""

import json
from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue

from gate.core.record import JsonObject
from gate.faults.catalog import FAULTS
from gate.scenario.format import ScenarioFile, spellings
from gate.scenario.names import ID_PATTERN
from gate.worlds.simulated.registry import SETUPS

SCHEMA_FILE = "scenario.schema.json"


class _EverySpelling(GenerateJsonSchema):
    """Lists a key under each of its names, as the loader takes it."""

    def model_schema(self, schema: Any) -> JsonSchemaValue:
        result = super().model_schema(schema)
        model: type[BaseModel] = schema["cls"]
        for name, field in model.model_fields.items():
            first, *others = spellings(name, field)
            result["properties"] |= dict.fromkeys(others, result["properties"][first])
            if others and field.is_required():
                result["required"].remove(first)
                any_name = [{"required": [key]} for key in (first, *others)]
                result.setdefault("allOf", []).append({"anyOf": any_name})
        return result

    def nullable_schema(self, schema: Any) -> JsonSchemaValue:
        """None stands for a key that was left out, so an editor need not offer null."""
        return self.generate_inner(schema["schema"])

    def default_schema(self, schema: Any) -> JsonSchemaValue:
        result = super().default_schema(schema)
        return {key: value for key, value in result.items() if (key, value) != ("default", None)}

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def scenario_schema() -> JsonObject:
    definitions: JsonObject = {}

    def of(model: type[BaseModel]) -> JsonObject:
        schema = model.model_json_schema(schema_generator=_EverySpelling)
        definitions.update(schema.pop("$defs", {}))
        return schema

    root = of(ScenarioFile)
    keys = root["properties"]
    keys["id"]["pattern"] = ID_PATTERN
    keys["setup"]["properties"] = {name: of(model) for name, model in SETUPS.items()}
    keys["setup"]["additionalProperties"] = False
    definitions["Fault"]["properties"]["kind"]["enum"] = list(FAULTS)
    definitions["Fault"]["allOf"] = [
        {
            "if": {"properties": {"kind": {"const": kind}}},
            "then": {"properties": {"params": of(fault)}},
        }
        for kind, fault in FAULTS.items()
    ]
    return {"$schema": _EverySpelling.schema_dialect, **root, "$defs": definitions}


def schema_text() -> str:
    return json.dumps(scenario_schema(), indent=2) + "\n"


if __name__ == "__main__":
    print(schema_text(), end="")
