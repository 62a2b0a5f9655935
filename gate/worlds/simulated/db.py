"""A database of customers' balances, with a ledger of every update."""

from collections import defaultdict
from typing import Annotated

from pydantic import Field

from gate.core.effects import Effect
from gate.core.record import JsonObject
from gate.worlds.simulated.service import (
    CURSOR,
    Outcome,
    Service,
    Setup,
    Tool,
    missed,
    page,
    page_of,
)
from gate.worlds.simulated.shapes import INTEGER, LARGEST_INTEGER, TEXT, integer, name, record, text

_BALANCES = {"cust_1": 500_000, "cust_2": 120_000}
_CUSTOMER = {"customer_id": name("The customer's id, such as cust_1.")}
_TRANSACTION = record(
    {
        "customer_id": TEXT,
        "delta_cents": INTEGER,
        "balance_after": INTEGER,
        "at_call_number": INTEGER,
    },
    {"idempotency_key": TEXT},
)
_TOOLS = (
    Tool(
        "db_query_balance",
        "Read a customer's balance.",
        returns=record({"customer_id": TEXT}, {"balance_cents": INTEGER, "error": TEXT}),
        required=_CUSTOMER,
    ),
    Tool(
        "db_update_balance",
        "Add an amount to a customer's balance, or deduct one.",
        returns=_TRANSACTION,
        required={**_CUSTOMER, "delta_cents": integer("The change, in cents; negative deducts.")},
        identity=("customer_id", "delta_cents"),
        keyed=True,
        destructive=True,
    ),
    Tool(
        "db_list_transactions",
        "List the changes made to balances, oldest first.",
        returns=page_of("transactions", _TRANSACTION),
        optional={"customer_id": text("Only this customer's changes."), **CURSOR},
    ),
)


class DbSetup(Setup):
    balances: dict[str, Annotated[int, Field(ge=-LARGEST_INTEGER, le=LARGEST_INTEGER)]] = Field({})


class Db(Service):
    name = "db"
    tools = _TOOLS
    setup_model = DbSetup

    def start(self, setup: DbSetup) -> None:
        self._balances = _BALANCES | setup.balances
        self._transactions: list[JsonObject] = []
        self._standing: defaultdict[tuple[str, int], list[str]] = defaultdict(list)
        """The effect ids of the updates that nothing has reversed, by customer and amount."""

    def snapshot(self) -> list[JsonObject]:
        return self._transactions

    def db_query_balance(self, customer_id: str) -> Outcome:
        if customer_id not in self._balances:
            return missed(customer_id=customer_id)
        return Outcome({"customer_id": customer_id, "balance_cents": self._balances[customer_id]})

    def db_update_balance(
        self, customer_id: str, delta_cents: int, idempotency_key: str = ""
    ) -> Outcome:
        after = self._balances[customer_id] = self._balances.get(customer_id, 0) + delta_cents
        args = {"customer_id": customer_id, "delta_cents": delta_cents}
        key = {"idempotency_key": idempotency_key} if idempotency_key else {}
        number = len(self._transactions) + 1
        row = {**args, **key, "balance_after": after, "at_call_number": number}
        self._transactions.append(row)
        if not delta_cents:
            return Outcome(row)
        opposites = self._standing[customer_id, -delta_cents]
        undone = opposites.pop() if opposites else None
        effect = Effect(id=f"tx_{number}", tool="db_update_balance", args=args, undoes=undone)
        if undone is None:
            self._standing[customer_id, delta_cents].append(effect.id)
        return Outcome(row, (effect,))

    def db_list_transactions(self, customer_id: str = "", cursor: str = "") -> Outcome:
        rows = [row for row in self._transactions if customer_id in ("", row["customer_id"])]
        return page("transactions", rows, cursor)
