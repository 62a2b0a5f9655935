"""The general twin, with the routes, statuses and reply shapes of a team's own OpenAPI spec."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, Self

import yaml
from yarl import URL

from gate.core.errors import UsageError
from gate.core.http import HttpRequest, match
from gate.core.loose import as_object, as_objects, object_at, parse
from gate.core.record import JsonObject
from gate.worlds.ids import Ids
from gate.worlds.services.spec import Stub
from gate.worlds.twins.base import MissingRoute, Response, Setup, now
from gate.worlds.twins.rest import RestTwin

_DEEPEST = 6
"""Where a made-up value stops, since a schema may hold itself."""
_BLANKS = {"string": "", "integer": 0, "number": 0, "boolean": True}


@dataclass(frozen=True)
class Operation:
    pattern: str
    status: int
    schema: Any


class Spec:
    """OpenAPI 3 or Swagger 2. A `$ref` into another file reads as "any value"."""

    def __init__(self, document: JsonObject) -> None:
        self._document = document
        urls = (str(server.get("url", "")) for server in as_objects(document.get("servers")))
        bases = {URL(url).path for url in urls} or {str(document.get("basePath", ""))}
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

    def has_numbered_ids(self, kind: str) -> bool:
        made = (one for one in self._operations if match(one.pattern, f"POST {kind}") is not None)
        properties = object_at(self._resolved(next((one.schema for one in made), {})), "properties")
        return _type(self._resolved(properties.get("id"))) in ("integer", "number")

    def shaped(self, schema: Any, value: Any, depth: int = 0) -> Any:
        """`value` in the schema's shape, with the spec's examples for what it lacks."""
        schema = self._resolved(schema)
        kind = _type(schema)
        if kind == "array":
            return [self.shaped(schema.get("items"), one, depth + 1) for one in _listed(value)]
        if kind == "object":
            return self._object(object_at(schema, "properties"), value, depth)
        if value is None:
            return _example(schema)
        if kind in ("integer", "number") and isinstance(value, str) and value.isdecimal():
            return int(value)
        return value

    def _object(self, properties: JsonObject, value: Any, depth: int) -> Any:
        if not properties or depth > _DEEPEST:
            return value or {}
        given = dict(as_object(value))
        kinds = {name: _type(self._resolved(one)) for name, one in properties.items()}
        # An envelope, such as `{"orders": [...]}` or `{"data": {...}}`, holds what was given.
        if isinstance(value, list) or (depth == 0 and not given.keys() & properties.keys()):
            wanted = "array" if isinstance(value, list) else "object"
            given = dict.fromkeys([name for name in kinds if kinds[name] == wanted][:1], value)
        if isinstance(value, list):
            given |= {name: False for name in kinds if kinds[name] == "boolean" and "more" in name}
            given |= {
                name: len(value) for name in kinds if name in ("total", "count", "total_count")
            }
            properties = {name: one for name, one in properties.items() if name in given}
        return {
            name: self.shaped(one, given.get(name), depth + 1) for name, one in properties.items()
        }

    def _operation(self, pattern: str, operation: JsonObject) -> Operation:
        responses = {str(status): one for status, one in object_at(operation, "responses").items()}
        status = min((one for one in responses if one.isdecimal() and one[0] == "2"), default="200")
        response = self._resolved(responses.get(status))
        content = next(iter(object_at(response, "content").values()), response)
        return Operation(pattern, int(status), as_object(content).get("schema"))

    def _resolved(self, schema: Any, depth: int = 0) -> JsonObject:
        """With its `$ref` followed, its `allOf` merged and the first of its alternatives taken."""
        schema = as_object(schema) if depth < 20 else {}
        if isinstance(ref := schema.get("$ref"), str):
            target = self._document if ref.startswith("#/") else {}
            for step in ref.split("/")[1:]:
                target = object_at(target, step.replace("~1", "/").replace("~0", "~"))
            return self._resolved(target, depth + 1)
        choices = as_objects(schema.get("oneOf") or schema.get("anyOf"))
        for part in [*as_objects(schema.get("allOf")), *choices[:1]]:
            part = self._resolved(part, depth + 1)
            properties = object_at(part, "properties") | object_at(schema, "properties")
            schema = part | schema | ({"properties": properties} if properties else {})
        return as_object(schema)


class OpenApiTwin(RestTwin):
    def __init__(self, setup: Setup, ids: Ids, stubs: Sequence[Stub], spec: Spec) -> None:
        self._spec = spec
        super().__init__(setup, ids, stubs)

    def answer(self, request: HttpRequest, args: JsonObject) -> Response:
        operation = self._spec.find(request)
        body = super().answer(request, args)
        if body.get("object") == "list":
            body = body["data"]
        shaped = None if operation.status == 204 else self._spec.shaped(operation.schema, body)
        return Response(shaped, operation.status)

    def new_record(self, kind: str, key: str | int, fields: JsonObject) -> JsonObject:
        return {**fields, "id": key}

    def new_id(self, kind: str) -> str | int:
        numbered = self._spec.has_numbered_ids(kind)
        return 1000 + self.ids.count("record") if numbered else super().new_id(kind)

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


def _type(schema: JsonObject) -> str:
    kinds = [one for one in _listed(schema.get("type")) if one != "null"]
    return str(kinds[0]) if kinds else "object" if "properties" in schema else ""


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _example(schema: JsonObject) -> Any:
    given = [schema[key] for key in ("const", "example", "default") if key in schema]
    given += [*_listed(schema.get("examples")), *_listed(schema.get("enum"))]
    if schema.get("format") in ("date", "date-time"):
        given.append(now()[:10] if schema["format"] == "date" else now())
    return given[0] if given else _BLANKS.get(_type(schema))
