"""The fault catalog as people browse it, with the built-in scenarios that use each fault."""

from typing import Any, Literal, get_args, get_origin

from pydantic.fields import FieldInfo

from gate.core.errors import UsageError
from gate.core.record import JsonObject
from gate.faults.base import Fault, ModelFault
from gate.faults.catalog import FAULTS
from gate.scenario.problems import quoted, spelled, suggest
from gate.scenario.summary import Summary, built_in_summaries


def describe_faults() -> list[JsonObject]:
    built_ins = built_in_summaries()
    return [_describe(fault, built_ins) for fault in FAULTS.values()]


def find_built_in(name: str) -> str:
    """The id of the built-in that `name` is the id of, or of one that uses the fault `name`."""
    built_ins = built_in_summaries()
    ids = [one.id for one in built_ins]
    if found := spelled(name, ids):
        return found
    if kind := spelled(name, FAULTS):
        users = [one for one in built_ins if kind in one.faults]
        if not users:
            raise UsageError(f"No built-in scenario names {kind}. `chaosline new` writes one.")
        return min(users, key=lambda one: (one.world != "payments", "smoke" not in one.tags)).id
    advice = suggest(name, [*ids, *FAULTS])
    raise UsageError(f"There is no built-in scenario or fault {quoted(name)}. {advice}")


def _describe(fault: type[Fault], built_ins: list[Summary]) -> JsonObject:
    return {
        "kind": fault.kind,
        "sees": fault.sees,
        "lands": fault.lands,
        "hits": "model" if issubclass(fault, ModelFault) else getattr(fault, "aims_at", "writes"),
        "params": [_param(name, field) for name, field in fault.model_fields.items()],
        "scenarios": [one.id for one in built_ins if fault.kind in one.faults],
    }


def _param(name: str, field: FieldInfo) -> dict[str, Any]:
    is_choice = get_origin(field.annotation) is Literal
    return {
        "name": field.alias or name,
        "default": None if field.default == () else field.default,
        "choices": list(get_args(field.annotation)) if is_choice else [],
        "description": field.description or "",
    }
