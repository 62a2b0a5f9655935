"""What twins share. A twin is some records, and one method for each of its routes."""

import copy
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, TypeVar

from gate.core.calls import Call, Reply, Result
from gate.core.effects import Effect
from gate.core.http import KEY, HttpRequest, match
from gate.core.loose import as_object
from gate.core.record import JsonObject
from gate.worlds.actions import REAL_NAME, fields_of, only_reads
from gate.worlds.base import Delivery, Traits
from gate.worlds.ids import Ids
from gate.worlds.services.spec import ServiceSpec, Stub
from gate.worlds.twins.premises import Premises
from gate.worlds.twins.records import Records

_Method = TypeVar("_Method", bound=Callable[..., Any])


@dataclass
class Refusal(Exception):
    """The service turns a request down, and changes nothing."""

    status: int
    message: str
    details: JsonObject = field(default_factory=dict)


class MissingRoute(Exception):
    """The real service might answer this request, and the twin cannot."""


@dataclass(frozen=True)
class Response:
    body: Any
    status: int = 200
    headers: Mapping[str, str] = field(default_factory=dict)
    effect: JsonObject | None = None
    """Its effect's arguments, where they are plainer than the request's."""


@dataclass(frozen=True)
class Route:
    pattern: str
    method_name: str
    identity: tuple[str, ...] | None
    """The arguments that tell one write from another. A route with None is a read."""


def route(*patterns: str, identity: tuple[str, ...] | None = None) -> Callable[[_Method], _Method]:
    """Mark a method that takes the request's fields and path parts, and gives a body or `Response`.

    `identity` makes it a write. It is empty for one that is told apart by its prose.
    """

    def mark(method: _Method) -> _Method:
        vars(method)["routes"] = [Route(one, method.__name__, identity) for one in patterns]
        return method

    return mark


