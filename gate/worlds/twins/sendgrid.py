"""SendGrid's mail. It takes no key, so a repeat sends twice."""

import re
from typing import ClassVar

from gate.core.loose import as_objects, object_at
from gate.core.record import JsonObject
from gate.worlds.twins.base import Refusal, Response, Twin, route, whole_number

_CLAUSE = re.compile(r"""(\w+)\s*=\s*["'](.*?)["']""")


class SendGrid(Twin):
    hosts = ("api.sendgrid.com", "api.eu.sendgrid.com")
    kinds: ClassVar = {"messages": ()}

    def add(self, kind: str, record: JsonObject) -> None:
        record = {"msg_id": self.ids.next("sg"), "status": "delivered", **record}
        self.records.put(kind, str(record["msg_id"]), record)

    def error_body(self, refusal: Refusal) -> JsonObject:
        return {"errors": [{"message": refusal.message, "field": None, **refusal.details}]}

    @route("POST /v3/mail/send", identity=("to",))
    def send(self, args: JsonObject) -> Response:
        copies = as_objects(args.get("personalizations"))
        to = [str(one.get("email")) for copy in copies for one in as_objects(copy.get("to"))]
        sender = object_at(args, "from").get("email")
        for name, value in (("personalizations", to), ("from.email", sender)):
            if not value:
                raise Refusal(400, f"The {name} field is required.", {"field": name})
        subject = copies[0].get("subject") or args.get("subject")
        body = "\n".join(str(part.get("value")) for part in as_objects(args.get("content")))
        key, recipients = self.ids.next("sg"), ",".join(sorted(to))
        message = {"msg_id": key, "from_email": sender, "to_email": recipients, "subject": subject}
        self.records.create("messages", key, message | {"status": "delivered"})
        effect = {"to": recipients, "subject": subject, "body": body}
        return Response(None, 202, {"X-Message-Id": key}, effect)

    @route("GET /v3/messages")
    def list_messages(self, args: JsonObject) -> JsonObject:
        """The Email Activity API, with a query of `field="value"` clauses."""
        where = dict(_CLAUSE.findall(str(args.get("query", ""))))
        rows = [
            row
            for row in self.records.all("messages")[::-1]
            if all(str(row.get(name, value)) == value for name, value in where.items())
        ]
        return {"messages": rows[: whole_number(args, "limit", 10)]}

    @route("GET /v3/messages/{id}")
    def get_message(self, args: JsonObject) -> JsonObject:
        made_up = {"msg_id": args["id"], "status": "delivered"}
        return self.records.get("messages", args["id"], made_up.copy, Refusal(404, "not found"))
