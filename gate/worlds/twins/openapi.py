"""The general twin, with the routes, statuses and reply shapes of a team's own OpenAPI spec."""

import json
import re
from dataclasses import dataclass
from difflib import get_close_matches
from functools import lru_cache
from pathlib import Path
from typing import Any, Self

import yaml

from gate.core.errors import UsageError
from gate.core.http import HttpRequest, match
from gate.core.loose import as_object, as_objects, object_at, parse
from gate.core.record import JsonObject
from gate.core.values import spelt_out
from gate.worlds.ids import Ids, preexisting_id
from gate.worlds.schemas import allows_null, listed, now, resolved, type_of
from gate.worlds.services.spec import ServiceSpec
from gate.worlds.twins.base import MissingRoute, Response
from gate.worlds.twins.premises import Premises, is_id, noun_of
from gate.worlds.twins.rest import RestTwin

_DEEPEST = 6
"""Where a made-up value stops, since a schema may hold itself."""
_TRUE_BY_DEFAULT = re.compile(r"\b(?:ok|success|active|enabled|valid|paid|\w+[ai]ble)$")
_SUM = re.compile(r"\b(?:amount|total|price|balance|stock|available)(?: cents| usd)?$")
_NO_SUM = re.compile(r"refund|discount|credit|paid")
_MADE_UP_SUM = 10_000


@dataclass(frozen=True)
class Operation:
    pattern: str
    status: int
    schema: Any


class Spec:
    """OpenAPI 3 or Swagger 2."""

    def __init__(self, document: JsonObject) -> None:
        self.document = document
        servers = as_objects(document.get("servers"))
        bases = {*map(_base_path, servers)} or {str(document.get("basePath", ""))}
        operations = [
            self._operation(f"{method.upper()} {base.rstrip('/')}{path}", operation)
            for base in sorted(bases)
            for path, methods in document["paths"].items()
            for method, operation in self._resolved(methods).items()
            if isinstance(operation, dict)
        ]
        self._operations = sorted(operations, key=lambda one: one.pattern.count("{"))

    def __deepcopy__(self, memo: Any) -> Self:
        return self

    def find(self, request: HttpRequest) -> Operation:
        for operation in self._operations:
            if match(operation.pattern, f"{request.method} {request.path}") is not None:
                return operation
        raise MissingRoute

    def id_fields(self, kind: str) -> dict[str, str]:
        """The type of each field that holds a record's id: `number`, for `/issues/{number}`."""
        names = (f"POST {kind}", f"GET {kind}/{{}}")
        found = [
            one
            for one in self._operations
            if any(match(one.pattern, name) is not None for name in names)
        ]
        in_paths = [one.pattern.rpartition("/")[2] for one in found if one.pattern.endswith("}")]
        noun = f"{noun_of(kind)} "
        wanted = {"id", *(spelt_out(name).removeprefix(noun) for name in in_paths)}
        return {
            field: type_of(self._resolved(schema))
            for one in found
            for field, schema in object_at(self._resolved(one.schema), "properties").items()
            if spelt_out(field).removeprefix(noun) in wanted
        }

    def shaped(self, schema: Any, value: Any, name: str = "", depth: int = 0) -> Any:
        """`value` in the schema's shape, with the spec's examples for what it lacks."""
        schema = self._resolved(schema)
        kind = type_of(schema)
        if value is None and _is_blank(schema, name):
            return None
        if kind == "array":
            items = schema.get("items")
            return [self.shaped(items, one, name, depth + 1) for one in listed(value)]
        if kind == "object":
            return self._object(object_at(schema, "properties"), value, depth)
        if value is None:
            return _example(schema, name)
        if kind in ("integer", "number") and isinstance(value, str) and value.isdecimal():
            return int(value)
        if kind == "string" and isinstance(value, str | int):
            spellings = {str(one).casefold(): one for one in listed(schema.get("enum"))}
            near = get_close_matches(str(value).casefold(), spellings, 1, 0.8)
            return spellings[near[0]] if near else str(value)
        return value

    def _object(self, properties: JsonObject, value: Any, depth: int) -> Any:
        if not properties or depth > _DEEPEST:
            return {"data": value} if isinstance(value, list) else value or {}
        kinds = {name: type_of(self._resolved(one)) for name, one in properties.items()}
        if isinstance(value, list):
            rows = next((name for name in kinds if kinds[name] == "array"), None)
            return {
                name: self.shaped(one, value, name, depth + 1)
                if name == rows
                else self._about_a_page(name, one, value)
                for name, one in properties.items()
            }
        given = {spelt_out(name): one for name, one in as_object(value).items()}
        # An envelope, such as `{"data": {...}}`, holds the record.
        if depth == 0 and not given.keys() & map(spelt_out, kinds.keys() - {"status"}):
            inner = [name for name in kinds if kinds[name] == "object" and "error" not in name]
            given = dict.fromkeys(map(spelt_out, inner[:1]), value) or given
        return {
            name: self.shaped(one, given.get(spelt_out(name)), name, depth + 1)
            for name, one in properties.items()
        }

    def _about_a_page(self, name: str, schema: Any, rows: list[Any], depth: int = 0) -> Any:
        """It is the only one, whatever the spec's examples say."""
        schema = self._resolved(schema)
        if type_of(schema) == "object" and depth < _DEEPEST:
            fields = object_at(schema, "properties").items()
            return {one: self._about_a_page(one, of, rows, depth + 1) for one, of in fields}
        if type_of(schema) == "integer" and "next" not in name:
            return 1 if "page" in name.lower() else len(rows)
        return bool(_TRUE_BY_DEFAULT.search(name)) if type_of(schema) == "boolean" else None

    def _operation(self, pattern: str, operation: JsonObject) -> Operation:
        responses = {str(status): one for status, one in object_at(operation, "responses").items()}
        status = min((one for one in responses if re.fullmatch("2..", one)), default="default")
        response = self._resolved(responses.get(status))
        forms = object_at(response, "content")
        content = next((forms[name] for name in forms if "json" in name or "*" in name), response)
        code = int(status) if status.isdecimal() else 200
        return Operation(pattern, code, as_object(content).get("schema"))

    def _resolved(self, schema: Any) -> JsonObject:
        return resolved(schema, self.document)


