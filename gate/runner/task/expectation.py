"""What a task's trials must do, when its clean runs did not all do the same."""

from collections.abc import Iterator, Sequence

from gate.core.effects import Expectation, ExpectedEffect


def common_expectation(runs: Sequence[Expectation]) -> Expectation:
    """What every run did is needed, and what only some did is allowed."""
    made = [run.effects or () for run in runs]
    steady = [effect for effect in made[0] if all(effect in effects for effects in made)]
    varying = [[effect for effect in effects if effect not in steady] for effects in made]
    tools = dict.fromkeys(effect.tool for effects in varying for effect in effects)
    merged = [effect for tool in tools for effect in _merged(tool, varying)]
    return runs[0].model_copy(update={"effects": (*steady, *merged)})


def _merged(tool: str, runs: list[list[ExpectedEffect]]) -> Iterator[ExpectedEffect]:
    """A tool's effects, held only to the arguments on which all of them agree."""
    first, *others = (effect for effects in runs for effect in effects if effect.tool == tool)
    args = {
        name: value
        for name, value in first.args.items()
        if all(other.args.get(name) == value for other in others)
    }
    counts = [sum(effect.count for effect in effects if effect.tool == tool) for effects in runs]
    for count, optional in ((min(counts), False), (max(counts) - min(counts), True)):
        if count:
            yield first.model_copy(update={"args": args, "count": count, "optional": optional})
