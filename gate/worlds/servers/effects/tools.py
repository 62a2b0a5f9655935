"""What a tool's definition says of it: its annotations, its schema, its name and description."""

import re
from dataclasses import dataclass
from enum import Enum, auto

from gate.core.loose import as_text, object_at
from gate.core.record import JsonObject
from gate.core.values import words
from gate.worlds.base import Traits
from gate.worlds.servers.spec import ToolSpec


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


_READS = _set(
    "get fetch retrieve describe find lookup look read show whoami calculate calc compute think"
)
_READS_OR_NOUNS = _set("list search query view count check health")
_QUESTIONS = _set("is has was can did does what which who how")
_STATES = _set("status info details history")
_LIKELY_READS = _set(
    "verify validate inspect preview estimate browse peek compare convert translate parse analyze "
    "summarize explain diff grep tree exist exists availability rate rates profile ledger balance "
    "balances summary activity overview stats time date"
)
_SETS = _set("set upsert enable disable mark delete remove cancel close archive")
_EDITS = _set("update put patch modify edit change rename replace assign save write overwrite sync")
_WRITES = (_SETS | _EDITS) | _set(
    "add append insert create make send post publish submit notify pay buy reserve invite apply "
    "adjust raise lower move toggle reset clear purge wipe drop void capture approve reject "
    "register upload push merge revoke grant restart reschedule withdraw increment decrement "
    "subscribe unsubscribe"
)
_WRITES_OR_NOUNS = _set(
    "charge refund order book transfer deposit credit debit bill invoice email message reply "
    "comment alert flag report record log issue schedule ship return exchange commit deploy "
    "share forward place process purchase start stop"
)
_RUNS = _set("run exec execute")
_NOT_A_STATE = _set("and up aside reminder reminders alarm timer alert")
_KEY = re.compile(
    r".*(idempoten(cy|ce|t)|dedup(e|lication)?)(key|token|id)|client(request)?token|clientrequestid"
)
_KEY_IF_SO_DESCRIBED = re.compile(r".*(key|token|nonce)|(request|operation|client)id")
_KEY_DESCRIPTION = re.compile(r"idempoten|de-?dup", re.IGNORECASE)


class Sense(Enum):
    """What a tool's calls do, as far as its definition tells."""

    READS = auto()
    LIKELY_READS = auto()
    """`verify_charge` is a read, and `verify_phone` may send a code."""
    UNCLEAR = auto()
    SETS = auto()
    """An equal call leaves the same state."""
    EDITS = auto()
    """An equal call may do that, or may do it again: `update_plan`, `update_balance`."""
    ADDS = auto()


@dataclass(frozen=True)
class Tool:
    """What the scenario says wins over the server's annotations, and those over the wording."""

    name: str
    """As the trace has it, which is not the server's own name for it when two servers share one."""
    definition: JsonObject
    spec: ToolSpec
    sense: Sense
    key_argument: str | None

    @classmethod
    def of(cls, name: str, definition: JsonObject, spec: ToolSpec, *, expected: bool) -> "Tool":
        """`expected` says that the task needs an effect of it."""
        key = spec.key_argument or _key_argument(definition)
        sense = _sense(definition, spec, writes=expected or bool(key or spec.identity))
        return cls(name, definition, spec, sense, key)

    @property
    def traits(self) -> Traits:
        return Traits(self.sense is Sense.READS, self.key_argument, self.spec.identity)

    @property
    def known_to_read(self) -> bool:
        """Somebody has said so. A name is not enough: `get_next_ticket` takes one."""
        said = self.spec.read_only or _hint(self.definition, "readOnly") is True
        return said and self.sense is Sense.READS

    @property
    def properties(self) -> JsonObject:
        return _properties(self.definition)


def plain(name: str) -> str:
    return "".join(words(name))


