"""What a server's earlier writes changed, by which a later one is understood."""

from collections import defaultdict
from dataclasses import dataclass, field

from gate.core.calls import Call
from gate.core.effects import Effect
from gate.core.loose import compact
from gate.worlds.servers.effects import replies
from gate.worlds.servers.effects.state import Change
from gate.worlds.servers.effects.statements import Statement, statement_in
from gate.worlds.servers.effects.tools import Sense, Tool
from gate.worlds.services.outbound import Traffic

SERVICES = "services"
"""Beside files and reads, the place where a write may show."""


@dataclass
class Look:
    """What was seen of one write."""

    changes: list[Change] = field(default_factory=list)
    traffic: Traffic = field(default_factory=Traffic)
    watched: set[str] = field(default_factory=set)
    """The places in which a change would have shown."""
    at_files: bool = False


class History:
    def __init__(self) -> None:
        self._places: defaultdict[str, dict[str, bool]] = defaultdict(dict)
        """For each kind of write, where one has shown, and whether any other would show there."""
        self._changes_files: set[str] = set()
        self._undoable: dict[object, str] = {}
        self._last_writer: dict[tuple[str, str], str] = {}
        self._by_service_id: dict[str | None, str] = {}

    def places(self, call: Call) -> set[str]:
        return set(self._places[_kind(call)])

    def would_have_shown(self, call: Call, look: Look, *, sets_again: bool) -> bool:
        """No change is evidence only where such a write has shown before.

        A status that went to "refunded" stays so after a second refund, where a list would grow.
        """
        places = self._places[_kind(call)]
        return any(places[place] or sets_again for place in places.keys() & look.watched)

    def only_read(self, call: Call, look: Look) -> bool:
        """Whether a shell that is known to work on these files ran a program that changed none."""
        is_local = (statement_in(call.args) or Statement()).is_local
        return is_local and look.at_files and call.tool in self._changes_files

    def add(self, effect: Effect, tool: Tool, call: Call, look: Look) -> Effect:
        """Remember an effect, and mark it when it undoes or replaces an earlier one."""
        places, made = self._places[_kind(call)], look.traffic.effects
        places |= {change.source: change.is_file or change.grew for change in look.changes}
        places |= {SERVICES: True} if made else {}
        if any(change.is_file for change in look.changes):
            self._changes_files.add(tool.name)
        undoes = self._restored([change for change in look.changes if change.is_real], effect.id)
        replaces = self._overwritten(tool, call, look.changes, effect.id)
        for each in made:
            undoes = undoes or self._by_service_id.get(each.undoes)
        if all(each.replaces for each in made) and made:
            replaces = self._by_service_id.get(made[-1].replaces)
        self._by_service_id |= {each.id: effect.id for each in made}
        return effect.model_copy(update={"undoes": effect.undoes or undoes, "replaces": replaces})

    def _restored(self, changes: list[Change], effect_id: str) -> str | None:
        """The effect whose change this one makes backwards."""
        if not changes:
            return None
        steps = [(change.source, *change.states) for change in changes]
        undone = self._undoable.pop(frozenset((at, new, old) for at, old, new in steps), None)
        if undone is None:
            self._undoable[frozenset(steps)] = effect_id
        return undone

    def _overwritten(
        self, tool: Tool, call: Call, changes: list[Change], effect_id: str
    ) -> str | None:
        """The effect that last wrote the file which this call names and writes whole."""
        if tool.sense is not Sense.SETS or len(changes) != 1 or not changes[0].is_file:
            return None
        path = changes[0].source
        if not any(value.endswith(path.rpartition("/")[2]) for value in replies.values_in(call)):
            return None
        earlier = self._last_writer.get((tool.name, path))
        self._last_writer[tool.name, path] = effect_id
        return earlier


def _kind(call: Call) -> str:
    """Calls of one kind leave their marks in the same places."""
    statement = statement_in(call.args) or Statement()
    return f"{call.tool} {compact(call.args) if statement.is_program else statement.operation}"
