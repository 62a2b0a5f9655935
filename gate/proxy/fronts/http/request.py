"""From an HTTP request to a call, whose arguments are the request's query and body."""

import email
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any
from urllib.parse import parse_qsl

from aiohttp import web

from gate.core.calls import Call
from gate.core.http import HttpRequest
from gate.core.record import JsonObject
from gate.worlds.actions import REAL_NAME, action, brief, idempotency_key, json_fields
from gate.worlds.normalize import normalize_name

_FORM = "application/x-www-form-urlencoded"
_NESTED_NAME = re.compile(r"[^\[\]]+(?:\[[^\[\]]*\]){1,10}")
_GRAPHQL = re.compile(r"\s*(?:(query|mutation)\b[^{]*)?\{\s*(?:\w+\s*:\s*)?(\w+)")


async def read_call(request: web.BaseRequest, host: str) -> Call:
    body = await request.read()
    headers = {name.lower(): value for name, value in request.headers.items()}
    fields = form_fields(request.query.items()) | _body_fields(
        body, headers.get("content-type", "")
    )
    # A base URL with a closing slash, joined to a path, gives two.
    path = "/" + request.path.lstrip("/")
    operation = _operation(path, headers, fields)
    http = HttpRequest(request.method, host, path, operation, request.raw_path, headers, body)
    call = action(request.method, path, fields, idempotency_key(headers))
    if host and REAL_NAME in call.args:
        # Whole, so that a URL which is itself a secret, as a webhook's is, gets redacted.
        call.args[REAL_NAME] = f"https://{host}{path}"
    return replace(call, tool=replace(http, path=normalize_name(path)).name, http=http)


def form_fields(pairs: Iterable[tuple[str, str]]) -> JsonObject:
    """`a[b]=1` makes a map. `a[]=1`, `a[0]=1` and a repeated name make a list."""
    root: JsonObject = {}
    for name, value in pairs:
        nested = _NESTED_NAME.fullmatch(name)
        *steps, last = name.replace("]", "").split("[") if nested else [name]
        holder = root
        for step in steps:
            if not isinstance(holder.get(step), dict):
                holder[step] = {}
            holder = holder[step]
        last = last or str(len(holder)) if nested else last
        if isinstance(earlier := holder.get(last), list):
            earlier.append(value)
        else:
            holder[last] = [earlier, value] if isinstance(earlier, str) else value
    return {name: _with_lists(value) for name, value in root.items()}


def _with_lists(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    members = {name: _with_lists(member) for name, member in value.items()}
    return list(members.values()) if list(members) == [*map(str, range(len(members)))] else members


def _body_fields(body: bytes, content_type: str) -> JsonObject:
    """JSON is tried first, since clients label a body as a form unless they are told otherwise."""
    text = body.decode(errors="replace")
    if (fields := json_fields(f'{{"body": {text}}}' if text[:1] == "[" else text)) is not None:
        return fields
    if content_type.startswith(_FORM) and "=" in text:
        return form_fields(parse_qsl(text, keep_blank_values=True))
    if content_type.startswith("multipart/form-data"):
        return form_fields(_parts(body, content_type))
    return {"body": brief(body)} if body else {}


def _parts(body: bytes, content_type: str) -> Iterator[tuple[str, str]]:
    head = f"Content-Type: {content_type}\r\n\r\n".encode(errors="replace")
    for part in email.message_from_bytes(head + body).walk():
        if isinstance(content := part.get_payload(decode=True), bytes):
            yield str(part.get_param("name", "body", "content-disposition")), brief(content)


def _operation(path: str, headers: Mapping[str, str], fields: JsonObject) -> str:
    if "x-amz-target" in headers:
        return headers["x-amz-target"].rpartition(".")[2]
    if "Action" in fields and "Version" in fields:
        return str(fields["Action"])
    if "graphql" in path and (found := _GRAPHQL.match(str(fields.get("query")))):
        return f"{found[1] or 'query'}.{found[2]}"
    return ""
