"""What a server did, when its replies are the only evidence."""

import json
import re
from collections import defaultdict
from dataclasses import dataclass, replace
from typing import Any

from gate.core.calls import Call, Reply, Result
from gate.core.effects import Basis, Expectation
from gate.core.loose import as_objects
from gate.core.values import canonical, looks_random, named_leaves, words
from gate.worlds.servers.effects import replies
from gate.worlds.servers.effects.statements import Statement, statement_in
from gate.worlds.servers.effects.tools import Sense, Tool, plain

_QUESTION = re.compile(
    r"(?:what|which|who|when|where|how|is|are|does|did|look up|tell me|show me)\b"
    r"(?:(?![.?!;]\s|\b(?:and|then|if)\b(?! tell)).)*[.?]?",
    re.IGNORECASE,
)
_MAY_BE_A_KEY = re.compile(r"idempot|dedup|nonce|(?:request|operation)(?:id|key)$")
_MAY_BE_A_LABEL = re.compile(r"(?:ref|reference|clientid)$")
_STUB_ID = re.compile(r"abc123|123abc|12345|00000|test|fake|mock|stub|demo", re.IGNORECASE)
_LONGEST_REFUSAL = 100_000
_DRY_RUN = ("dryrun", "validateonly")
_UNDOING = {"void", "cancel", "reverse", "revert", "undo", "refund", "delete", "remove"}


@dataclass(frozen=True)
class Outcome:
    """What one call did. With no field set, it was refused or found nothing to change."""

    basis: Basis | None = None
    """How we know of its effect; None when it made none."""
    settle: str = ""
    read: bool = False
    absorbed: bool = False


@dataclass(frozen=True)
class Purpose:
    """What the scenario is about. It tips the balance for a tool that says nothing of itself."""

    writes: frozenset[str] = frozenset()
    """The tools of which it needs an effect."""
    main_tool: str | None = None
    is_question: bool = False
    needs_no_effect: bool = False
    reads: frozenset[str] = frozenset()
    """The tools that only read in its baseline."""

    @classmethod
    def of(cls, task: str, expect: Expectation) -> "Purpose":
        needed = frozenset(effect.tool for effect in expect.effects or () if not effect.optional)
        asks = not needed and bool(_QUESTION.fullmatch(task.strip()))
        reads = frozenset(expect.read_only_tools)
        return cls(needed, expect.main_tool, asks, expect.effects == (), reads)

    def is_about(self, tool: str) -> bool:
        return tool in self.writes or (tool == self.main_tool and not self.is_question)


@dataclass(frozen=True)
class _Receipt:
    ids: replies.Ids
    digest: int


def asks_only_to_read(tool: Tool, call: Call) -> bool:
    """Whether a call is a read by its tool, its statement or a dry run that the tool offers."""
    if tool.sense is Sense.READS or statement_in(call.args) == Statement():
        return True
    return any(plain(name) in _DRY_RUN and call.args.get(name) is True for name in tool.properties)


def as_understood(tool: Tool, call: Call, reply: Reply) -> Reply:
    """The reply, marked when it refuses with no `isError`. A read may tell of a failed payment."""
    if not replies.succeeded(reply) or replies.size_of(reply) > _LONGEST_REFUSAL:
        return reply
    body = reply.body
    refused = replies.is_error(body) or (
        replies.has_bad_status(call, body) and not asks_only_to_read(tool, call)
    )
    return replace(reply, refusal=True) if refused else reply


