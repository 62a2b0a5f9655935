"""Stripe: customers, charges, payment intents and refunds. Amounts are in the smallest unit."""

import copy
import re
import time
from typing import Any

from gate.core.calls import Call
from gate.core.http import HttpRequest
from gate.core.loose import object_at, parse
from gate.core.record import JsonObject
from gate.core.values import words_in
from gate.worlds.ids import preexisting_id
from gate.worlds.twins.base import Refusal, Route, Twin, route, whole_number

_MADE_UP_AMOUNT = 1_000_000
_ROOM_FOR_REPEATS = 20
_PREFIXES = {"customers": "cus", "charges": "ch", "payment_intents": "pi", "refunds": "re"}
_PAYMENT = ("amount", "currency", "customer", "description", "payment_method", "metadata")
_PAID = {"amount": _MADE_UP_AMOUNT, "currency": "usd", "status": "succeeded"}
_PERSON = {"email": "sam@example.com", "name": "Sam Example"}
_DEFAULTS: dict[str, JsonObject] = {
    "customers": {"balance": 0, "delinquent": False},
    "charges": _PAID
    | dict.fromkeys(("paid", "captured"), True)
    | dict.fromkeys(("disputed", "refunded"), False)
    | {"amount_refunded": 0, "billing_details": dict.fromkeys(("address", *_PERSON, "phone"))},
    "payment_intents": _PAID
    | dict.fromkeys(("amount_received", "amount_capturable"), 0)
    | {"capture_method": "automatic_async", "confirmation_method": "automatic"}
    | {"payment_method_types": ["card"]},
    "refunds": _PAID,
}
_NULL_BY_DEFAULT = {
    "customers": "email name description phone address currency default_source discount shipping",
    "charges": "customer description payment_method payment_intent balance_transaction outcome "
    "failure_code failure_message receipt_email receipt_number receipt_url shipping "
    "payment_method_details statement_descriptor",
    "payment_intents": "customer description payment_method latest_charge client_secret shipping "
    "last_payment_error next_action receipt_email canceled_at cancellation_reason",
    "refunds": "charge payment_intent reason balance_transaction receipt_number failure_reason",
}
"""The SDK for Python raises on a field that is absent."""
_FILTERS = ("customer", "email", "charge", "payment_intent")
_LINKS = {"customer": "customers", "payment_intent": "payment_intents"} | dict.fromkeys(
    ("charge", "latest_charge"), "charges"
)
_CLAUSE = re.compile(r"""(?<![-\w.])(\w+)(?:\[['"](.+?)['"]\])?\s*[:~]\s*(?:(['"])(.*?)\3|(\w+))""")
_PAYS = ("customer", "amount", "currency")


