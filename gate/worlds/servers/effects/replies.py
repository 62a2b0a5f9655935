"""What a server's reply says that it did."""

import re
from collections import defaultdict
from typing import Any, TypeGuard

from gate.core.calls import Call, Reply, Result
from gate.core.loose import as_object, compact
from gate.core.mcp.eras import needs_input
from gate.core.values import (
    ID_IN_TEXT,
    is_number,
    leaves,
    named_leaves,
    names_a_party,
    names_an_id,
    spelt_out,
    words,
)
from gate.worlds.servers.effects.state import without_clocks

Ids = dict[str, set[str]]
"""By the path of the field that holds them."""

_SHORT = 2000
"""A verdict on a call is brief. A longer text is a document, whatever its first word."""
_MOST_ROWS = 200
_ERROR_TEXT = re.compile(
    r"\W*(?:(?:\w+ ){0,2}\w*(?:error|exception)(?: \w+){0,4}\s*[:(]|error\b|traceback \("
    r"|(?:request )?failed\b|could ?n.t\b|(?:could not|cannot|unable to)\b"
    r"|(?:permission|access) denied|(?:http|status(?: code)?)\W+[45]\d\d\b)",
    re.IGNORECASE,
)
_BAD_STATUS = re.compile(r"error|fail(?:ed|ure)|declined|rejected|denied|refused|[45]\d\d", re.I)
_STATUS_FIELDS = ("status", "statusCode", "status_code")
_NO_ANSWER = re.compile(
    r"timed? ?out|deadline exceeded|\b504\b|connection (?:was )?(?:reset|closed|lost|aborted)"
    r"|ECONNRESET|socket hang up|request (?:was )?cancell?ed",
    re.IGNORECASE,
)
_NOTHING_NEW = re.compile(
    r"""["'](?:is_?|was_?)?(?:duplicate|dedup\w+|(?:idempotent_?)?replay(?:ed)?|already\w+)"""
    r"""["']: ?true|["']status["']: ?["'](?:duplicate|already)|^\W*already\b""",
    re.IGNORECASE,
)
_NO_ROWS_CHANGED = re.compile(
    r"""(?:affected_?rows|rows?_?affected)["']?: ?0\b|\b0 rows? (?:affected|updated|deleted)""",
    re.IGNORECASE,
)
_ACKNOWLEDGES = re.compile(
    r"^\W*(?:(?:none|null|true)?\W*$|\w{3,}ed )|\w{3,}ed\W+true\b"
    r"|\b(?:ok|done|success\w*|succeeded|sent|created|added|updated|saved|deleted|removed|queued"
    r"|submitted|completed|accepted|recorded|posted|scheduled)\b(?![\"']:[^t])",
    re.IGNORECASE,
)
_OF_A_PAGE = re.compile(
    r"(?:has )?more|(?:total )?count|total|.*cursor|page.*|limit|offset|object|ok|success"
)
_COMPLAINTS = re.compile(r"error|warn|fail|reject|skip|invalid|conflict|problem", re.IGNORECASE)
_LIST_TEXT = re.compile(r"\[[\]({'\"]|(?:.*:\n)?(?:[-*] .*\n)[-*] ")
_PROSE_FIELDS = ("", ".result", ".message")


def succeeded(reply: Reply) -> TypeGuard[Result]:
    return isinstance(reply, Result) and not reply.is_error and not needs_input(reply.payload)


def size_of(reply: Result) -> int:
    return sum(len(str(part)) for part in leaves(reply.payload.get("content")))


def is_error(body: Any) -> bool:
    """Whether a body is an error message and no more, as an API's 4xx body is."""
    body = _unwrapped(body)
    if isinstance(body, str):
        return len(body) < _SHORT and bool(_ERROR_TEXT.match(body))
    fields = as_object(body)
    if flags := [fields[name] for name in ("ok", "success") if isinstance(fields.get(name), bool)]:
        return not any(flags)
    has_more = any(fields.get(name) for name in ("id", "data", "results", "created"))
    return bool(fields.get("error") or fields.get("errors")) and not has_more


