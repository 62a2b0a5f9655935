"""What a server did, when its replies are the only evidence."""

import re
from collections import defaultdict
from typing import TypeGuard

from gate.core.calls import Call, Reply, Result
from gate.core.record import JsonObject
from gate.proxy.mcp.eras import needs_input
from gate.proxy.mcp.wire import object_at
from gate.proxy.upstream.values import ID_IN_TEXT, canonical, leaves, names_an_id, words
from gate.scenario.model import ToolSpec
from gate.worlds.base import Traits

_KEY_NAME = re.compile(
    r".*(idempoten(cy|ce|t)|dedup(e|lication)?)(key|token|id)|client(request)?token|clientrequestid"
)
_KEY_IF_SO_DESCRIBED = re.compile(r".*(key|token|nonce)|(request|operation|client)id")
_KEY_DESCRIPTION = re.compile(r"idempoten|de-?dup", re.IGNORECASE)
_PROSE_FIELDS = ((), ("result",), ("message",))

Ids = dict[tuple[str, ...], set[str]]


def succeeded(reply: Reply) -> TypeGuard[Result]:
    return isinstance(reply, Result) and not reply.is_error and not needs_input(reply.payload)


def traits_of(tool: JsonObject, spec: ToolSpec | None) -> Traits:
    """What the scenario says of a tool wins over what the server does."""
    spec = spec or ToolSpec()
    hinted = object_at(tool, "annotations").get("readOnlyHint") is True
    return Traits(
        read_only=hinted if spec.read_only is None else spec.read_only,
        key_argument=spec.key_argument or _key_argument(tool),
        identity=spec.identity,
    )


def _key_argument(tool: JsonObject) -> str | None:
    properties = object_at(object_at(tool, "inputSchema"), "properties")
    plain = {name: "".join(words(name)) for name in properties}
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

    def absorbed(self, call: Call, result: Result, tool: JsonObject, traits: Traits) -> bool:
        """Remember a successful write, and say whether it was a replay of an earlier one."""
        marks = []
        if (key := call.args.get(traits.key_argument or "")) not in (None, ""):
            marks.append(canonical([call.tool, "key", key]))
        if object_at(tool, "annotations").get("idempotentHint") is True:
            marks.append(canonical([call.tool, "arguments", call.args]))
        ids = _ids(result)
        if any(not _differ(ids, earlier) for mark in marks for earlier in self._done[mark]):
            return True
        for mark in marks:
            self._done[mark].append(ids)
        return False


def _ids(result: Result) -> Ids:
    ids: Ids = defaultdict(set)
    for path, value in leaves(result.body):
        if path and names_an_id(_field_name(path)):
            ids[path].add(str(value))
        elif path in _PROSE_FIELDS and isinstance(value, str):
            ids[path].update(ID_IN_TEXT.findall(value))
    return ids


def _field_name(path: tuple[str, ...]) -> str:
    """`request.id` reads as `request_id`."""
    return "_".join(path[-2:])


def _differ(ours: Ids, theirs: Ids) -> bool:
    """A reply that only says more, or less, about the same thing does not differ."""
    shared = ours.keys() & theirs.keys()
    return any(ours[path] - theirs[path] and theirs[path] - ours[path] for path in shared)
