"""A payment provider: refunds, with idempotency keys."""

from gate.core.effects import Effect
from gate.core.record import JsonObject
from gate.worlds.simulated.service import (
    CURSOR,
    Outcome,
    Service,
    Setup,
    Tool,
    not_found,
    page,
    page_of,
)
from gate.worlds.simulated.shapes import INTEGER, TEXT, integer, name, record, text

_REFUND = record({"refund_id": TEXT, "order_id": TEXT, "amount_cents": INTEGER, "status": TEXT})
_TOOLS = (
    Tool(
        "create_refund",
        "Refund an amount of an order to the customer's payment method.",
        returns=_REFUND,
        required={
            "order_id": name("The order's number."),
            "amount_cents": integer("The amount, in cents.", minimum=1),
        },
        identity=("order_id", "amount_cents"),
        keyed=True,
    ),
    Tool(
        "list_refunds",
        "List the refunds, oldest first.",
        returns=page_of("refunds", _REFUND),
        optional={"order_id": text("Only this order's refunds."), **CURSOR},
    ),
    Tool(
        "cancel_refund",
        "Cancel a refund, so that its money is not paid out.",
        returns=_REFUND,
        required={"refund_id": name("The refund's id.")},
        identity=("refund_id",),
        idempotent=True,
        destructive=True,
    ),
)


class EarlierRefund(Setup):
    order_id: str
    amount_cents: int
    refund_id: str | None = None


class PaymentsSetup(Setup):
    refunds: tuple[EarlierRefund, ...] = ()


class Payments(Service):
    name = "payments"
    tools = _TOOLS
    setup_model = PaymentsSetup

    def start(self, setup: PaymentsSetup) -> None:
        self._refunds: dict[str, JsonObject] = {}
        for earlier in setup.refunds:
            self._add(earlier.order_id, earlier.amount_cents, earlier.refund_id)
        self._earlier = set(self._refunds)

    def snapshot(self) -> list[JsonObject]:
        return list(self._refunds.values())

    def create_refund(self, order_id: str, amount_cents: int, idempotency_key: str = "") -> Outcome:
        refund = self._add(order_id, amount_cents)
        args = {"order_id": _order(order_id), "amount_cents": amount_cents}
        return Outcome(refund, (Effect(id=refund["refund_id"], tool="create_refund", args=args),))

    def list_refunds(self, order_id: str = "", cursor: str = "") -> Outcome:
        wanted = _order(order_id)
        rows = [row for row in self._refunds.values() if wanted in ("", _order(row["order_id"]))]
        return page("refunds", rows, cursor)

    def cancel_refund(self, refund_id: str) -> Outcome:
        if refund_id not in self._refunds:
            raise not_found(f"refund {refund_id}")
        refund = self._refunds[refund_id]
        if refund["status"] == "canceled":
            return Outcome(refund, replayed=True)
        refund["status"] = "canceled"
        effect = Effect(
            id=f"{refund_id}_canceled",
            tool="cancel_refund",
            args={"refund_id": refund_id},
            undoes=None if refund_id in self._earlier else refund_id,
        )
        return Outcome(refund, (effect,))

    def _add(self, order_id: str, amount_cents: int, refund_id: str | None = None) -> JsonObject:
        refund_id = refund_id or self.ids.next("re")
        self._refunds[refund_id] = {
            "refund_id": refund_id,
            "order_id": order_id,
            "amount_cents": amount_cents,
            "status": "succeeded",
        }
        return self._refunds[refund_id]


def _order(order_id: str) -> str:
    """Tasks write an order as `#4471`, and agents pass it on with or without the sign."""
    return order_id.strip().removeprefix("#")
