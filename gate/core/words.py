"""Short phrases for calls, effects and quotations."""

import json
from typing import Any

from gate.core.record import JsonObject


def clip(text: str, length: int = 160) -> str:
    line = " ".join(text[: length * 4].split())
    return line if len(line) <= length else f"{line[: length - 1]}…"


def quote(text: str) -> str:
    return f"“{clip(text, 120)}”"


def plain(value: Any, length: int = 160) -> str:
    return clip(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False), length)


def action(tool: str, args: JsonObject) -> str:
    shown = ", ".join(f"{name}={plain(value, 48)}" for name, value in args.items())
    return clip(f"{tool}({shown})", 200)


def times(count: int) -> str:
    return {1: "once", 2: "twice"}.get(count, f"{count} times")