class Twin:
    """No method awaits anything, so concurrent calls take effect one at a time."""

    hosts: ClassVar[tuple[str, ...]] = ()
    kinds: ClassVar[Mapping[str, tuple[str, ...]]] = {}
    """The keys of a vendor's `setup`, each with the fields that its records must have."""
    key_misuse: ClassVar[Refusal | None] = None
    """What a key that is reused for another request gets. None for a service that takes no key."""
    routes: ClassVar[list[Route]]

    def __init_subclass__(cls) -> None:
        cls.routes = [one for method in vars(cls).values() for one in getattr(method, "routes", ())]

    def __init__(self, spec: ServiceSpec, ids: Ids, premises: Premises) -> None:
        self.stubs = spec.stubs
        self.ids = ids
        self.premises = premises
        self.given = as_object(spec.setup)
        """The starting records. A look-up makes up no others of their kinds."""
        self.records = Records(ids)
        self._by_key: dict[str, tuple[Call, Result]] = {}
        for kind, records in self.given.items():
            for record in records:
                self.add(kind, copy.deepcopy(record))
        self._at_start = copy.deepcopy(self)

    def add(self, kind: str, record: JsonObject) -> None:
        """Take one record of the starting state, and fill in what it leaves out."""
        raise NotImplementedError

    def implied_args(self, call: Call) -> JsonObject:
        """Arguments to add to a call, so that two ways of asking for one thing compare equal."""
        return {}

    def error_body(self, refusal: Refusal) -> Any:
        """An error in the vendor's own shape, which its SDK can read."""
        return {"error": {"message": refusal.message, **refusal.details}}

    def traits(self, method: str, route: str) -> Traits | None:
        """None for a route that it lacks."""
        stub, own = self._stub(method, route), self.own_traits(method, route)
        if stub is None or (own and stub.read_only in (None, own.read_only)):
            return own
        reads = only_reads(method, route) if stub.read_only is None else stub.read_only
        return self.traits_for(None if reads else ())

    def own_traits(self, method: str, route: str) -> Traits | None:
        found = self.find_route(method, route)
        return self.traits_for(found[0].identity) if found else None

    def traits_for(self, identity: tuple[str, ...] | None) -> Traits:
        keyed = identity is not None and self.key_misuse is not None
        return Traits(identity is None, KEY if keyed else None, identity)

    def answer(self, request: HttpRequest, args: JsonObject) -> Any:
        """A body or a `Response`. What it leaves in `args` describes the effect."""
        found = self.find_route(request.method, request.path)
        if found is None:
            raise MissingRoute
        args.update(found[1])
        return getattr(self, found[0].method_name)(args)

    async def deliver(self, call: Call, request: HttpRequest) -> Delivery:
        return self._perform(call, request)

    def fake_success(self, call: Call, request: HttpRequest) -> Reply:
        return copy.deepcopy(self)._perform(call, request).reply

    def recall(self, call: Call, request: HttpRequest) -> Result | None:
        reply = self._at_start._perform(call, request).reply
        return reply if isinstance(reply, Result) else None

    def _perform(self, call: Call, request: HttpRequest) -> Delivery:
        """Raises `MissingRoute`. A refused call leaves its key unused."""
        traits = self.traits(request.method, request.route) or Traits(read_only=True)
        slot = self.key_slot(call, request) if traits.key_argument else None
        args = copy.deepcopy(fields_of(call))
        self.records.changes.clear()
        try:
            if slot in self._by_key:
                return self._replay(call, request, *self._by_key[slot])
            response = self._respond(request, args, traits)
        except Refusal as refusal:
            return Delivery(Result.http(refusal.status, self.error_body(refusal), failed=True))
        reply = Result.http(response.status, response.body, response.headers)
        if slot is not None and not reply.is_error:
            self._by_key[slot] = call, reply
        carried = {
            one: call.args[one] for one in (REAL_NAME, traits.key_argument) if one in call.args
        }
        effects = tuple(
            Effect(**vars(change), tool=call.tool, args=(response.effect or args) | carried)
            for change in self.records.changes
        )
        return Delivery(reply, effects, not (traits.read_only or effects or reply.is_error))

    def key_slot(self, call: Call, request: HttpRequest) -> str | None:
        """Requests that share a slot are repeats. None for one with no key."""
        return call.args.get(KEY)

    def checks_keys(self, request: HttpRequest) -> bool:
        """Whether a repeat must equal the request that first used its key."""
        return True

    def find_route(self, method: str, path: str) -> tuple[Route, dict[str, str]] | None:
        for one in self.routes:
            if (parts := match(one.pattern, f"{method} {path}")) is not None:
                return one, parts
        return None

    def _stub(self, method: str, route: str) -> Stub | None:
        stubs = (stub for stub in self.stubs if stub.method == method)
        return next((stub for stub in stubs if match(stub.path, route) is not None), None)

    def _respond(self, request: HttpRequest, args: JsonObject, traits: Traits) -> Response:
        stub = self._stub(request.method, request.route)
        if stub is None:
            answer = self.answer(request, args)
            return answer if isinstance(answer, Response) else Response(answer)
        # A stub gives only the reply. Its write is kept as any other, for reads to find.
        writes = stub.status < 400 and not traits.read_only
        if writes and not self._write_by_own_route(request, args):
            self.records.create(request.route, self.ids.next("stub"), args)
        return Response(stub.body, stub.status, stub.headers)

    def _write_by_own_route(self, request: HttpRequest, args: JsonObject) -> bool:
        """False when it has no such route, or refuses."""
        own = self.own_traits(request.method, request.route)
        if own and not own.read_only:
            with suppress(MissingRoute, Refusal):
                self.answer(request, args)
                return True
        return False

    def _replay(self, call: Call, request: HttpRequest, first: Call, reply: Result) -> Delivery:
        if self.key_misuse and first != call and self.checks_keys(request):
            raise replace(self.key_misuse)
        headers = {**reply.headers, "Idempotent-Replayed": "true"}
        return Delivery(replace(reply, headers=headers), replayed=True)


def whole_number(args: JsonObject, name: str, default: int) -> int:
    """A query's `limit` or `page`. One that is no positive number counts as missing."""
    text = str(args.get(name, ""))
    return int(text) if text.isdecimal() and len(text) < 16 and int(text) else default