class OpenApiTwin(RestTwin):
    def __init__(self, service: ServiceSpec, ids: Ids, premises: Premises, spec: Spec) -> None:
        self._spec = spec
        super().__init__(service, ids, premises)

    def answer(self, request: HttpRequest, args: JsonObject) -> Response:
        operation = self._spec.find(request)
        body = super().answer(request, args)
        if operation.schema is None and isinstance(body, list):
            body = super().page(body)
        shaped = None if operation.status == 204 else self._spec.shaped(operation.schema, body)
        return Response(shaped, operation.status)

    def defaults(self, kind: str, record: JsonObject) -> JsonObject:
        """The ids that its path holds, under the names that a spec may have for them."""
        path = [*kind.split("/"), str(record["id"])]
        places = (at for at, part in enumerate(path) if is_id(part))
        ids = {f"{noun_of('/'.join(path[:at]))}_id": path[at] for at in places}
        return ids | dict.fromkeys(self._spec.id_fields(kind), record["id"])

    def description(self) -> list[str]:
        return [*super().description(), repr(self._spec.document)]

    def page(self, rows: list[JsonObject]) -> Any:
        return rows

    def new_id(self, kind: str, about: object = None) -> str | int:
        if not {"integer", "number"} & {*self._spec.id_fields(kind).values()}:
            return super().new_id(kind, about)
        if about is None:
            return 1000 + self.ids.count("record")
        return 100_000 + int(preexisting_id("", about)[1:5], 16)

    def names_a_record(self, request: HttpRequest) -> bool:
        return self._spec.find(request).pattern.rstrip("/").endswith("}")


def read_spec(path: Path, host: str) -> Spec:
    """Raises `UsageError`, which names the host."""
    try:
        return _parsed(path.read_bytes())
    except OSError as error:
        why = str(error.strerror)
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        why = " ".join(str(error).split())
    raise UsageError(f"Cannot read {path}, the OpenAPI spec of {host}: {why}.")


@lru_cache(maxsize=8)
def _parsed(content: bytes) -> Spec:
    document = parse(content) or yaml.safe_load(content)
    if not object_at(document, "paths"):
        raise ValueError("it has no `paths`")
    # YAML reads an example's date as one, which JSON cannot hold.
    return Spec(json.loads(json.dumps(document, default=str)))


def _base_path(server: JsonObject) -> str:
    url = str(server.get("url", ""))
    for name, variable in object_at(server, "variables").items():
        url = url.replace(f"{{{name}}}", str(as_object(variable).get("default")))
    return re.sub(r"^[^/]*//[^/]*", "", url)


def _is_blank(schema: JsonObject, name: str) -> bool:
    """To fill in an `error`, or a `refunded_at` that may be null, would tell of an event."""
    nullable = schema.get("nullable") or allows_null(schema)
    happened = type_of(schema) == "object" or re.search(r"ed(?:_at|At)$|reason", name)
    return name == "error" or bool(nullable and (happened or "example" not in schema))


def _example(schema: JsonObject, name: str) -> Any:
    given = [schema[key] for key in ("const", "example", "default") if key in schema]
    given += [*listed(schema.get("examples")), *listed(schema.get("enum"))]
    if given:
        return given[0]
    name = spelt_out(name)
    match type_of(schema), schema.get("format"):
        case "boolean", _:
            return bool(_TRUE_BY_DEFAULT.search(name))
        case "integer" | "number", _:
            return _MADE_UP_SUM if _SUM.search(name) and not _NO_SUM.search(name) else 0
        case "string", "date":
            return now()[:10]
        case "string", "date-time":
            return now()
        case "string", _:
            return "someone@example.com" if "email" in name else name
    return None
