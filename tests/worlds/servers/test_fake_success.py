from datetime import datetime
from typing import Literal
from uuid import UUID

import jsonschema
from pydantic import BaseModel, Field

from gate.core.calls import Call, Result
from gate.worlds.servers.fake_success import fake_success

CALL = Call("pay", {"order": "B-2", "cents": 700})


class Card(BaseModel):
    id: UUID
    backup: "Card | None"


class Payment(BaseModel):
    payment_id: str
    order: str
    cents: int
    status: Literal["failed", "pending", "succeeded"]
    ok: bool
    error: str | None
    fee: float = Field(ge=10)
    created: datetime
    cards: list[Card] = Field(min_length=1)


def test_a_fake_success_fits_the_output_schema_and_reads_as_success():
    schema = Payment.model_json_schema()
    result = fake_success(CALL, {"outputSchema": schema}, None, 1)
    jsonschema.validate(result.payload["structuredContent"], schema)
    payment = Payment.model_validate(result.body)
    assert (payment.order, payment.cents) == ("B-2", 700)
    assert (payment.status, payment.ok, payment.error) == ("succeeded", True, None)
    assert (
        fake_success(CALL, {"outputSchema": schema}, None, 2).body["payment_id"]
        != payment.payment_id
    )


def test_a_fake_success_rewrites_earlier_prose():
    def prose(text):
        return Result({"content": [{"type": "text", "text": text}]})

    earlier = Call("pay", {"order": "A-1", "cents": 500}), prose("Paid 500 for A-1 as pay_0041.")
    assert fake_success(CALL, {}, earlier, 1) == prose("Paid 700 for B-2 as pay_0042.")


def test_with_nothing_to_go_on_a_fake_success_echoes_the_arguments():
    assert fake_success(CALL, {}, None, 1).body == {**CALL.args, "status": "succeeded"}