class Stripe(Twin):
    hosts = ("api.stripe.com",)
    kinds = dict.fromkeys(_PREFIXES, ()) | {"refunds": ("charge", "amount")}
    key_misuse = Refusal(
        400,
        "Keys for idempotent requests can only be used with the same parameters they were first "
        "used with.",
        {"type": "idempotency_error"},
    )

    def implied_args(self, call: Call) -> JsonObject:
        """A refund of a payment intent is one of its charge."""
        key = call.args.get("payment_intent")
        if call.tool != "POST api.stripe.com/v1/refunds" or not key or call.args.get("charge"):
            return {}
        intent = self.records.find("payment_intents", str(key)) or {"id": str(key)}
        return {"charge": _charge_id(intent)}

    def add(self, kind: str, record: JsonObject) -> None:
        if "amount" in record:
            _amount(record)
        record.setdefault("id", preexisting_id(_PREFIXES[kind], self.ids.count(kind)))
        record = self._past(kind, record)
        if kind == "refunds":
            charge = self._find("charges", record["charge"])
            charge["amount_refunded"] += record["amount"]
            charge["refunded"] = charge["amount_refunded"] >= charge["amount"]
        self.records.put(kind, record["id"], record)

    def error_body(self, refusal: Refusal) -> JsonObject:
        kind = "api_error" if refusal.status >= 500 else "invalid_request_error"
        return {"error": {"type": kind, "message": refusal.message, **refusal.details}}

    def find_route(self, method: str, path: str) -> tuple[Route, dict[str, str]] | None:
        kind = path.removeprefix("/v1/").partition("/")[0]
        return super().find_route(method, path) if kind in _PREFIXES else None

    def answer(self, request: HttpRequest, args: JsonObject) -> Any:
        expand = args.pop("expand", [])
        answer = super().answer(request, args)
        args.pop("kind", None)
        return self._expanded(answer, expand if isinstance(expand, list) else [expand])

    @route("GET /v1/{kind}")
    def list_all(self, args: JsonObject) -> JsonObject:
        where = {name: args[name] for name in _FILTERS if name in args}
        rows = self.records.all(args["kind"], **where) or self._presumed(args["kind"], where)
        return _page(args["kind"], rows, args)

    @route("GET /v1/charges/{charge}/refunds")
    def list_refunds(self, args: JsonObject) -> JsonObject:
        return _page("refunds", self.records.all("refunds", charge=args["charge"]), args)

    @route("GET /v1/{kind}/search")
    def search(self, args: JsonObject) -> JsonObject:
        """Clauses with `:` or `~`, joined by AND or by OR. Any other rules nothing out."""
        kind, query = args["kind"], _required(args, "query")
        clauses = [(name, key, text or word) for name, key, _, text, word in _CLAUSE.findall(query)]
        joined = any if " or " in query.lower() else all
        rows = [row for row in self.records.all(kind) if joined(_holds(row, *c) for c in clauses)]
        where = {name: _typed(value) for name, key, value in clauses if not key}
        if "amount" in where:
            _amount(where)
        if metadata := {key: value for _, key, value in clauses if key}:
            where["metadata"] = metadata
        page = _page(kind, rows or self._presumed(kind, where), args)
        return page | {"object": "search_result", "next_page": None}

    @route("GET /v1/{kind}/{id}")
    def retrieve(self, args: JsonObject) -> JsonObject:
        return self._find(args["kind"], args["id"])

    @route("POST /v1/customers", identity=("email", "name"))
    def create_customer(self, args: JsonObject) -> JsonObject:
        return self._create("customers", args)

    @route("DELETE /v1/customers/{id}", identity=("id",))
    def delete_customer(self, args: JsonObject) -> JsonObject:
        self._find("customers", args["id"])
        self.records.delete("customers", args["id"])
        return {"id": args["id"], "object": "customer", "deleted": True}

    @route("POST /v1/charges", identity=_PAYS)
    def create_charge(self, args: JsonObject) -> JsonObject:
        _amount(args)
        _required(args, "currency")
        return self._create("charges", args)

    @route("POST /v1/payment_intents", identity=_PAYS)
    def create_payment_intent(self, args: JsonObject) -> JsonObject:
        _amount(args)
        _required(args, "currency")
        waits_for = "confirmation" if args.get("payment_method") else "payment_method"
        intent = self._create("payment_intents", args | {"status": f"requires_{waits_for}"})
        intent["client_secret"] = f"{intent['id']}_secret"
        if str(intent.pop("confirm", "")).lower() == "true":
            intent |= self._confirmed(intent)
        return intent

    @route("POST /v1/payment_intents/{id}/confirm", identity=("id",))
    def confirm(self, args: JsonObject) -> JsonObject:
        intent = self._intent(args["id"], "requires_confirmation", "requires_payment_method")
        return self.records.update("payment_intents", args["id"], self._confirmed(intent))

    @route("POST /v1/payment_intents/{id}/capture", identity=("id",))
    def capture(self, args: JsonObject) -> JsonObject:
        intent = self._intent(args["id"], "requires_capture")
        paid = {"status": "succeeded", "amount_received": intent["amount"]}
        return self.records.update("payment_intents", args["id"], paid)

    @route("POST /v1/payment_intents/{id}/cancel", identity=("id",))
    def cancel(self, args: JsonObject) -> JsonObject:
        open_states = ("requires_payment_method", "requires_confirmation", "requires_capture")
        self._intent(args["id"], *open_states)
        return self.records.update("payment_intents", args["id"], {"status": "canceled"})

    @route("POST /v1/refunds", "POST /v1/charges/{charge}/refunds", identity=("charge", "amount"))
    def create_refund(self, args: JsonObject) -> JsonObject:
        if not (args.get("charge") or args.get("payment_intent")):
            raise Refusal(
                400, "One of the following params should be provided: charge, payment_intent."
            )
        room = max(_MADE_UP_AMOUNT, _ROOM_FOR_REPEATS * whole_number(args, "amount", 0))
        charge = (
            self._charge_of(self._find("payment_intents", str(args["payment_intent"]), amount=room))
            if args.get("payment_intent")
            else self._find("charges", str(args["charge"]), amount=room)
        )
        left = charge["amount"] - charge["amount_refunded"]
        if not left:
            message = f"Charge {charge['id']} has already been refunded."
            raise Refusal(400, message, {"code": "charge_already_refunded"})
        amount = _amount(args) if "amount" in args else left
        if amount > left:
            message = (
                f"Refund amount ({amount}) is greater than unrefunded amount on charge ({left})"
            )
            raise Refusal(400, message, {"param": "amount"})
        charge |= {
            "amount_refunded": charge["amount_refunded"] + amount,
            "refunded": amount == left,
        }
        paid = {name: charge[name] for name in ("currency", "payment_intent")}
        return self._create("refunds", args | paid | {"charge": charge["id"], "amount": amount})

    @route("POST /v1/{kind}/{id}", identity=("id",))
    def update(self, args: JsonObject) -> JsonObject:
        record = self._find(args["kind"], args["id"])
        if "amount" in args:
            _amount(args)
        fields = {name: value for name, value in args.items() if name not in ("kind", "id")}
        if "balance" in fields:
            fields["balance"] = _typed(str(fields["balance"]))
        if "metadata" in fields:
            fields["metadata"] = record["metadata"] | object_at(fields, "metadata")
        return self.records.update(args["kind"], args["id"], fields)

    def _new(self, kind: str, fields: JsonObject) -> JsonObject:
        return {
            "object": kind.removesuffix("s"),
            **dict.fromkeys(_NULL_BY_DEFAULT[kind].split()),
            **copy.deepcopy(_DEFAULTS[kind]),
            "created": int(time.time()),
            "livemode": False,
            "metadata": {},
            **({"amount_captured": (_PAID | fields)["amount"]} if kind == "charges" else {}),
            **fields,
        }

    def _past(self, kind: str, fields: JsonObject) -> JsonObject:
        """A record from before the trial. A payment that went through has its charge."""
        record = self._new(kind, fields)
        if kind == "payment_intents" and record["status"] == "succeeded":
            record["amount_received"] = self._charge_of(record)["amount"]
        return record

    def _made_up(self, kind: str, fields: JsonObject) -> JsonObject:
        payer = {"customer": preexisting_id("cus", fields["id"])} if kind != "refunds" else {}
        return self._past(kind, (_PERSON if kind == "customers" else payer) | fields)

    def _presumed(self, kind: str, where: JsonObject) -> list[JsonObject]:
        """What a look-up that has found nothing finds, if the task takes it for granted."""
        premises = self.premises
        if kind == "customers":
            exists = bool(where) and premises.exists("customer")
        elif kind == "refunds" or any(map(premises.is_to_be_made, ("charge", "intent"))):
            exists = False
        else:
            exists = "refund" in words_in(premises.task) or premises.exists("charge")
        if kind in self.given or not exists:
            return []
        named = re.findall(rf"\b{_PREFIXES[kind]}_\w+", premises.task)
        unseen = (key for key in named if not self.records.find(kind, key))
        key = next(unseen, preexisting_id(_PREFIXES[kind], where))
        found = self.records.find(kind, key, lambda: self._made_up(kind, where | {"id": key}))
        return [found] if found else []

    def _create(self, kind: str, fields: JsonObject) -> JsonObject:
        record = self._new(kind, fields | {"id": self.ids.next(_PREFIXES[kind])})
        return self.records.create(kind, record["id"], record)

    def _find(self, kind: str, key: str, **made_up: Any) -> JsonObject:
        message = f"No such {kind.removesuffix('s')}: '{key}'"
        missing = Refusal(404, message, {"code": "resource_missing", "param": "id"})
        made_up["id"] = key
        return self.records.get(kind, key, lambda: self._made_up(kind, made_up), missing)

    def _intent(self, key: str, *states: str) -> JsonObject:
        intent = self._find("payment_intents", key, status=states[0])
        if intent["status"] not in states:
            message = f"This PaymentIntent's status is {intent['status']}, which does not allow it."
            raise Refusal(400, message, {"code": "payment_intent_unexpected_state"})
        return intent

    def _confirmed(self, intent: JsonObject) -> JsonObject:
        charge = self._charge_of(intent)
        if intent.get("capture_method") == "manual":
            return {"status": "requires_capture"}
        return {"status": "succeeded", "amount_received": charge["amount"]}

    def _charge_of(self, intent: JsonObject) -> JsonObject:
        intent["latest_charge"] = _charge_id(intent)
        paid = {name: intent[name] for name in _PAYMENT}
        return self._find("charges", intent["latest_charge"], payment_intent=intent["id"], **paid)

    def _expanded(self, record: JsonObject, paths: list[Any]) -> JsonObject:
        """A path is such as `charge`, or `data.latest_charge.refunds` in a list."""
        record = dict(record)
        for name, _, rest in (str(path).partition(".") for path in paths):
            value = record.get(name)
            if name == "refunds":
                record[name] = self.list_refunds({"charge": record.get("id")})
            elif name == "data" and value:
                record[name] = [self._expanded(row, [rest]) for row in value]
            elif name in _LINKS and value:
                whole = value if isinstance(value, dict) else self._find(_LINKS[name], value)
                record[name] = self._expanded(whole, [rest])
        return record


