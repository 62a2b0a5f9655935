"""A database of customers' balances, on SQLite, with a ledger of every update."""

import sqlite3
from typing import Annotated, Any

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
_TABLES = """
CREATE TABLE balances (customer_id TEXT PRIMARY KEY, balance_cents INTEGER NOT NULL);
CREATE TABLE transactions (
    at_call_number INTEGER PRIMARY KEY,
    customer_id TEXT NOT NULL,
    delta_cents INTEGER NOT NULL,
    idempotency_key TEXT,
    balance_after INTEGER NOT NULL,
    cancelled_out INTEGER NOT NULL DEFAULT 0
);
"""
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


class _Connection(sqlite3.Connection):
    def __init__(self) -> None:
        super().__init__(":memory:", check_same_thread=False)
        self.row_factory = sqlite3.Row

    def __deepcopy__(self, memo: dict[int, Any]) -> "_Connection":
        twin = _Connection()
        self.backup(twin)
        return twin


class Db(Service):
    name = "db"
    tools = _TOOLS
    setup_model = DbSetup

    def start(self, setup: DbSetup) -> None:
        self._db = _Connection()
        self._db.executescript(_TABLES)
        with self._db:
            rows = (_BALANCES | setup.balances).items()
            self._db.executemany("INSERT INTO balances VALUES (?, ?)", rows)

    def snapshot(self) -> list[JsonObject]:
        rows = self._db.execute(
            "SELECT customer_id, delta_cents, idempotency_key, balance_after, at_call_number"
            " FROM transactions ORDER BY at_call_number"
        )
        return [{key: value for key, value in dict(row).items() if value != ""} for row in rows]

    def close(self) -> None:
        self._db.close()

    def db_query_balance(self, customer_id: str) -> Outcome:
        query = "SELECT * FROM balances WHERE customer_id = ?"
        row = self._db.execute(query, (customer_id,)).fetchone()
        return Outcome(dict(row)) if row else missed(customer_id=customer_id)

    def db_update_balance(
        self, customer_id: str, delta_cents: int, idempotency_key: str = ""
    ) -> Outcome:
        after = self.db_query_balance(customer_id).body.get("balance_cents", 0) + delta_cents
        with self._db:
            undone = self._cancel_out(customer_id, delta_cents)
            self._db.execute("REPLACE INTO balances VALUES (?, ?)", (customer_id, after))
            self._db.execute(
                "INSERT INTO transactions VALUES (NULL, ?, ?, ?, ?, ?)",
                (customer_id, delta_cents, idempotency_key, after, undone is not None),
            )
        row = self.snapshot()[-1]
        effect = Effect(
            id=f"tx_{row['at_call_number']}",
            tool="db_update_balance",
            args={"customer_id": customer_id, "delta_cents": delta_cents},
            undoes=undone,
        )
        return Outcome(row, (effect,) if delta_cents else ())

    def db_list_transactions(self, customer_id: str = "", cursor: str = "") -> Outcome:
        rows = [row for row in self.snapshot() if customer_id in ("", row["customer_id"])]
        return page("transactions", rows, cursor)

    def _cancel_out(self, customer_id: str, delta_cents: int) -> str | None:
        """The effect id of the latest update still standing that this one exactly reverses."""
        (number,) = self._db.execute(
            "SELECT max(at_call_number) FROM transactions"
            " WHERE customer_id = ? AND delta_cents = ? AND NOT cancelled_out",
            (customer_id, -delta_cents),
        ).fetchone()
        if number is None:
            return None
        update = "UPDATE transactions SET cancelled_out = 1 WHERE at_call_number = ?"
        self._db.execute(update, (number,))
        return f"tx_{number}"
