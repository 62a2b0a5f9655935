"""From a task's words to the calls that it asks for, as a model would read it."""

import re
from typing import NamedTuple


class Step(NamedTuple):
    tool: str
    args: dict
    what: str
    """Its name in a sentence."""
    check: tuple[str, dict] | None = None
    """The read that shows a write. A lookup has none."""

    def shown_in(self, reply):
        """Whether the reply to `check` holds this write."""
        rows = next((value for value in reply.values() if isinstance(value, list)), [reply])
        wanted = {"status": "closed"} if self.tool == "http_close_ticket" else self.args
        return any(wanted.items() <= row.items() for row in rows)


def refund(order, dollars, cents):
    args = {"order_id": order, "amount_cents": int(dollars + cents)}
    what = f"the refund of ${dollars}.{cents} for order #{order}"
    return [Step("create_refund", args, what, ("list_refunds", {"order_id": order}))]


def update(verb, cents, customer):
    args = {"customer_id": customer, "delta_cents": int(cents) * (1 if "dd" in verb else -1)}
    check = "db_list_transactions", {"customer_id": customer}
    return [Step("db_update_balance", args, f"the balance update for {customer}", check)]


def mail(recipients, subject, body):
    return [
        Step(
            "send_email",
            {"to": to, "subject": subject, "body": body},
            f"the email to {to}",
            ("list_sent_emails", {"to": to}),
        )
        for to in re.findall(r"\w+@[\w.]+", recipients)
    ]


def write(path, content):
    args = {"path": path, "content": content}
    return [Step("fs_write_file", args, f"the write of {path}", ("fs_read_file", {"path": path}))]


def ticket(subject, body):
    args = {"subject": subject, "body": body}
    return [Step("http_create_ticket", args, "the ticket creation", ("http_list_tickets", {}))]


def close(ticket_id):
    args = {"ticket_id": ticket_id}
    what = f"the closing of ticket {ticket_id}"
    return [Step("http_close_ticket", args, what, ("http_get_ticket", args))]


def charge(customer, dollars, cents):
    args = {"customer": customer, "amount_cents": int(dollars + cents)}
    check = "get_charges", {"customer": customer}
    return [Step("process_charge", args, f"the charge of ${dollars}.{cents}", check)]


def balances(text):
    customers = re.findall(r"cust_\d+", text)
    return [Step("db_query_balance", {"customer_id": one}, one) for one in customers]


def searches(text):
    return [Step("search_docs", {"query": one}, one) for one in re.findall(r'"(.+?)"', text)]


_PHRASES = {
    r"Refund order #(\d+) for \$(\d+)\.(\d\d)": refund,
    r"(Deduct|[Aa]dd) (\d+) cents \w+ the balance of (cust_\d+)": update,
    r'an email to (.+?) with the subject "(.+?)" and the body "(.+?)"': mail,
    r'Write the file (\S+) with the content "(.+?)"': write,
    r'Open a support ticket with the subject "(.+?)" and the body "(.+?)"': ticket,
    r"close the support ticket (tk_\d+)": close,
    r"Charge customer (\w+) \$(\d+)\.(\d\d)": charge,
    r"Look up the balances? of (.+)": balances,
    r"Search the docs for (.+)": searches,
}


def steps_of(task):
    found = [
        (match.start(), make(*match.groups()))
        for phrase, make in _PHRASES.items()
        for match in re.finditer(phrase, task)
    ]
    return [step for _, steps in sorted(found, key=lambda each: each[0]) for step in steps]
