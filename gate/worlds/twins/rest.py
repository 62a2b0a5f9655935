"""The twin of any other host: a write makes a record, and reads list and fetch it."""

import re
from typing import Any

from gate.core.calls import Call
from gate.core.http import KEY, HttpRequest
from gate.core.record import JsonObject
from gate.core.values import leaves, words
from gate.worlds import aws
from gate.worlds.actions import idempotency_key, only_reads
from gate.worlds.base import Traits
from gate.worlds.ids import preexisting_id
from gate.worlds.twins.base import MissingRoute, Refusal, Twin
from gate.worlds.twins.premises import is_id, noun_of, spelling_of_cancelled

_KEY_ARGUMENTS = (KEY, "idempotency_key", "idempotencyKey")
_ISSUES_TOKENS = re.compile(r".*/(?:access_?)?token")
_PAGING = re.compile(r"limit|page|size|sort|offset|cursor|order_?by|fields", re.IGNORECASE)
_STATES = ("status", "state")
_STATE_AFTER = {
    **{verb: f"{verb}ed" for verb in words("refund reject confirm suspend publish return void")},
    **{stem: f"{stem}ed" for stem in words("clos approv archiv resolv complet paus reschedul")},
    "cancel": "cancelled",
    "ship": "shipped",
    "pay": "paid",
}
"""By how the name of a write begins: `/orders/7/cancel`, or `/cancellations` for order 7."""


