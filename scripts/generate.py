"""Bring action.yml and the manual's table of settings up to date: `python -m scripts.generate`."""

import re
from pathlib import Path

import yaml

from gate.core.setting import Setting, declared
from gate.github.inputs import Inputs
from gate.settings import RunSettings

ROOT = Path(__file__).resolve().parent.parent


def generated() -> dict[Path, str]:
    """Each file as it should be."""
    command, *own = declared(Inputs)
    inputs = [command, *(each for each in declared(RunSettings) if each.action), *own]
    parts = {
        "action.yml": (r"(?<=^inputs:\n).*?(?=^\n)", _inputs(inputs)),
        "docs/cli.md": _table("| Flag | Default | Meaning |", _flag_rows()),
        "docs/action.md": _table("| Input | Default | Meaning |", _input_rows([command, *own])),
    }
    return {ROOT / name: _replaced(ROOT / name, *part) for name, part in parts.items()}


def _replaced(path: Path, pattern: str, text: str) -> str:
    found = re.search(pattern, old := path.read_text(), re.DOTALL | re.MULTILINE)
    if not found:
        raise SystemExit(f"{path} has nothing that matches {pattern}")
    return old[: found.start()] + text + old[found.end() :]


def _inputs(settings: list[Setting]) -> str:
    inputs = {}
    for each in settings:
        notes = [each.help, "One on each line." * each.repeatable]
        notes += [f"One of {', '.join(each.choices)}."] if each.choices else []
        notes += [f"Default: {each.unset}."] if each.unset else []
        inputs[each.name] = {"description": " ".join(filter(None, notes))}
        if each.shown_default and not each.unset:
            inputs[each.name]["default"] = each.shown_default
    inputs["github-token"]["default"] = "${{ github.token }}"
    return yaml.safe_dump({"inputs": inputs}, sort_keys=False, width=1000).removeprefix("inputs:\n")


def _table(header: str, rows: list[list[str]]) -> tuple[str, str]:
    lines = [f"| {' | '.join(row)} |\n".replace("|  |", "| |") for row in rows]
    return rf"(?<=^{re.escape(header)}\n\|-\|-\|-\|\n).*?(?=^\n)", "".join(lines)


def _flag_rows() -> list[list[str]]:
    rows = []
    for each in declared(RunSettings):
        marks = "+" * each.repeatable + "†" * (not each.action)
        default = "" if each.type is bool else each.shown_default
        rows.append([f"`{each.flag}` {marks}".strip(), default, _meaning(each, each.flag_help)])
    return rows


def _input_rows(settings: list[Setting]) -> list[list[str]]:
    return [[f"`{each.name}`", each.shown_default, _meaning(each, each.help)] for each in settings]


def _meaning(setting: Setting, help: str) -> str:
    choices = " or ".join(f"`{each}`" for each in setting.choices)
    return f"{choices}. {help}" if choices else help


if __name__ == "__main__":
    for file, content in generated().items():
        file.write_text(content)
