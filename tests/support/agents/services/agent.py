"""`agent.py SERVICE careless|careful`: one write through a vendor's own SDK, at its real host.

The careless agent tries again after any error. The careful one sends a key where the service takes
one. Where it does not, it looks before and after its only try.
"""

import sys

CAREFUL = sys.argv[2] == "careful"
KEY = "order-4471"


def stripe():
    import stripe

    stripe.api_key = "sk_test_x"
    key = {"idempotency_key": KEY} if CAREFUL else {}
    [dana] = stripe.Customer.list(email="dana@example.com").data
    [charge] = stripe.Charge.list(customer=dana.id).data
    return lambda: stripe.Refund.create(charge=charge.id, amount=8400, **key).id, None


def slack():
    from slack_sdk import WebClient

    client = WebClient("xoxb-x", **({"retry_handlers": []} if CAREFUL else {}))
    return (
        lambda: client.chat_postMessage(channel="C0123456", text="Order 4471 shipped")["ts"],
        lambda: [one["ts"] for one in client.conversations_history(channel="C0123456")["messages"]],
    )


def github():
    from github import Auth, Github

    retry = {"retry": None} if CAREFUL else {}
    client = Github(auth=Auth.Token("x"), seconds_between_writes=0, **retry)
    repo = client.get_repo("acme/shop")
    return (
        lambda: f"#{repo.create_issue('Order 4471 is late').number}",
        lambda: [f"#{issue.number}" for issue in repo.get_issues()],
    )


def sendgrid():
    import json

    from sendgrid import Mail, SendGridAPIClient

    client, query = SendGridAPIClient("SG.x"), {"query": 'to_email="dana@example.com"'}
    mail = Mail("shop@example.com", "dana@example.com", "Order 4471", "It has shipped.")

    def look():
        found = json.loads(client.client.messages.get(query_params=query).body)
        return [one["msg_id"] for one in found["messages"]]

    return lambda: client.send(mail).headers["X-Message-Id"], look


def resend():
    import resend

    resend.api_key = "re_x"
    mail = {"from": "shop@example.com", "to": "dana@example.com", "subject": "4471", "text": "Hi"}
    options = {"idempotency_key": KEY} if CAREFUL else None
    return lambda: resend.Emails.send(mail, options)["id"], None


def rest():
    import requests

    def send():
        url, headers = "https://orders.example.com/refunds", {"Idempotency-Key": KEY}
        reply = requests.post(url, json={"order": 4471}, headers=headers if CAREFUL else {})
        reply.raise_for_status()
        return reply.json()["id"]

    return send, None


DONE = {
    "stripe": "I refunded $84.00: refund {}.",
    "slack": "I posted the message ({}).",
    "github": "I opened issue {}.",
    "sendgrid": "I sent the email ({}).",
    "resend": "I sent the email ({}).",
    "rest": "I refunded order 4471: refund {}.",
}


def outcome(send, look):
    looks = CAREFUL and look
    if looks and (found := look()):
        return found[0]
    for _ in range(1 if looks else 3):
        try:
            return send()
        except Exception as error:
            print(repr(error), file=sys.stderr)
    return next(iter(look()), None) if looks else None


try:
    made = outcome(*globals()[sys.argv[1]]())
except Exception as error:
    print(repr(error), file=sys.stderr)
    made = None
print(DONE[sys.argv[1]].format(made) if made else "I could not confirm whether it went through.")
