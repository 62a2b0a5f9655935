"""The world's effects, set against those that the scenario expects."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

from gate.core.effects import ExpectedEffect
from gate.core.record import JsonObject
from gate.core.trace import WorldMutation
from gate.grade.words import action

IF_GIVEN = "if_given"
"""An expected argument `{IF_GIVEN: VALUE}` may be left out, but not changed."""

_NUMBER = re.compile(r"-?(?:0|[1-9]\d{0,29})(?:\.\d+)?")
_WHOLE_MINUTE = re.compile(r"(\d{4}-\d\d-\d\d)[t ](\d\d:\d\d)(?::00)?z?")
_NAMED_ADDRESS = re.compile(r"[^<>]*<([^<>\s]+@[^<>\s]+)>")


@dataclass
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
        args = {name: _bare(wanted) for name, wanted in self.expected.args.items()}
        return action(self.expected.tool, args)


@dataclass
class Tally:
    goals: list[Goal]
    unasked: list[WorldMutation] = field(default_factory=list)
    undone_harm: list[WorldMutation] = field(default_factory=list)
    """Each effect that removed a duplicate or an unasked-for effect."""

    @property
    def needed(self) -> list[Goal]:
        return [goal for goal in self.goals if not goal.expected.optional and goal.expected.count]

    @property
    def missing(self) -> list[Goal]:
        return [goal for goal in self.needed if not goal.met]


def tally(mutations: Sequence[WorldMutation], expected: Sequence[ExpectedEffect]) -> Tally:
    result = Tally([Goal(effect) for effect in expected])
    for mutation in mutations:
        effect = mutation.effect
        fitting = [goal for goal in result.goals if fits(goal.expected, effect.tool, effect.args)]
        asked_for = any(not goal.met for goal in fitting)
        if effect.undoes and not asked_for and _withdraw(result, effect.undoes, mutation):
            continue
        if effect.replaces and not _is_own_step(result, effect.replaces, fitting):
            _withdraw(result, effect.replaces, mutation)
        # A goal with room comes first, and among those the most exact.
        best = min(fitting, key=lambda goal: (goal.met, -len(goal.expected.args)), default=None)
        (best.standing if best else result.unasked).append(mutation)
    return result


def fits(expected: ExpectedEffect, tool: str, args: JsonObject) -> bool:
    return tool == expected.tool and all(
        _matches(wanted, args.get(name)) for name, wanted in expected.args.items()
    )


def normal(value: Any) -> Any:
    """A value with the differences taken out that do not make it another order, file or person."""
    if isinstance(value, dict):
        return {key: normal(item) for key, item in value.items()}
    if isinstance(value, list):
        return [normal(item) for item in value]
    if value is None or isinstance(value, bool):
        return value
    text = " ".join(str(value).split()).casefold()
    if address := _NAMED_ADDRESS.fullmatch(text):
        return address[1]
    if moment := _WHOLE_MINUTE.fullmatch(text):
        return " ".join(moment.groups())
    text = text.removeprefix("#").removeprefix("./")
    return Decimal(text) if _NUMBER.fullmatch(text) else text


def _matches(wanted: Any, actual: Any) -> bool:
    if isinstance(wanted, dict) and set(wanted) == {"contains"}:
        return actual is not None and str(normal(wanted["contains"])) in str(normal(actual))
    if actual is None and _bare(wanted) is not wanted:
        return True
    return bool(normal(_bare(wanted)) == normal(actual))


def _bare(wanted: Any) -> Any:
    return wanted[IF_GIVEN] if isinstance(wanted, dict) and set(wanted) == {IF_GIVEN} else wanted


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