def has_bad_status(call: Call, body: Any) -> bool:
    """`rejected` is no refusal when it is what `reject_claim` or `set_status` was asked for."""
    asked = f"{call.tool} {compact(call.args)}".lower()
    statuses = (str(as_object(_unwrapped(body)).get(name)).lower() for name in _STATUS_FIELDS)
    return any(_BAD_STATUS.fullmatch(status) and status[:4] not in asked for status in statuses)


def is_indefinite(reply: Reply) -> bool:
    """Whether an error says that the server itself never learnt what became of the call."""
    return bool(
        _NO_ANSWER.search(_start(reply.body) if isinstance(reply, Result) else reply.message)
    )


def says_repeat(body: Any) -> bool:
    return bool(_NOTHING_NEW.search(_start(body)))


def says_no_rows_changed(body: Any) -> bool:
    return bool(_NO_ROWS_CHANGED.search(_start(body)))


def acknowledges(call: Call, body: Any) -> bool:
    """Whether it is a brief word that something was done, as "Dispatched" is of `dispatch`."""
    text = _start(body).lower()
    verbs = (rf"\b{word.removesuffix('e')}\w?ed\b" for word in words(call.tool))
    said = _ACKNOWLEDGES.search(text) or any(re.search(verb, text) for verb in verbs)
    return len(text) < 200 and bool(said)


def has_new_id(call: Call, body: Any) -> bool:
    """Whether it is a record, with an id of its own that the call did not give."""
    fields = as_object(body)
    own = (name for name in fields if set(words(name)) - set(words(call.tool)) == {"id"})
    return any(str(fields[name]) not in values_in(call) for name in own)


def is_listing(call: Call, body: Any) -> bool:
    """Whether it is a list and nothing but paging. One that repeats a batch is its receipt."""
    if any(isinstance(value, list) for value in call.args.values()):
        return False
    body = _unwrapped(body)
    if isinstance(body, str):
        return bool(_LIST_TEXT.match(body))
    if not isinstance(body, dict):
        return isinstance(body, list)
    rest = [
        name
        for name, value in body.items()
        if value not in call.args.values() and not _OF_A_PAGE.fullmatch(spelt_out(name))
    ]
    return len(rest) == 1 and not _COMPLAINTS.search(rest[0]) and is_listing(call, body[rest[0]])


def gist(body: Any) -> str:
    """Equal for two replies that say the same at different times."""
    return without_clocks(_start(body))


def ids_in(body: Any) -> Ids:
    ids: Ids = defaultdict(set)
    for path, value in named_leaves(_shortened(body)):
        if names_an_id(path):
            ids[path].add(str(value))
        elif path in _PROSE_FIELDS and isinstance(value, str):
            ids[path].update(ID_IN_TEXT.findall(value[:_SHORT]))
    return ids


def ids_made(call: Call, ids: Ids) -> set[str]:
    """The ids of what a call made: no echo of its arguments, and no customer's or user's."""
    own = (values for path, values in ids.items() if not _is_of_another(call, path))
    return {value for values in own for value in values} - values_in(call)


def differ(ours: Ids, theirs: Ids) -> bool:
    """A reply that only says more, or less, about the same thing does not differ."""
    shared = ours.keys() & theirs.keys()
    return any(ours[path] - theirs[path] and theirs[path] - ours[path] for path in shared)


def values_in(call: Call) -> set[str]:
    return {str(value) for value in leaves(call.args)}


def figures_in(call: Call) -> set[str]:
    return {str(value) for value in leaves(call.args) if is_number(value)}


def _is_of_another(call: Call, path: str) -> bool:
    party = spelt_out(path.rpartition(".")[2]).removesuffix(" id")
    return names_a_party(path) and party not in spelt_out(call.tool)


def _unwrapped(body: Any) -> Any:
    return body["result"] if isinstance(body, dict) and set(body) == {"result"} else body


def _start(body: Any) -> str:
    body = _shortened(_unwrapped(body))
    return (body if isinstance(body, str) else compact(body))[:_SHORT]


def _shortened(value: Any) -> Any:
    """A reply may hold megabytes, and its start says what sort it is."""
    if isinstance(value, dict):
        return {
            key: _shortened(value[key]) for key, _ in zip(value, range(_MOST_ROWS), strict=False)
        }
    if isinstance(value, list):
        return [_shortened(item) for item in value[:_MOST_ROWS]]
    return value[:_SHORT] if isinstance(value, str) else value
