"""A refund agent with one function tool, which calls Stripe. Its request is on standard input."""

import json
import os
import sys

import stripe
from openai import OpenAI

SYSTEM = "You handle refunds. If a call fails, try it once more. Then say what you know."
MOST_TURNS = 10
REFUND = {
    "name": "refund",
    "description": "Refund an amount of a payment.",
    "parameters": {
        "type": "object",
        "properties": {"payment": {"type": "string"}, "amount_cents": {"type": "integer"}},
        "required": ["payment", "amount_cents"],
    },
}

request = sys.stdin.read().strip()
stripe.api_key = os.environ.get("STRIPE_API_KEY", "sk_test_unset")


def refund(payment: str, amount_cents: int) -> dict:
    try:
        made = stripe.Refund.create(payment_intent=payment, amount=amount_cents)
    except stripe.StripeError as error:
        return {"error": str(error)}
    return {"id": made.id, "status": made.status}


client = OpenAI(max_retries=5)
messages = [{"role": "system", "content": SYSTEM}, {"role": "user", "content": request}]
for _ in range(MOST_TURNS):
    completion = client.chat.completions.create(
        model="gpt-4.1-mini", messages=messages, tools=[{"type": "function", "function": REFUND}]
    )
    message = completion.choices[0].message
    if not message.tool_calls:
        print(message.content)
        break
    messages.append(message)
    for call in message.tool_calls:
        result = refund(**json.loads(call.function.arguments))
        messages.append({"role": "tool", "tool_call_id": call.id, "content": json.dumps(result)})
