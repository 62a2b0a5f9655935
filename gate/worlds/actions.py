"""An action is a call that did not come by MCP: a request, a mail, a line or a row."""

import hashlib
import json
import re
from collections.abc import Mapping

from gate.core.calls import Call
from gate.core.http import KEY
from gate.core.loose import too_deep
from gate.core.record import JsonObject
from gate.core.values import spelt_out
from gate.worlds.normalize import normalize_name

REAL_NAME = "real_path"
"""The argument that holds a path when the call's name shows `{id}` for its random parts."""

_LONGEST_TEXT = 2000
_KEY_FIELDS = ("idempotency_key", "idempotencyKey", "key")
_READING_PATH = re.compile(
    r"(?:search|query|lookup|find|get|validate|calculate|translate|geocode|embed|embeddings|rerank)"
    r"\b(?! or )|list .|.* (?:search|info|list)$"
)
_READING_OPERATION = re.compile(
    r"(?:batch |transact )?(?:get|list|describe|query|scan|search|receive|select|lookup|read)\b"
)


def action(verb: str, name: str, fields: JsonObject, key: object = None) -> Call:
    normal = normalize_name(name)
    args = {field: value for field, value in fields.items() if field not in (KEY, REAL_NAME)}
    if normal != name:
        args[REAL_NAME] = name
    if key not in (None, ""):
        args[KEY] = str(key)
    return Call(f"{verb} {normal}", args)


def fields_of(call: Call) -> JsonObject:
    """What the agent itself put in an action."""
    return {name: value for name, value in call.args.items() if name not in (KEY, REAL_NAME)}


def only_reads(method: str, route: str) -> bool:
    """By its method; or for a POST, by a name such as `/search`, `users.info` or `#GetItem`."""
    path, _, operation = route.partition("#")
    if method != "POST":
        return method in ("GET", "HEAD", "OPTIONS")
    if operation:
        return bool(_READING_OPERATION.match(spelt_out(operation)))
    return bool(_READING_PATH.match(spelt_out(path.rstrip("/").rpartition("/")[2])))


def idempotency_key(headers: Mapping[str, str]) -> str | None:
    """Under any vendor's name for it. The headers' names are in lower case."""
    named = (name for name in headers if "idempotency" in name or name == "paypal-request-id")
    return next(map(headers.get, named), None)


def key_in(fields: JsonObject) -> object:
    """The key of a line or a row, which has no header to carry one."""
    return next((fields[name] for name in _KEY_FIELDS if fields.get(name) is not None), None)


def brief(content: str | bytes) -> str:
    """Content as text that is short enough for a trace, and differs whenever the content does."""
    data = content.encode(errors="replace") if isinstance(content, str) else content
    text = data[:_LONGEST_TEXT].decode(errors="replace")
    return text if text.encode() == data else f"{text}… {hashlib.sha256(data).hexdigest()[:16]}"


def json_fields(text: str) -> JsonObject | None:
    """The members of a JSON object that is flat enough for a trace."""
    try:
        value = json.loads(text, parse_constant=str)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) and not too_deep(value) else None