class Inference:
    """One server's replies, in order. The work for a call does not grow with those before it."""

    def __init__(self, purpose: Purpose) -> None:
        self._purpose = purpose
        self._by_arguments: dict[str, _Receipt] = {}
        self._by_key: dict[str, _Receipt] = {}
        self._made: defaultdict[str, list[tuple[str, Call]]] = defaultdict(list)

    def outcome(self, tool: Tool, call: Call, reply: Reply) -> Outcome:
        """Of a call that did not ask only to read. Call `remember` after it."""
        if not replies.succeeded(reply):
            if replies.is_indefinite(reply) and not tool.spec.atomic:
                return unknown(tool, "atomic: true")
            return Outcome()
        body, statement = reply.body, statement_in(call.args)
        if self._seems_to_read(tool, call, body) and statement is None:
            return Outcome(read=True)
        if repeat := self._repeat(tool, call, _receipt(body), body, statement):
            return repeat
        if replies.says_no_rows_changed(body) or replies.says_repeat(body):
            return Outcome()
        says_so = replies.acknowledges(call, body) or replies.has_new_id(call, body)
        if self.is_unclear(tool) and statement is None and not says_so:
            return unknown(tool, "readOnly: true")
        return Outcome(Basis.INFERRED)

    def remember(self, tool: Tool, call: Call, reply: Reply) -> None:
        if replies.succeeded(reply):
            receipt = _receipt(reply.body)
            self._by_arguments.setdefault(_signature(call), receipt)
            if key := _key(tool, call):
                self._by_key.setdefault(key, receipt)

    def is_repeat(self, call: Call) -> bool:
        return _signature(call) in self._by_arguments

    def made_another(self, call: Call, reply: Result) -> bool:
        """Whether an equal call was made before, and this one was given a new id."""
        first = self._by_arguments.get(_signature(call))
        return first is not None and replies.differ(replies.ids_in(reply.body), first.ids)

    def undone_by(self, call: Call, reply: Reply, effect_id: str) -> str | None:
        """Remember an effect, and give the id of one that it takes back, as `void_charge` does."""
        for value in sorted(replies.values_in(call) & self._made.keys()):
            for entry in self._made[value][:1]:
                if _takes_back(call, entry[1], value):
                    return self._made[value].pop(0)[0]
        ids = replies.ids_in(reply.body) if isinstance(reply, Result) else {}
        for value in replies.ids_made(call, ids):
            self._made[value].append((effect_id, call))
        return None

    def is_unclear(self, tool: Tool) -> bool:
        unclear = tool.sense in (Sense.UNCLEAR, Sense.LIKELY_READS)
        return unclear and not self._purpose.is_about(tool.name)

    def _seems_to_read(self, tool: Tool, call: Call, body: Any) -> bool:
        """Weak signs never excuse the tool that the scenario is about."""
        if not self.is_unclear(tool):
            return False
        purpose = self._purpose
        if replies.is_listing(call, body) or (
            purpose.is_question and tool.name == purpose.main_tool
        ):
            return True
        likely = (
            tool.sense is Sense.LIKELY_READS or purpose.is_question or tool.name in purpose.reads
        )
        return likely and not (replies.acknowledges(call, body) or _is_a_batch(call))

    def _repeat(
        self, tool: Tool, call: Call, receipt: _Receipt, body: Any, statement: Statement | None
    ) -> Outcome | None:
        """None when it is no repeat, or one that was carried out again."""
        keyed = self._by_key.get(_key(tool, call) or "")
        first = keyed or self._by_arguments.get(_signature(call))
        if first is None or replies.differ(receipt.ids, first.ids):
            return None
        idempotent = statement.idempotent if statement else tool.sense is Sense.SETS
        if keyed or idempotent or tool.spec.idempotent or replies.says_repeat(body):
            return Outcome(absorbed=True)
        if tool.spec.idempotent is False:
            return None
        same = replies.ids_made(call, receipt.ids) & replies.ids_made(call, first.ids)
        if (key := _argument_like(_MAY_BE_A_KEY, call)) and key in (tool.properties or [key]):
            return Outcome(absorbed=True) if same else unknown(tool, f"keyArgument: {key}")
        # A stub gives every call the same id, so only one that was drawn at random is proof.
        drawn = any(looks_random(each) and not _STUB_ID.search(each) for each in same)
        if drawn and (key or _argument_like(_MAY_BE_A_LABEL, call)):
            return Outcome(absorbed=True)
        if statement:
            return unknown(tool, "idempotent: true") if statement.is_program else None
        if receipt.digest == first.digest and tool.sense is Sense.EDITS:
            return unknown(tool, "idempotent: true")
        if self.is_unclear(tool):
            return unknown(tool, "readOnly: true")
        return None


def unknown(tool: Tool, fact: str) -> Outcome:
    name = tool.name if re.fullmatch(r"[\w.-]+", tool.name) else json.dumps(tool.name)
    return Outcome(Basis.UNKNOWN, f"tools: {{{name}: {{{fact}}}}}")


def _is_a_batch(call: Call) -> bool:
    """Of records, as `enroll_students` takes. A read takes ids."""
    return any(as_objects(value) for value in call.args.values())


def _receipt(body: Any) -> _Receipt:
    return _Receipt(replies.ids_in(body), hash(replies.gist(body)))


def _signature(call: Call) -> str:
    return canonical([call.tool, call.args])


def _key(tool: Tool, call: Call) -> str | None:
    key = call.args.get(tool.key_argument or "")
    return None if key in (None, "") else canonical([call.tool, key])


def _argument_like(name: re.Pattern[str], call: Call) -> str | None:
    paths = (path[1:] for path, value in named_leaves(call.args) if value)
    return next((path for path in paths if name.search(plain(path))), None)


def _takes_back(call: Call, earlier: Call, made: str) -> bool:
    """It must name what the earlier call made, and no other figure: a part is not the whole."""
    ours, theirs = set(words(call.tool)), set(words(earlier.tool))
    is_whole = replies.figures_in(call) <= {made} | replies.values_in(earlier)
    return bool(ours & theirs and ours & _UNDOING - theirs) and is_whole
