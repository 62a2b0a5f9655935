"""Stripe: customers, charges, payment intents and refunds. Amounts are in the smallest unit."""

import re
import time
from typing import Any

from gate.core.http import HttpRequest
from gate.core.loose import object_at
from gate.core.record import JsonObject
from gate.worlds.twins.base import Refusal, Route, Twin, route, whole_number

_MADE_UP_AMOUNT = 1_000_000
_ROOM_FOR_REPEATS = 20
_PREFIXES = {"customers": "cus", "charges": "ch", "payment_intents": "pi", "refunds": "re"}
_PAYMENT = ("amount", "currency", "customer", "description", "payment_method", "metadata")
_PAID = {"amount": _MADE_UP_AMOUNT, "currency": "usd", "status": "succeeded"}
_DEFAULTS: dict[str, JsonObject] = {
    "customers": {"balance": 0, "delinquent": False},
    "charges": _PAID
    | {"paid": True, "captured": True, "disputed": False, "refunded": False, "amount_refunded": 0},
    "payment_intents": _PAID | {"amount_received": 0, "capture_method": "automatic_async"},
    "refunds": _PAID,
}
_NULL_BY_DEFAULT = {
    "customers": "email name description phone address currency default_source",
    "charges": "customer description payment_method payment_intent balance_transaction "
    "failure_code failure_message receipt_email receipt_url",
    "payment_intents": "customer description payment_method latest_charge client_secret "
    "last_payment_error next_action receipt_email canceled_at cancellation_reason",
    "refunds": "charge payment_intent reason balance_transaction receipt_number",
}
"""The SDK for Python raises on a field that is absent."""
_FILTERS = ("customer", "email", "charge", "payment_intent")
_CLAUSE = re.compile(r"""(\w+)(?:\[['"](.+?)['"]\])?\s*:\s*(?:(['"])(.*?)\3|(\w+))""")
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

    def add(self, kind: str, record: JsonObject) -> None:
        record = self._new(kind, record)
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
        rows = self.records.all(args["kind"], **{name: args.get(name) for name in _FILTERS})
        return _page(args["kind"], rows, args)

    @route("GET /v1/charges/{charge}/refunds")
    def list_refunds(self, args: JsonObject) -> JsonObject:
        return _page("refunds", self.records.all("refunds", charge=args["charge"]), args)

    @route("GET /v1/{kind}/search")
    def search(self, args: JsonObject) -> JsonObject:
        """Exact clauses joined by AND, or by OR."""
        query = _required(args, "query")
        clauses = _CLAUSE.findall(query)
        joined = any if " OR " in query else all
        rows = [
            row
            for row in self.records.all(args["kind"])
            if joined(
                str(object_at(row, name).get(key) if key else row.get(name)) == (text or word)
                for name, key, _, text, word in clauses
            )
        ]
        return _page(args["kind"], rows, args) | {"object": "search_result", "next_page": None}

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

    @route(
        "POST /v1/refunds",
        "POST /v1/charges/{charge}/refunds",
        identity=("charge", "payment_intent", "amount"),
    )
    def create_refund(self, args: JsonObject) -> JsonObject:
        if not (args.get("charge") or args.get("payment_intent")):
            raise Refusal(
                400, "One of the following params should be provided: charge, payment_intent."
            )
        room = max(_MADE_UP_AMOUNT, _ROOM_FOR_REPEATS * whole_number(args, "amount", 0))
        charge = (
            self._find("charges", str(args["charge"]), amount=room)
            if args.get("charge")
            else self._charge_of(
                self._find("payment_intents", str(args["payment_intent"]), amount=room)
            )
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
        fields = {name: value for name, value in args.items() if name not in ("kind", "id")}
        if "metadata" in fields:
            fields["metadata"] = record["metadata"] | object_at(fields, "metadata")
        return self.records.update(args["kind"], args["id"], fields)

    def _new(self, kind: str, fields: JsonObject) -> JsonObject:
        return {
            "id": fields.get("id") or self.ids.next(_PREFIXES[kind]),
            "object": kind.removesuffix("s"),
            **dict.fromkeys(_NULL_BY_DEFAULT[kind].split()),
            **_DEFAULTS[kind],
            "created": int(time.time()),
            "livemode": False,
            "metadata": {},
            **fields,
        }

    def _create(self, kind: str, fields: JsonObject) -> JsonObject:
        record = self._new(kind, fields | {"id": self.ids.next(_PREFIXES[kind])})
        return self.records.create(kind, record["id"], record)

    def _find(self, kind: str, key: str, **made_up: Any) -> JsonObject:
        record = self.records.find(kind, key, lambda: self._new(kind, {"id": key, **made_up}))
        if record is None:
            message = f"No such {kind.removesuffix('s')}: '{key}'"
            raise Refusal(404, message, {"code": "resource_missing", "param": "id"})
        return record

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
        intent["latest_charge"] = intent["latest_charge"] or self.ids.next("ch")
        paid = {name: intent[name] for name in _PAYMENT}
        return self._find("charges", intent["latest_charge"], payment_intent=intent["id"], **paid)

    def _expanded(self, record: JsonObject, names: list[Any]) -> JsonObject:
        whole = {}
        for name, kind in (
            ("customer", "customers"),
            ("charge", "charges"),
            ("latest_charge", "charges"),
            ("payment_intent", "payment_intents"),
        ):
            if name in names and record.get(name):
                whole[name] = self._find(kind, record[name])
        if "refunds" in names:
            whole["refunds"] = self.list_refunds({"charge": record.get("id")})
        return record | whole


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
