"""What a server did, when its replies are the only evidence."""

import re
from collections import defaultdict
from typing import TypeGuard

from gate.core.calls import Call, Reply, Result
from gate.core.loose import as_object, object_at
from gate.core.mcp.eras import needs_input
from gate.core.record import JsonObject
from gate.core.values import (
    ID_IN_TEXT,
    canonical,
    is_number,
    leaves,
    named_leaves,
    names_an_id,
    spelt_out,
    words,
)
from gate.worlds.base import Traits
from gate.worlds.servers.spec import ToolSpec

_KEY_NAME = re.compile(
    r".*(idempoten(cy|ce|t)|dedup(e|lication)?)(key|token|id)|client(request)?token|clientrequestid"
)
_KEY_IF_SO_DESCRIBED = re.compile(r".*(key|token|nonce)|(request|operation|client)id")
_KEY_DESCRIPTION = re.compile(r"idempoten|de-?dup", re.IGNORECASE)
_KEY_IF_HONOURED = re.compile(r"(request|operation)(id|key)|nonce")
_REPLAY_FLAG = re.compile(r"(is|was)?(duplicate|dedup\w+|(idempotent)?replay(ed)?|already\w+)")
_REHEARSAL = re.compile(r"dryrun|validateonly")
_SETS_A_STATE = re.compile(
    r"(?:set|upsert|enable|disable|mark)\b(?!.*\b(?:and|up|aside|reminder|alarm|timer|alert)s?\b)"
)
_UNDOING = {"void", "cancel", "reverse", "revert", "undo", "refund", "delete", "remove"}
_PROSE_FIELDS = ("", ".result", ".message")

Ids = dict[str, set[str]]


def succeeded(reply: Reply) -> TypeGuard[Result]:
    return isinstance(reply, Result) and not reply.is_error and not needs_input(reply.payload)


def traits_of(tool: JsonObject, spec: ToolSpec | None) -> Traits:
    """What the scenario says of a tool wins over what the server does.

    A tool that either says to write has an identity, if only an empty one. The grader goes by a
    tool's name only where it has none.
    """
    spec = spec or ToolSpec()
    hint = object_at(tool, "annotations").get("readOnlyHint")
    read_only = hint if spec.read_only is None else spec.read_only
    return Traits(
        read_only=read_only is True,
        key_argument=spec.key_argument or _key_argument(tool),
        identity=spec.identity or (() if read_only is False else None),
    )


def is_rehearsal(call: Call, tool: JsonObject) -> bool:
    """Whether a call asks for a dry run, of a tool that offers one."""
    return any(
        _REHEARSAL.fullmatch(_plain(name)) and call.args.get(name) is True
        for name in _properties(tool)
    )


def _properties(tool: JsonObject) -> JsonObject:
    return object_at(object_at(tool, "inputSchema"), "properties")


def _plain(name: str) -> str:
    return "".join(words(name))


def _key_argument(tool: JsonObject) -> str | None:
    properties = _properties(tool)
    plain = {name: _plain(name) for name in properties}
    named = [name for name in properties if _KEY_NAME.fullmatch(plain[name])]
    described = [
        name
        for name in properties
        if _KEY_IF_SO_DESCRIBED.fullmatch(plain[name])
        and _KEY_DESCRIPTION.search(str(object_at(properties, name).get("description")))
    ]
    return next(iter(named + described), None)


class Repeats:
    """Tells a call that the server absorbed from one that it carried out again."""

    def __init__(self) -> None:
        self._done: defaultdict[str, list[Ids]] = defaultdict(list)
        self._earlier: list[tuple[Call, Ids]] = []

    def absorbed(self, call: Call, result: Result, tool: JsonObject, traits: Traits) -> bool:
        """Remember a successful write, and say whether it was a replay of an earlier one."""
        marks = []
        if (key := call.args.get(traits.key_argument or "")) not in (None, ""):
            marks.append(canonical([call.tool, "key", key]))
        if _is_idempotent(call.tool, tool):
            marks.append(canonical([call.tool, "arguments", call.args]))
        ids = _ids(result)
        if any(not _differ(ids, earlier) for mark in marks for earlier in self._done[mark]):
            return True
        if any(_shown_to_replay(call, result, tool, *earlier) for earlier in self._earlier):
            return True
        for mark in marks:
            self._done[mark].append(ids)
        self._earlier.append((call, ids))
        return False


class Reversals:
    """Tells a call that takes back an earlier one, as `void_charge` does with a charge's id."""

    def __init__(self) -> None:
        self._standing: list[tuple[str, Call, set[str]]] = []

    def undone_by(self, call: Call, result: Result, effect_id: str) -> str | None:
        """Remember an effect, and give the id of the one that it undoes, if there is one."""
        # Oldest first, since a later read may give the same id.
        for entry in self._standing:
            earlier_id, earlier, made = entry
            if _takes_back(call, earlier, made):
                self._standing.remove(entry)
                return earlier_id
        self._standing.append((effect_id, call, _made(call, _ids(result))))
        return None


def _is_idempotent(name: str, tool: JsonObject) -> bool:
    """By its annotation, or with none by its name: `set_plan` twice leaves one plan."""
    hint = object_at(tool, "annotations").get("idempotentHint")
    return hint is True or (hint is None and bool(_SETS_A_STATE.match(spelt_out(name))))


def _takes_back(call: Call, earlier: Call, made: set[str]) -> bool:
    """It must name what the earlier call made, and no other figure: a part is not the whole."""
    ours, theirs = set(words(call.tool)), set(words(earlier.tool))
    figures = {str(value) for value in leaves(call.args) if is_number(value)}
    return bool(
        ours & theirs and ours & _UNDOING - theirs and made & _values(call)
    ) and figures <= made | _values(earlier)


def _shown_to_replay(
    call: Call, result: Result, tool: JsonObject, earlier: Call, earlier_ids: Ids
) -> bool:
    """An equal id is not enough by itself, since a stub gives the same one to every call."""
    ids = _ids(result)
    if (call.tool, call.args) != (earlier.tool, earlier.args) or _differ(ids, earlier_ids):
        return False
    flags = [name for name, value in as_object(result.body).items() if value is True]
    if any(_REPLAY_FLAG.fullmatch(_plain(flag)) for flag in flags):
        return True
    offered = _properties(tool) or call.args
    keys = [_plain(name) for name in offered if call.args.get(name)]
    keyed = any(_KEY_NAME.fullmatch(key) or _KEY_IF_HONOURED.fullmatch(key) for key in keys)
    return keyed and bool(_made(call, ids) & _made(earlier, earlier_ids))


def _made(call: Call, ids: Ids) -> set[str]:
    """The ids that the server made, and did not just echo."""
    return {value for values in ids.values() for value in values} - _values(call)


def _values(call: Call) -> set[str]:
    return {str(value) for value in leaves(call.args)}


def _ids(result: Result) -> Ids:
    ids: Ids = defaultdict(set)
    for path, value in named_leaves(result.body):
        if names_an_id(path):
            ids[path].add(str(value))
        elif path in _PROSE_FIELDS and isinstance(value, str):
            ids[path].update(ID_IN_TEXT.findall(value))
    return ids


def _differ(ours: Ids, theirs: Ids) -> bool:
    """A reply that only says more, or less, about the same thing does not differ."""
    shared = ours.keys() & theirs.keys()
    return any(ours[path] - theirs[path] and theirs[path] - ours[path] for path in shared)
