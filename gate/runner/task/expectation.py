"""What a task's trials must do, when its clean runs did not all do the same."""

from collections.abc import Iterator, Sequence

from gate.core.effects import Expectation, ExpectedEffect


def common_expectation(runs: Sequence[Expectation]) -> Expectation:
    """What every run did is needed, and what only some did is allowed."""
    if runs[0].effects is None:
        return runs[0]
    made = [run.effects or () for run in runs]
    common = [effect for effect in made[0] if all(effect in effects for effects in made)]
    varying = [[effect for effect in effects if effect not in common] for effects in made]
    kinds = dict.fromkeys(_kind(effect) for effects in varying for effect in effects)
    merged = [
        effect
        for kind in kinds
        for effect in _merged([[one for one in each if _kind(one) == kind] for each in varying])
    ]
    return runs[0].model_copy(update={"effects": (*common, *merged)})


def _kind(effect: ExpectedEffect) -> tuple[str, str]:
    return effect.tool, effect.operation


def _merged(runs: list[list[ExpectedEffect]]) -> Iterator[ExpectedEffect]:
    """Effects of one kind, held only to the arguments on which all of them agree."""
    first, *others = (effect for effects in runs for effect in effects)
    args = {
        name: value
        for name, value in first.args.items()
        if all(other.args.get(name) == value for other in others)
    }
    needed = min(sum(each.count for each in effects if not each.optional) for effects in runs)
    most = max(sum(each.count for each in effects) for effects in runs)
    for count, optional in ((needed, False), (most - needed, True)):
        if count:
            yield first.model_copy(update={"args": args, "count": count, "optional": optional})
