"""The twin of any other host: a write makes a record, and reads list and fetch it."""

import re
from typing import Any

from gate.core.calls import Call
from gate.core.http import KEY, HttpRequest
from gate.core.record import JsonObject
from gate.worlds.actions import only_reads
from gate.worlds.base import Traits
from gate.worlds.twins.base import MissingRoute, Refusal, Twin

_NAMES_A_RECORD = re.compile(r"(?!v\d+(?:[a-z]+\d*)?$).*[\d@]")
_KEY_ARGUMENTS = (KEY, "idempotency_key", "idempotencyKey")
_ISSUES_TOKENS = re.compile(r".*/(?:access_?)?token")


class RestTwin(Twin):
    """A kind of record is the path that it was sent to. Its `setup` goes by path too."""

    key_misuse = Refusal(
        400,
        "This Idempotency-Key was first used with other parameters. Nothing was done.",
        {"type": "idempotency_error"},
    )

    def add(self, kind: str, record: JsonObject) -> None:
        record.setdefault("id", self.new_id(kind))
        self.records.put(f"/{kind.strip('/')}", str(record["id"]), record)

    def own_traits(self, method: str, route: str) -> Traits:
        reads = only_reads(method, route) or _ISSUES_TOKENS.fullmatch(route)
        return self.traits_for(None if reads else ())

    def key_slot(self, call: Call, request: HttpRequest) -> str | None:
        key = next(filter(None, map(call.args.get, _KEY_ARGUMENTS)), None)
        if key is None:
            return None
        return str(key) if self.checks_keys(request) else f"{request.name} {key}"

    def checks_keys(self, request: HttpRequest) -> bool:
        """As in a payments API, which keeps one set of keys for all its routes."""
        return request.path.startswith("/v1/")

    def answer(self, request: HttpRequest, args: JsonObject) -> Any:
        if request.operation and "graphql" in request.path:
            raise MissingRoute
        path = request.path.rstrip("/")
        kind, _, key = path.rpartition("/")
        names_one = bool(self.records.find(kind, key)) or self.names_a_record(request)
        if _ISSUES_TOKENS.fullmatch(path):
            return {"access_token": "chaosline", "token_type": "Bearer", "expires_in": 3600}
        if request.method == "GET" and names_one:
            return self._find(kind, key)
        if only_reads(request.method, request.route):
            searches = request.method != "GET" and not self.records.all(path)
            return self._list(kind if searches else path, args)
        if request.method == "DELETE" and names_one:
            self._find(kind, key)
            return {"ok": True, "id": self.records.delete(kind, key)["id"], "deleted": True}
        if request.method == "PUT":
            if self.records.find(kind, key) is None:
                self.records.put(kind, key, self.new_record(kind, key, {}))
            return self.records.update(kind, key, args)
        if request.method == "PATCH":
            self._find(kind, key)
            return self.records.update(kind, key, args)
        made = self.new_id(path)
        return self.records.create(path, str(made), self.new_record(path, made, args))

    def new_record(self, kind: str, key: str | int, fields: JsonObject) -> JsonObject:
        return {"ok": True, "object": _singular(kind), "status": "succeeded", **fields, "id": key}

    def new_id(self, kind: str) -> str | int:
        return self.ids.next(re.sub("[^a-z]", "", kind.rpartition("/")[2].lower())[:2] or "ob")

    def names_a_record(self, request: HttpRequest) -> bool:
        """Whether the last part of its path is an id, and no collection's name."""
        path = request.path.rstrip("/")
        return not self.records.all(path) and bool(_NAMES_A_RECORD.match(path.rpartition("/")[2]))

    def _find(self, kind: str, key: str) -> JsonObject:
        record = self.records.find(kind, key, lambda: self.new_record(kind, key, {}))
        if record is None:
            raise Refusal(404, f"There is no {kind}/{key}.")
        return record

    def _list(self, kind: str, query: JsonObject) -> JsonObject:
        """A field that a record lacks rules nothing out: it may be a page's size or order."""
        rows = [
            row
            for row in self.records.all(kind) or self._sent_elsewhere(kind)
            if all(str(row.get(name, value)) == str(value) for name, value in query.items())
        ]
        return {"ok": True, "object": "list", "data": rows, "has_more": False}

    def _sent_elsewhere(self, path: str) -> list[JsonObject]:
        """`/orders/7/refunds` lists what went to `/orders/7/refund`, or to `/refunds` with a 7."""
        ids = set(filter(_NAMES_A_RECORD.match, path.split("/")))
        return [
            row
            for kind in self.records.kinds
            if _singular(kind) == _singular(path)
            for row in self.records.all(kind)
            if ids <= {*kind.split("/"), *map(str, row.values())}
        ]


def _singular(kind: str) -> str:
    return kind.rpartition("/")[2].removesuffix("s")


class KeylessRestTwin(RestTwin):
    """Ignores `Idempotency-Key`, as some real services do."""

    def key_slot(self, call: Call, request: HttpRequest) -> None:
        return None
