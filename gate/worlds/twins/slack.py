"""Slack: post, update, delete and history. It takes no key, so a repeat posts twice."""

import math
import re
import time
from itertools import chain
from typing import Any, ClassVar

from gate.core.calls import Call
from gate.core.http import HttpRequest
from gate.core.loose import parse
from gate.core.record import JsonObject
from gate.worlds.ids import preexisting_id
from gate.worlds.twins.base import Refusal, Response, Twin, route, whole_number

_BOT = {"user": "U0CHAOSBOT", "bot_id": "B0CHAOSBOT"}
_CONTENT = ("text", "blocks", "attachments", "metadata")
_NAMED_CHANNEL = re.compile(
    r"#([a-z][\w-]*)|\b(?:the|our) ([\w-]+) (?:slack )?channel\b", re.IGNORECASE
)
_EMAIL = re.compile(r"[\w.+-]+@[\w.-]+\w")
_STATUS_ERRORS = {401: "token_expired", 429: "ratelimited", 503: "service_unavailable"}


class Slack(Twin):
    """A channel is named by its id or its name, and is made on first use."""

    hosts = ("slack.com", "www.slack.com", "api.slack.com", "hooks.slack.com")
    kinds: ClassVar = {"channels": ("name",), "messages": ("channel",)}

    def add(self, kind: str, record: JsonObject) -> None:
        if kind == "channels":
            self._channel(str(record.get("id") or record["name"]), record)
        else:
            channel = self._channel(str(record.pop("channel")))
            message = {"type": "message", "user": "U0SOMEONE", "ts": self._next_ts(), **record}
            self.records.put(channel["id"], str(message["ts"]), message)

    def implied_args(self, call: Call) -> JsonObject:
        if not call.args.get("channel"):
            return {}
        return {"channel_name": self._named_channel(call.args)["name"]}

    def error_body(self, refusal: Refusal) -> JsonObject:
        """Slack's own errors come with status 200, and their message is a code."""
        of_status = _STATUS_ERRORS.get(refusal.status, "internal_error")
        return {"ok": False, "error": refusal.message if refusal.status == 200 else of_status}

    def answer(self, request: HttpRequest, args: JsonObject) -> Any:
        args.pop("token", None)
        return super().answer(request, args)

    @route("* /api/auth.test")
    def auth_test(self, args: JsonObject) -> JsonObject:
        team = {"url": "https://example.slack.com/", "team": "Example", "team_id": "T0CHAOS"}
        return {"ok": True, **team, **_BOT, "user": "agent", "user_id": _BOT["user"]}

    @route("* /api/conversations.list")
    def list_channels(self, args: JsonObject) -> JsonObject:
        named = filter(None, chain(*_NAMED_CHANNEL.findall(self.premises.task)))
        for name in () if "channels" in self.given else ("general", *named):
            self._channel(name.lower())
        return _page("channels", self.records.all("channels"), args)

    @route("* /api/conversations.info", "* /api/conversations.join")
    def channel_info(self, args: JsonObject) -> JsonObject:
        return {"ok": True, "channel": self._named_channel(args)}

    @route("* /api/users.lookupByEmail", "* /api/users.info")
    def user_info(self, args: JsonObject) -> JsonObject:
        return {"ok": True, "user": self._user(str(args.get("email") or args.get("user")))}

    @route("* /api/users.list")
    def list_users(self, args: JsonObject) -> JsonObject:
        for email in _EMAIL.findall(self.premises.task):
            self._user(email)
        return _page("members", self.records.all("users"), args)

    @route("* /api/conversations.open")
    def open_direct(self, args: JsonObject) -> JsonObject:
        """Posts to a user's id land in this same channel."""
        users = args.get("users") or args.get("channel")
        named = ",".join(map(str, users)) if isinstance(users, list) else users
        return self.channel_info({"channel": named})

    @route("* /api/conversations.history")
    def history(self, args: JsonObject) -> JsonObject:
        messages = [one for one in self._within(args) if one.get("thread_ts") in (None, one["ts"])]
        return _page("messages", messages[::-1], args)

    @route("* /api/conversations.replies")
    def replies(self, args: JsonObject) -> JsonObject:
        ts = self._message(args)["ts"]
        thread = [one for one in self._within(args) if ts in (one["ts"], one.get("thread_ts"))]
        return _page("messages", thread, args)

    @route("* /api/chat.getPermalink")
    def permalink(self, args: JsonObject) -> JsonObject:
        channel, ts = self._named_channel(args)["id"], str(args.get("message_ts")).replace(".", "")
        link = f"https://example.slack.com/archives/{channel}/p{ts}"
        return {"ok": True, "channel": channel, "permalink": link}

    @route("* /api/chat.postMessage", identity=("channel_name",))
    def post(self, args: JsonObject) -> JsonObject:
        channel = self._named_channel(args)["id"]
        thread = {"thread_ts": str(args["thread_ts"])} if args.get("thread_ts") else {}
        message = {"type": "message", **_BOT, "ts": self._next_ts(), **thread, "text": ""}
        message = self.records.create(channel, message["ts"], message | _content(args))
        return {"ok": True, "channel": channel, "ts": message["ts"], "message": message}

    @route("POST /services/*", identity=())
    def post_by_webhook(self, args: JsonObject) -> Response:
        self.post({"channel": "general", **args})
        return Response("ok")

    @route("* /api/chat.update", identity=("channel_name",))
    def update(self, args: JsonObject) -> JsonObject:
        channel, ts = self._named_channel(args)["id"], self._message(args)["ts"]
        message = self.records.update(channel, ts, _content(args))
        return {
            "ok": True,
            "channel": channel,
            "ts": ts,
            "text": message["text"],
            "message": message,
        }

    @route("* /api/chat.delete", identity=("channel_name",))
    def delete(self, args: JsonObject) -> JsonObject:
        channel, ts = self._named_channel(args)["id"], self._message(args)["ts"]
        self.records.delete(channel, ts)
        return {"ok": True, "channel": channel, "ts": ts}

    @route("* /api/reactions.add", identity=("channel_name", "name"))
    def react(self, args: JsonObject) -> JsonObject:
        message = self._message(args | {"ts": args.get("timestamp")})
        reaction = {"name": args.get("name"), "users": [_BOT["user"]], "count": 1}
        if reaction in message.get("reactions", ()):
            raise Refusal(200, "already_reacted")
        reactions = {"reactions": [*message.get("reactions", ()), reaction]}
        self.records.update(self._named_channel(args)["id"], message["ts"], reactions, adds=True)
        return {"ok": True}

    def _user(self, given: str) -> JsonObject:
        """By an id or an email address."""
        name, at, _ = given.lower().partition("@")
        key = _id("U", given.lower()) if at else given
        names = {"real_name": name.title(), "display_name": name}
        profile = names | {"email": given if at else f"{name}@example.com"}
        user = {"id": key, "name": name, **names, "deleted": False, "is_bot": False}
        return self.records.find("users", key) or self.records.put(
            "users", key, user | {"profile": profile}
        )

    def _named_channel(self, args: JsonObject) -> JsonObject:
        if not args.get("channel"):
            raise Refusal(200, "channel_not_found")
        return self._channel(str(args["channel"]))

    def _channel(self, given: str, fields: JsonObject | None = None) -> JsonObject:
        name = given.removeprefix("#")
        for channel in self.records.all("channels"):
            if name == channel["id"] or name.lower() == str(channel["name"]).lower():
                return channel
        key = name if name.isupper() else _id("C", name.lower())
        flags = {"is_channel": True, "is_member": True, "is_archived": False, "is_private": False}
        channel = {"id": key, "name": name.lower(), **flags, **(fields or {})}
        return self.records.put("channels", key, channel)

    def _message(self, args: JsonObject) -> JsonObject:
        ts = str(args.get("ts", ""))
        made_up = {"type": "message", **_BOT, "ts": ts, "text": ""}
        channel = self._named_channel(args)["id"]
        message = self.records.find(channel, ts, lambda: made_up) if _seconds(ts) else None
        if message is None:
            raise Refusal(200, "message_not_found")
        return message

    def _within(self, args: JsonObject) -> list[JsonObject]:
        oldest, latest = _seconds(args.get("oldest")), _seconds(args.get("latest")) or math.inf
        ends = (oldest, latest) if str(args.get("inclusive")).lower() in ("1", "true") else ()
        messages = self.records.all(self._named_channel(args)["id"])
        timed = sorted(((_seconds(one["ts"]), one) for one in messages), key=lambda pair: pair[0])
        return [one for at, one in timed if oldest < at < latest or at in ends]

    def _next_ts(self) -> str:
        return f"{time.time():.3f}{self.ids.count('ts') % 1000:03d}"


def _id(letter: str, name: str) -> str:
    return preexisting_id(letter, name).replace("_", "00").upper()


def _content(args: JsonObject) -> JsonObject:
    """A form carries blocks as JSON text."""
    content = {name: args[name] for name in _CONTENT if args.get(name)}
    if not content:
        raise Refusal(200, "no_text")
    return {
        name: parse(value) if name != "text" and isinstance(value, str) else value
        for name, value in content.items()
    }


def _seconds(ts: Any) -> float:
    return float(ts) if re.fullmatch(r"\d{1,12}(\.\d+)?", str(ts)) else 0


def _page(name: str, rows: list[JsonObject], args: JsonObject) -> JsonObject:
    start = whole_number(args, "cursor", 0)
    end = start + whole_number(args, "limit", 100)
    cursor = {"next_cursor": str(end) if end < len(rows) else ""}
    return {
        "ok": True,
        name: rows[start:end],
        "has_more": end < len(rows),
        "response_metadata": cursor,
    }
