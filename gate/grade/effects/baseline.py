"""What a scenario that declares no effects expects: whatever its baseline did."""

import re

from gate.core.effects import Basis, Effect, Expectation, ExpectedEffect
from gate.core.record import JsonObject
from gate.core.trace import WorldMutation
from gate.grade.effects.arguments import identity, loosened, open_ids, repeatable, with_ids_settled
from gate.grade.effects.goals import comparable
from gate.grade.effects.subject import subject_of
from gate.grade.facts.numerals import in_digits
from gate.grade.history import History

_NO_ORDER = re.compile(
    r"n['’]t\b|\b(?:not|never|no|avoid|without|if|unless|up to|at most|retry|try|may|could"
    r"|was|were|been|got|has|have|had|who|because|already|paid|\w{2,}[^e\W]ed)\b",
    re.IGNORECASE,
)


def learned(history: History) -> Expectation:
    """The trace's expectation, with its own effects filled in where none were declared."""
    expect = history.expect
    if expect.effects is not None:
        return expect
    unknown = [each for each in history.mutations if each.effect.basis is Basis.UNKNOWN]
    known = [each for each in history.mutations if each.effect.basis is not Basis.UNKNOWN]
    allowed = [
        ExpectedEffect(
            tool=each.effect.tool,
            args=identity(history, each),
            operation=each.effect.operation,
            optional=True,
        )
        for each in unknown
    ]
    needed = _own_effects(history, known) or _meant_to_make(history)
    return expect.model_copy(update={"effects": (*needed, *allowed)})


def expected_effects(history: History) -> list[ExpectedEffect]:
    """What this trial must do, now that it shows which of the baseline's ids still hold."""
    return [with_ids_settled(history, effect) for effect in learned(history).effects or ()]


def _meant_to_make(history: History) -> list[ExpectedEffect]:
    """With no effect made: one of the scenario's tool, or else of the last write that failed."""
    failed = [each.call.tool for each in history.writes if not each.seen_to_succeed]
    tool = history.expect.main_tool or next(reversed(failed), None)
    reads = {*history.expect.read_only_tools, *(read.call.tool for read in history.reads)}
    return [ExpectedEffect(tool=tool)] if tool and (tool in failed or tool not in reads) else []


def _own_effects(history: History, mutations: list[WorldMutation]) -> list[ExpectedEffect]:
    """Equal calls are one action done twice. So, under a fault, are calls with one identity."""
    actions: dict[str, list[WorldMutation]] = {}
    for mutation in mutations:
        args = identity(history, mutation) | (
            repeatable(history, mutation) if history.is_baseline else {}
        )
        actions.setdefault(_signature(mutation.effect, args), []).append(mutation)
    effects: dict[str, ExpectedEffect] = {}
    for repeats in actions.values():
        first, effect = repeats[0], repeats[0].effect
        args = loosened(history, first, identity(history, first))
        if len(repeats) == 1 and history.is_baseline:
            args = open_ids(history, first) | args
        key = _signature(effect, args)
        count = _count(history, repeats) + (effects[key].count if key in effects else 0)
        effects[key] = ExpectedEffect(
            tool=effect.tool, args=args, operation=effect.operation, count=count
        )
    return list(effects.values())


def _count(history: History, repeats: list[WorldMutation]) -> int:
    """One call may leave several entries in a snapshot, such as a charge and its fee."""
    attempt = history.attempt_behind(repeats[0])
    entries = len(attempt.mutations) if attempt and history.is_baseline else 1
    calls = len(repeats) // entries
    asked = calls > 1 and asks_for_repeats(history.task, repeats[0].effect.tool, calls)
    return entries * calls if asked else entries


def asks_for_repeats(task: str, tool: str, count: int) -> bool:
    """An order does, but not a story ("it was charged twice"), a ban, or "try again"."""
    things = "|".join(subject_of(tool).nouns) or "(?!)"
    wordings = [
        rf"(?<![\w$#.,]){count} "
        rf"(?:times|(?:identical|separate|equal)\b|(?:\S+ )?(?:{things})\w*s\b)",
        *([r"\btwice\b|\bagain\b|\banother\b|\ba second\b"] if count == 2 else []),
    ]
    unquoted = in_digits(re.sub(r'"[^"]*"', "", task), counts_too=True)
    return any(
        (found := re.search("|".join(wordings), sentence, re.IGNORECASE))
        and not _NO_ORDER.search(sentence[: found.start()])
        for sentence in re.split(r"[.!?;]\s|\n", unquoted)
    )


def _signature(effect: Effect, args: JsonObject) -> str:
    values = [(name, comparable(effect.tool, name, args[name])) for name in sorted(args)]
    return repr((effect.tool, effect.operation, values))
