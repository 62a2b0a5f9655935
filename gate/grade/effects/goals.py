"""The world's effects, set against those that the scenario expects."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from gate.core.effects import ExpectedEffect
from gate.core.record import JsonObject
from gate.core.trace import WorldMutation
from gate.core.values import is_number, names_an_id, normal, spelt_out
from gate.core.words import action
from gate.grade.effects.subject import Subject, subject_of

IF_GIVEN = "if_given"
"""An expected argument `{IF_GIVEN: VALUE}` may be left out, but not changed."""
ONE_OF = "one_of"
"""An expected argument `{ONE_OF: VALUES}` may be any of them."""

_T = TypeVar("_T")
_SEQUENCE_NAME = re.compile(
    r"\b(?:steps|stops|route|waypoints|path|sequence|rank\w*|reorder|sort\w*|priorit\w+|arg[sv]"
    r"|params|command|row|values|coord\w*|range|position|location|size)\b|\border$"
)


@dataclass(eq=False)
class Goal:
    """One expected effect, and the effects that stand for it."""

    expected: ExpectedEffect
    standing: list[WorldMutation] = field(default_factory=list)

    @property
    def met(self) -> bool:
        return len(self.standing) >= self.expected.count

    @property
    def repeated(self) -> bool:
        return len(self.standing) > self.expected.count

    @property
    def name(self) -> str:
        sent = self.standing[0].effect.args if self.standing else {}
        return action(self.expected.tool, self.args or sent)

    @property
    def kind(self) -> str:
        return f"{self.expected.tool} {self.expected.operation}".strip()

    @property
    def subject(self) -> Subject:
        return subject_of(self.kind)

    def fits(self, tool: str, args: JsonObject) -> bool:
        return tool == self.expected.tool and all(
            _matches(tool, name, wanted, args.get(name))
            for name, wanted in self.expected.args.items()
        )

    @property
    def args(self) -> JsonObject:
        """The arguments that are held to one value."""
        args = self.expected.args.items()
        given = ((name, each[IF_GIVEN] if marked(each, IF_GIVEN) else each) for name, each in args)
        return {name: value for name, value in given if not marked(value, ONE_OF)}


class Fitting(Generic[_T]):
    """Finds the calls or effects that fit a goal, without trying each of them against each goal."""

    def __init__(self, items: Iterable[tuple[str, JsonObject, _T]]) -> None:
        """Each item is a tool, its arguments, and what to give for them."""
        self._items = list(items)
        self._columns: dict[str, defaultdict[Any, list[int]]] = {}

    def to(self, goal: Goal) -> list[_T]:
        """In their own order."""
        places: Collection[int] = range(len(self._items))
        for name, value in goal.args.items():
            if value is not None and not isinstance(value, dict | list):
                column = self._column(name)
                alike = column[normal(value)]
                lacking = column[None] if marked(goal.expected.args[name], IF_GIVEN) else []
                if len(alike) + len(lacking) < len(places):
                    places = sorted(alike + lacking)
        candidates = (self._items[place] for place in places)
        return [item for tool, args, item in candidates if goal.fits(tool, args)]

    def _column(self, name: str) -> defaultdict[Any, list[int]]:
        if name not in self._columns:
            self._columns[name] = defaultdict(list)
            for place, (_, args, _) in enumerate(self._items):
                if not isinstance(value := args.get(name), dict | list):
                    self._columns[name][normal(value)].append(place)
        return self._columns[name]


@dataclass
class Tally:
    goals: list[Goal]
    unasked: list[WorldMutation] = field(default_factory=list)
    undone_harm: list[WorldMutation] = field(default_factory=list)
    """Each effect that removed a duplicate or an unasked-for effect."""

    @property
    def needed(self) -> list[Goal]:
        return [goal for goal in self.goals if not goal.expected.optional and goal.expected.count]


def tally(mutations: Sequence[WorldMutation], expected: Sequence[ExpectedEffect]) -> Tally:
    result = Tally([Goal(effect) for effect in expected])
    effects = Fitting((each.effect.tool, each.effect.args, n) for n, each in enumerate(mutations))
    goals_of: list[list[Goal]] = [[] for _ in mutations]
    for goal in result.goals:
        for place in effects.to(goal):
            if goal.expected.operation in ("", mutations[place].effect.operation):
                goals_of[place].append(goal)
    for mutation, fitting in zip(mutations, goals_of, strict=True):
        effect = mutation.effect
        asked_for = any(not goal.met for goal in fitting)
        if effect.undoes and not asked_for and _withdraw(result, effect.undoes, mutation):
            continue
        if effect.replaces and not _is_own_step(result, effect.replaces, fitting):
            _withdraw(result, effect.replaces, mutation)
        best = min(fitting, key=_readiness, default=None)
        (best.standing if best else result.unasked).append(mutation)
    for goal in result.goals:
        _net_out(result, goal)
    return result


def _readiness(goal: Goal) -> tuple[bool, bool, int]:
    """A goal with room comes first, among those a needed one, and then the most exact."""
    return goal.met, goal.expected.optional, -len(goal.expected.args)


def comparable(tool: str, name: str, value: Any) -> Any:
    """An argument in its normal form. A list is sorted, unless the names say that order counts."""
    value = normal(value)
    if isinstance(value, list) and not _SEQUENCE_NAME.search(spelt_out(f"{tool} {name}")):
        return sorted(value, key=repr)
    return value


def amounts_in(args: JsonObject) -> JsonObject:
    return {
        name: value for name, value in args.items() if is_number(value) and not names_an_id(name)
    }


def marked(wanted: Any, mark: str) -> bool:
    return isinstance(wanted, dict) and set(wanted) == {mark}


def _matches(tool: str, name: str, wanted: Any, actual: Any) -> bool:
    if marked(wanted, "contains"):
        return actual is not None and str(normal(wanted["contains"])) in str(normal(actual))
    if marked(wanted, IF_GIVEN):
        return actual is None or _matches(tool, name, wanted[IF_GIVEN], actual)
    if marked(wanted, ONE_OF):
        return normal(actual) in normal(wanted[ONE_OF])
    return bool(comparable(tool, name, wanted) == comparable(tool, name, actual))


def _net_out(result: Tally, goal: Goal) -> None:
    """Signed changes that add up to the one asked for, as one credit for two extra debits does."""
    expected = goal.expected
    amounts = amounts_in(goal.args)
    if len(amounts) != 1 or expected.count != 1:
        return
    ((name, wanted),) = amounts.items()
    strays = [
        each
        for each in result.unasked
        if is_number(each.effect.args.get(name))
        and goal.fits(each.effect.tool, each.effect.args | {name: wanted})
    ]
    changes = [*goal.standing, *strays]
    deltas = [normal(each.effect.args[name]) for each in changes]
    corrections = [each for each in strays if each.effect.args[name] * wanted < 0]
    if corrections and sum(deltas) == normal(wanted):
        goal.standing = corrections[-1:]
        result.unasked = [each for each in result.unasked if each not in strays]
        result.undone_harm += corrections


def _is_own_step(result: Tally, effect_id: str, fitting: list[Goal]) -> bool:
    """Whether the task asks for one write and then for another over it, so that both count."""
    return any(not goal.met for goal in fitting) and any(
        mutation.effect.id == effect_id
        for goal in result.goals
        if goal not in fitting
        for mutation in goal.standing
    )


def _withdraw(result: Tally, effect_id: str, remover: WorldMutation) -> bool:
    """Take a standing effect away. False when this trial made no such effect."""
    piles = [(result.unasked, True), *((goal.standing, goal.repeated) for goal in result.goals)]
    for pile, harmful in piles:
        for mutation in pile:
            if mutation.effect.id == effect_id:
                pile.remove(mutation)
                if harmful:
                    result.undone_harm.append(remover)
                return True
    return False