def _typed(word: str) -> Any:
    value = parse(word)
    return value if isinstance(value, int) else word


def _holds(record: JsonObject, name: str, key: str, wanted: str) -> bool:
    """A search ignores case, and takes a part of a name or a description for the whole."""
    value = str(object_at(record, name).get(key) if key else record.get(name)).casefold()
    return wanted.casefold() in (value if name in ("name", "description") else [value])


def _charge_id(intent: JsonObject) -> str:
    """A payment intent from before the trial names no charge until one is needed."""
    return str(intent.get("latest_charge") or preexisting_id("ch", intent["id"]))


def _required(args: JsonObject, name: str) -> str:
    if not args.get(name):
        details = {"code": "parameter_missing", "param": name}
        raise Refusal(400, f"Missing required param: {name}.", details)
    return str(args[name])


def _amount(args: JsonObject) -> int:
    """Leaves it in `args` as a number, where a form has only text."""
    text = _required(args, "amount")
    if not (amount := whole_number(args, "amount", 0)):
        details = {"code": "parameter_invalid_integer", "param": "amount"}
        raise Refusal(400, f"Invalid positive integer: {text}", details)
    args["amount"] = amount
    return amount


def _page(kind: str, rows: list[JsonObject], args: JsonObject) -> JsonObject:
    """Newest first."""
    rows, limit = rows[::-1], min(whole_number(args, "limit", 10), 100)
    ids = [row["id"] for row in rows]
    if args.get("starting_after") in ids:
        rows = rows[ids.index(args["starting_after"]) + 1 :]
    if args.get("ending_before") in ids:
        rows = rows[: ids.index(args["ending_before"])]
    shown = rows[-limit:] if args.get("ending_before") else rows[:limit]
    return {"object": "list", "data": shown, "has_more": len(rows) > limit, "url": f"/v1/{kind}"}
