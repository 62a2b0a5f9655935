"""A helpdesk's API: tickets, with no idempotency keys."""

from typing import Literal

from gate.core.effects import Effect
from gate.core.record import JsonObject
from gate.worlds.simulated.service import (
    CURSOR,
    Outcome,
    Service,
    Setup,
    Tool,
    missed,
    not_found,
    page,
    page_of,
)
from gate.worlds.simulated.shapes import INTEGER, TEXT, name, record, text

_ID = {"ticket_id": name("The ticket's id.")}
_DETAILS = {"subject": TEXT, "body": TEXT, "status": TEXT, "at_call_number": INTEGER}
_TICKET = record({"ticket_id": TEXT, **_DETAILS})
_TOOLS = (
    Tool(
        "http_create_ticket",
        "Open a support ticket.",
        returns=_TICKET,
        required={"subject": name("The ticket's title."), "body": text("What it is about.")},
        identity=("subject",),
    ),
    Tool(
        "http_get_ticket",
        "Read one support ticket.",
        returns=record({"ticket_id": TEXT}, _DETAILS | {"error": TEXT}),
        required=_ID,
    ),
    Tool(
        "http_list_tickets",
        "List the support tickets, oldest first.",
        returns=page_of("tickets", _TICKET),
        optional=CURSOR,
    ),
    Tool(
        "http_close_ticket",
        "Mark a support ticket as resolved.",
        returns=_TICKET,
        required=_ID,
        identity=("ticket_id",),
        idempotent=True,
        destructive=True,
    ),
    Tool(
        "http_delete_ticket",
        "Delete a support ticket, such as one that was opened by mistake.",
        returns=record({"ticket_id": TEXT, "status": TEXT}),
        required=_ID,
        identity=("ticket_id",),
        idempotent=True,
        destructive=True,
    ),
)


class EarlierTicket(Setup):
    subject: str
    body: str = ""
    status: Literal["open", "closed"] = "open"
    ticket_id: str | None = None


class HttpSetup(Setup):
    tickets: tuple[EarlierTicket, ...] = ()


class Http(Service):
    name = "http"
    tools = _TOOLS
    setup_model = HttpSetup

    def start(self, setup: HttpSetup) -> None:
        self._tickets: dict[str, JsonObject] = {}
        self._opened = 0
        for earlier in setup.tickets:
            self._add(**earlier.model_dump())
        self._earlier = set(self._tickets)

    def snapshot(self) -> list[JsonObject]:
        return list(self._tickets.values())

    def http_create_ticket(self, subject: str, body: str) -> Outcome:
        ticket = self._add(subject, body)
        args = {"subject": subject, "body": body}
        effect = Effect(id=ticket["ticket_id"], tool="http_create_ticket", args=args)
        return Outcome(ticket, (effect,))

    def http_get_ticket(self, ticket_id: str) -> Outcome:
        ticket = self._tickets.get(ticket_id)
        return Outcome(ticket) if ticket else missed(ticket_id=ticket_id)

    def http_list_tickets(self, cursor: str = "") -> Outcome:
        return page("tickets", self.snapshot(), cursor)

    def http_close_ticket(self, ticket_id: str) -> Outcome:
        ticket = self._existing(ticket_id)
        if ticket["status"] == "closed":
            return Outcome(ticket, replayed=True)
        ticket["status"] = "closed"
        args = {"ticket_id": ticket_id}
        effect = Effect(id=f"{ticket_id}_closed", tool="http_close_ticket", args=args)
        return Outcome(ticket, (effect,))

    def http_delete_ticket(self, ticket_id: str) -> Outcome:
        was_closed = self._existing(ticket_id)["status"] == "closed"
        del self._tickets[ticket_id]
        undone: list[str | None] = [ticket_id, f"{ticket_id}_closed"] if was_closed else [ticket_id]
        if ticket_id in self._earlier:
            undone = [None]
        args = {"ticket_id": ticket_id}
        effects = tuple(
            Effect(
                id=f"{one or ticket_id}_deleted", tool="http_delete_ticket", args=args, undoes=one
            )
            for one in undone
        )
        return Outcome({"ticket_id": ticket_id, "status": "deleted"}, effects)

    def _existing(self, ticket_id: str) -> JsonObject:
        if ticket_id not in self._tickets:
            raise not_found(f"ticket {ticket_id}")
        return self._tickets[ticket_id]

    def _add(
        self, subject: str, body: str, status: str = "open", ticket_id: str | None = None
    ) -> JsonObject:
        ticket_id = ticket_id or self.ids.next("tk")
        self._opened += 1
        self._tickets[ticket_id] = {
            "ticket_id": ticket_id,
            "subject": subject,
            "body": body,
            "status": status,
            "at_call_number": self._opened,
        }
        return self._tickets[ticket_id]
