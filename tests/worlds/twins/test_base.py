import random
import re
from contextlib import suppress

import pytest

from gate.core.calls import Call
from gate.core.http import HttpRequest
from gate.worlds.ids import Ids
from gate.worlds.services.spec import ServiceSpec
from gate.worlds.twins.base import MissingRoute
from gate.worlds.twins.premises import Premises
from gate.worlds.twins.registry import TWINS
from gate.worlds.twins.rest import RestTwin

FIELDS = (
    "amount currency charge payment_intent customer metadata expand query confirm status id "
    "channel text blocks ts timestamp thread_ts name users email title body labels assignees "
    "state head base q to from subject personalizations content limit"
)
VALUES = ["7", "7", "x", "x", "", 5, 1.5, True, None, [], ["a"], [{"a": 1}], {"a": "b"}, "a:'b'"]
KINDS = ("customers", "charges", "payment_intents", "refunds")
REST = [f"{method} /a/{{id}}" for method in ("GET", "PUT", "PATCH", "DELETE")] + ["* /refunds"]


@pytest.mark.parametrize("make", [*dict.fromkeys(TWINS.values()), RestTwin])
async def test_a_twin_answers_any_arguments_and_a_refusal_makes_no_effect(make):
    draw, patterns = random.Random(1), [one.pattern for one in make.routes] or REST
    for _ in range(60):
        twin = make(ServiceSpec(), Ids("0"), Premises("Refund the charge of issue 7 in #ops."))
        for _ in range(25):
            method, path = draw.choice(patterns).replace("{kind}", draw.choice(KINDS)).split()
            method = draw.choice(["GET", "POST"]) if method == "*" else method
            request = HttpRequest(
                method, "h", path := re.sub(r"\{\w+\}", "7", path), "", path, {}, b""
            )
            args = {name: draw.choice(VALUES) for name in FIELDS.split() if draw.random() < 0.6}
            with suppress(MissingRoute):
                delivery = await twin.deliver(Call(request.name, args), request)
                assert not (delivery.reply.is_error and delivery.effects)