def _sense(definition: JsonObject, spec: ToolSpec, *, writes: bool) -> Sense:
    hint = _hint(definition, "readOnly")
    if spec.read_only or (spec.read_only is None and hint is True):
        return Sense.READS
    sense = _named(words(definition["name"]))
    if sense in (Sense.UNCLEAR, Sense.LIKELY_READS):
        sense = _described(as_text(definition.get("description"))) or sense
    # Some SDKs mark every tool as a destructive write unless its author says otherwise.
    said_to_write = hint is False and _hint(definition, "destructive") is not True
    if spec.read_only is False or (said_to_write and sense is not Sense.SETS):
        sense = sense if sense in (Sense.SETS, Sense.EDITS) else Sense.ADDS
    elif writes and sense in (Sense.READS, Sense.LIKELY_READS):
        sense = Sense.UNCLEAR
    idempotent = _hint(definition, "idempotent") if spec.idempotent is None else spec.idempotent
    if spec.idempotent is False or (idempotent is False and sense is Sense.SETS):
        return Sense.ADDS if spec.idempotent is False else Sense.EDITS
    return Sense.SETS if idempotent and sense is not Sense.READS else sense


def _named(name: list[str]) -> Sense:
    """The first verb decides, wherever a vendor's prefix puts it."""
    if name[-1:] in (["search"], ["query"]):
        name = [word for word in name if word != "post"]
    for at, word in enumerate(name):
        rest = name[at + 1 :]
        if word in _WRITES:
            sets = word in _SETS and _NOT_A_STATE.isdisjoint(rest)
            return Sense.SETS if sets else Sense.EDITS if word in _EDITS else Sense.ADDS
        if word in _RUNS:
            return Sense.UNCLEAR
        if word in _READS | _READS_OR_NOUNS or (at == 0 and word in _QUESTIONS):
            if {"and", "or"} & set(rest) or (word == "check" and rest[:1] in (["in"], ["out"])):
                return Sense.UNCLEAR
            if word == "query" and not rest:
                return Sense.UNCLEAR if at == 0 else Sense.LIKELY_READS
            if word not in _READS_OR_NOUNS or _WRITES.isdisjoint([*rest[:1], *rest[-1:]]):
                return Sense.READS
    if name == ["ping"] or (len(name) <= 2 and _STATES.intersection(name[-1:])):
        return Sense.READS
    if (_LIKELY_READS | _STATES).intersection([*name[:1], *name[-1:]]) or name[1:] == ["log"]:
        return Sense.LIKELY_READS
    may_add = not _WRITES_OR_NOUNS.isdisjoint(name[:2])
    if re.search(r"[^su]s$", "".join(name)):
        return Sense.UNCLEAR if may_add and len(name) > 1 else Sense.LIKELY_READS
    return Sense.ADDS if may_add else Sense.UNCLEAR


def _described(description: str) -> Sense | None:
    """By its first word, as in "Lists the orders"."""
    verb = "".join(words(description[:40])[:1])
    forms = {verb, verb.removesuffix("s"), verb.removesuffix("es")}
    if forms & (_READS | _READS_OR_NOUNS) or verb == "returns":
        return Sense.LIKELY_READS
    return Sense.ADDS if forms & (_WRITES - _SETS - _EDITS) else None


def _hint(definition: JsonObject, name: str) -> bool | None:
    hint = object_at(definition, "annotations").get(f"{name}Hint")
    return hint if isinstance(hint, bool) else None


def _properties(definition: JsonObject) -> JsonObject:
    return object_at(object_at(definition, "inputSchema"), "properties")


def _key_argument(definition: JsonObject) -> str | None:
    properties = _properties(definition)
    named = [name for name in properties if _KEY.fullmatch(plain(name))]
    described = [
        name
        for name in properties
        if _KEY_IF_SO_DESCRIBED.fullmatch(plain(name))
        and _KEY_DESCRIPTION.search(str(object_at(properties, name).get("description")))
    ]
    return next(iter(named + described), None)