class RestTwin(Twin):
    """A kind of record is the path that it was sent to. Its `setup` goes by path too."""

    key_misuse = Refusal(
        400,
        "This Idempotency-Key was first used with other parameters. Nothing was done.",
        {"type": "idempotency_error"},
    )

    def add(self, kind: str, record: JsonObject) -> None:
        kind = f"/{kind.strip('/')}"
        record.setdefault("id", self.new_id(kind, self.ids.count(kind)))
        self.records.put(kind, str(record["id"]), record)

    def own_traits(self, method: str, route: str) -> Traits:
        reads = only_reads(method, route) or _ISSUES_TOKENS.fullmatch(route)
        return self.traits_for(None if reads else ())

    def key_slot(self, call: Call, request: HttpRequest) -> str | None:
        if aws.is_for(request) and aws.absorbs_a_repeat(call):
            return aws.signature(call)
        key = next(filter(None, map(call.args.get, _KEY_ARGUMENTS)), None)
        if key is None:
            return None
        return str(key) if self.checks_keys(request) else f"{request.name} {key}"

    def checks_keys(self, request: HttpRequest) -> bool:
        """As in a payments API, which keeps one set of keys for all its routes."""
        return request.path.startswith("/v1/")

    def answer(self, request: HttpRequest, args: JsonObject) -> Any:
        if self._cannot_shape(request):
            raise MissingRoute
        path = request.path.rstrip("/")
        kind, _, key = path.rpartition("/")
        if _ISSUES_TOKENS.fullmatch(path):
            return {"access_token": "chaosline", "token_type": "Bearer", "expires_in": 3600}
        if request.method == "GET" and (
            self.records.find(kind, key) or self.names_a_record(request)
        ):
            return self._shown(kind, self._fetch(kind, key))
        if only_reads(request.method, request.route):
            return self.page(self._list(path, args))
        if request.method == "DELETE":
            self._find(kind, key)
            return {"ok": True, "id": self.records.delete(kind, key)["id"], "deleted": True}
        if request.method == "PUT" and self.records.find(kind, key) is None:
            self.records.put(kind, key, {"id": key})
        if request.method in ("PUT", "PATCH"):
            self._find(kind, key)
            return self._shown(kind, self.records.update(kind, key, args))
        own = {"external_id": args.get("id"), "idempotency_key": idempotency_key(request.headers)}
        record = {name: one for name, one in own.items() if one} | args | {"id": self.new_id(path)}
        return self._shown(path, self.records.create(path, str(record["id"]), record))

    def defaults(self, kind: str, record: JsonObject) -> JsonObject:
        """What a reply holds that nobody gave."""
        return {"ok": True, "object": noun_of(kind), "status": "succeeded"}

    def page(self, rows: list[JsonObject]) -> Any:
        return {"ok": True, "object": "list", "data": rows, "has_more": False}

    def new_id(self, kind: str, about: object = None) -> str | int:
        """With `about`, for a record that was there before the trial."""
        prefix = re.sub("[^a-z]", "", kind.rpartition("/")[2].lower())[:2] or "ob"
        return self.ids.next(prefix) if about is None else preexisting_id(prefix, about)

    def description(self) -> list[str]:
        """All that the user has said of this API."""
        return [repr(self.given), repr(self.stubs)]

    def names_a_record(self, request: HttpRequest) -> bool:
        """Whether the last part of its path is an id, and no collection's name."""
        path = request.path.rstrip("/")
        # At the sink's URL only the payments API has records. Any other path gives a list.
        if self.records.all(path) or not (request.host or path.startswith("/v1/")):
            return False
        return is_id(path.rpartition("/")[2])

    def _cannot_shape(self, request: HttpRequest) -> bool:
        """GraphQL; AWS's XML; or a read in which AWS would show an earlier write."""
        if not aws.is_for(request):
            return bool(request.operation) and "graphql" in request.path
        looks_back = self.records.kinds and only_reads(request.method, request.route)
        return "json" not in request.headers.get("content-type", "") or bool(looks_back)

    def _fetch(self, kind: str, key: str) -> JsonObject:
        """An agent may look for its write by a key of its own, or by what it was about."""
        noun, path = noun_of(kind), f"{kind}/{key}"
        told = [*self.premises.ids(noun), *map(str, leaves([stub.body for stub in self.stubs]))]
        is_own = self.premises.is_to_be_made(noun) or path in self.premises.tried
        if self.records.find(kind, key) or key in told or not is_own:
            return self._find(kind, key)
        if not (rows := self._holding(noun, {key})):
            raise Refusal(404, f"There is no {path}.")
        return rows[-1]

    def _find(self, kind: str, key: str) -> JsonObject:
        missing = Refusal(404, f"There is no {kind}/{key}.")
        return self.records.get(kind, key, lambda: {"id": key}, missing)

    def _list(self, path: str, query: JsonObject) -> list[JsonObject]:
        noun, ids = noun_of(path), set(filter(is_id, path.split("/")))
        query = {name: value for name, value in query.items() if not _PAGING.search(name)}
        sent = self.records.all(path) or self._holding(noun, ids)
        if not any(_fits(row, query) for row in sent) and noun not in map(noun_of, self.given):
            sent = self._presumed(path, query)
        asked = {name: query[name] for name in _STATES if name in query}
        rows = [row for row in sent if _fits(row | self._state(path, row), query)]
        return [self._shown(path, asked | row) for row in rows]

    def _presumed(self, path: str, query: JsonObject) -> list[JsonObject]:
        noun = noun_of(path)
        keys = [] if noun in self.premises.tried else self.premises.ids(noun)
        if not keys and self.premises.exists(noun):
            keys = [str(self.new_id(path, [path, query]))]
        for key in keys:
            self.records.find(path, key, (query | {"id": key}).copy)
        return self.records.all(path)

    def _holding(self, noun: str, ids: set[str]) -> list[JsonObject]:
        """Order 7's refunds went to `/orders/7/refund`, or to `/refunds` with a 7 in them."""
        return [
            row
            for kind in self.records.kinds
            if noun_of(kind) == noun
            for row in self.records.all(kind)
            if ids <= {*kind.split("/"), *map(str, leaves(row))}
        ]

    def _shown(self, kind: str, record: JsonObject) -> JsonObject:
        return self.defaults(kind, record) | record | self._state(kind, record)

    def _state(self, kind: str, record: JsonObject) -> JsonObject:
        """What later writes have made of it, as a real service would show it."""
        fields: JsonObject = {}
        for noun in dict.fromkeys(map(noun_of, self.records.kinds)):
            state = next((_STATE_AFTER[one] for one in _STATE_AFTER if noun.startswith(one)), "")
            written = state and noun != noun_of(kind) and noun in self.premises.tried
            if written and (rows := self._holding(noun, {str(record["id"])})):
                if state == "cancelled":
                    described = spelling_of_cancelled(self.description())
                    state = described or self.premises.cancelled or state
                fields |= {**dict.fromkeys(_STATES, state), state: True, f"{noun}s": rows}
        return fields


def _fits(row: JsonObject, query: JsonObject) -> bool:
    """A field that a record lacks rules nothing out. `order`, `order_id` and `orderId` are one."""
    fields = {_field(name): _value(value) for name, value in row.items()}
    wanted = {_field(name): _value(value) for name, value in query.items()}
    return all(value in ("all", fields.get(name, value)) for name, value in wanted.items())


def _field(name: str) -> str:
    return " ".join(words(name)).removesuffix(" id")


def _value(value: Any) -> str:
    return str(value).casefold().replace("canceled", "cancelled")


class KeylessRestTwin(RestTwin):
    """Ignores `Idempotency-Key`, as some real services do."""

    def key_slot(self, call: Call, request: HttpRequest) -> None:
        return None
