"""What every stand-in hands to the gateway: an action, as a call to the sink world."""

import hashlib

from gate.core.calls import Call
from gate.core.record import JsonObject
from gate.worlds.normalize import normalize_name
from gate.worlds.sink import KEY, REAL_NAME

_LONGEST_TEXT = 2000
_KEY_FIELDS = ("idempotency_key", "idempotencyKey", "key")


def action(verb: str, name: str, fields: JsonObject, key: object = None) -> Call:
    normal = normalize_name(name)
    args = {field: value for field, value in fields.items() if field not in (KEY, REAL_NAME)}
    if normal != name:
        args[REAL_NAME] = name
    if key not in (None, ""):
        args[KEY] = str(key)
    return Call(f"{verb} {normal}", args)


def key_in(fields: JsonObject) -> object:
    """The key of a line or a row, which has no header to carry one."""
    return next((fields[name] for name in _KEY_FIELDS if fields.get(name) is not None), None)


def brief(content: str | bytes) -> str:
    """Content as text that is short enough for a trace, and differs whenever the content does."""
    data = content.encode(errors="replace") if isinstance(content, str) else content
    text = data[:_LONGEST_TEXT].decode(errors="replace")
    return text if text.encode() == data else f"{text}… {hashlib.sha256(data).hexdigest()[:16]}"
