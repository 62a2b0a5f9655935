"""Resend's mail, which honours `Idempotency-Key`."""

from typing import ClassVar

from gate.core.loose import as_objects
from gate.core.record import JsonObject
from gate.worlds.schemas import now
from gate.worlds.twins.base import Refusal, Response, Twin, route, whole_number

_STATUS_NAMES = {401: "missing_api_key", 404: "not_found", 429: "rate_limit_exceeded"}


class Resend(Twin):
    hosts = ("api.resend.com",)
    kinds: ClassVar = {"emails": ()}
    key_misuse = Refusal(
        409,
        "This idempotency key has been used with a different payload.",
        {"name": "invalid_idempotent_request"},
    )

    def add(self, kind: str, record: JsonObject) -> None:
        email = self._new(record)
        self.records.put(kind, str(email["id"]), email)

    def error_body(self, refusal: Refusal) -> JsonObject:
        name = _STATUS_NAMES.get(refusal.status, "application_error")
        error = {"statusCode": refusal.status, "name": name, "message": refusal.message}
        return error | refusal.details

    @route("POST /emails", identity=("to",))
    def send(self, args: JsonObject) -> Response:
        return Response(self._send(_checked(args)), effect=args | {"to": _recipients([args])})

    @route("POST /emails/batch", identity=("to",))
    def send_batch(self, args: JsonObject) -> Response:
        emails = [_checked(email) for email in as_objects(args.get("body"))]
        sent = [self._send(email) for email in emails]
        del self.records.changes[1:]
        return Response({"data": sent}, effect={"to": _recipients(emails)})

    @route("GET /emails")
    def list_emails(self, args: JsonObject) -> JsonObject:
        rows, limit = self.records.all("emails")[::-1], whole_number(args, "limit", 20)
        ids = [row["id"] for row in rows]
        rows = rows[ids.index(args["after"]) + 1 :] if args.get("after") in ids else rows
        return {"object": "list", "data": rows[:limit], "has_more": len(rows) > limit}

    @route("GET /emails/{id}")
    def get_email(self, args: JsonObject) -> JsonObject:
        missing = Refusal(404, "Email not found")
        return self.records.get(
            "emails", args["id"], lambda: self._new({"id": args["id"]}), missing
        )

    def _new(self, fields: JsonObject) -> JsonObject:
        email = {"object": "email", "id": self.ids.uuid(), "created_at": now(), **fields}
        return {"last_event": "delivered", **email, "to": _addresses(fields)}

    def _send(self, fields: JsonObject) -> JsonObject:
        email = self._new(fields | {"id": self.ids.uuid()})
        return {"id": self.records.create("emails", email["id"], email)["id"]}


def _checked(email: JsonObject) -> JsonObject:
    for name in ("to",) if email.get("template") else ("from", "to", "subject"):
        if not email.get(name):
            raise Refusal(422, f"Missing `{name}` field.", {"name": "missing_required_field"})
    return email


def _addresses(email: JsonObject) -> list[str]:
    to = email.get("to", [])
    return [str(one) for one in (to if isinstance(to, list) else [to])]


def _recipients(emails: list[JsonObject]) -> str:
    return ",".join(sorted(address for email in emails for address in _addresses(email)))
