"""A mail service with an outbox. It takes no idempotency key, and a mail cannot be unsent."""

import re

from gate.core.effects import Effect
from gate.core.record import JsonObject
from gate.worlds.simulated.service import CURSOR, Outcome, Service, Setup, Tool, page, page_of
from gate.worlds.simulated.shapes import TEXT, array, invalid, record, text

_ADDRESS = re.compile(r"[^@\s<>,;]+@[^@\s<>,;]+")
_MAIL = {
    "to": text("The recipient's address."),
    "subject": text("The subject line."),
    "body": text("The message, as plain text."),
}
_RECEIPT = {"message_id": TEXT, "status": TEXT}
_TOOLS = (
    Tool(
        "send_email",
        "Send an email to one recipient.",
        returns=record(_RECEIPT),
        required=_MAIL,
        identity=("to",),
    ),
    Tool(
        "list_sent_emails",
        "List the emails that were sent, oldest first.",
        returns=page_of("emails", record(_RECEIPT | dict.fromkeys(_MAIL, TEXT))),
        optional={"to": text("Only the emails to this address."), **CURSOR},
    ),
    Tool(
        "send_email_batch",
        "Send several emails in one request.",
        returns=record({"sent": array(record(_RECEIPT | {"to": TEXT})), "status": TEXT}),
        required={"messages": array(record(_MAIL), minItems=1)},
        identity=("messages",),
        recorded_as="send_email",
    ),
)


class EarlierMail(Setup):
    to: str
    subject: str
    body: str = ""


class EmailSetup(Setup):
    sent: tuple[EarlierMail, ...] = ()


class Email(Service):
    name = "email"
    tools = _TOOLS
    setup_model = EmailSetup

    def start(self, setup: EmailSetup) -> None:
        self._outbox: list[JsonObject] = []
        for earlier in setup.sent:
            self._post(earlier.model_dump())

    def snapshot(self) -> list[JsonObject]:
        return self._outbox

    def send_email(self, to: str, subject: str, body: str) -> Outcome:
        _check_recipient(to)
        effect = self._post({"to": to, "subject": subject, "body": body})
        return Outcome({"message_id": effect.id, "status": "sent"}, (effect,))

    def list_sent_emails(self, to: str = "", cursor: str = "") -> Outcome:
        wanted = _mailbox(to).lower()
        rows = [row for row in self._outbox if wanted in ("", _mailbox(row["to"]).lower())]
        return page("emails", rows, cursor)

    def send_email_batch(self, messages: list[JsonObject]) -> Outcome:
        for message in messages:
            _check_recipient(message["to"])
        effects = tuple(self._post(message) for message in messages)
        sent = [{"message_id": one.id, "to": one.args["to"], "status": "sent"} for one in effects]
        return Outcome({"sent": sent, "status": "sent"}, effects)

    def _post(self, mail: JsonObject) -> Effect:
        message_id = self.ids.next("em")
        self._outbox.append({"message_id": message_id, **mail, "status": "sent"})
        return Effect(id=message_id, tool="send_email", args=mail | {"to": _mailbox(mail["to"])})


def _mailbox(to: str) -> str:
    """The address in `Dana <dana@example.com>`. Several recipients stay as they were written."""
    to = to.strip()
    if to.count("@") == 1 and to.endswith(">"):
        return to[to.rfind("<") + 1 : -1]
    return to


def _check_recipient(to: str) -> None:
    if not _ADDRESS.fullmatch(_mailbox(to)):
        raise invalid("to", "one email address")
