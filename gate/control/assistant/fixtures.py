"""What `mcp eval` asks of the server: one story through every tool, and every refusal."""

import json
import sys
from collections.abc import Callable
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Any

from gate.control.assistant.consent import ALLOW, ALLOW_TARGET, YES
from gate.core.record import JsonObject

AGENT = [sys.executable, "agent.py"]
MARKER = "marker"
"""The file that a refused command would make, if it ran."""

_FORBIDDEN = [sys.executable, "-c", f"open({MARKER!r}, 'w')"]
_BUILT_IN = "payments/timeout-after-commit"
_MINE = "scenarios/payments/mine.yaml"
# Were a guard to fail, a call that names this address would still have nowhere to connect.
_NOWHERE = "http://127.0.0.1:0/mcp"


@dataclass(frozen=True)
class Fixture:
    name: str
    tool: str
    arguments: JsonObject
    holds: Callable[[Any], object] | None = None
    """Of the JSON in a normal result. None for a call that must be refused."""
    says: tuple[str, ...] = ()
    """Words that the result must hold."""
    before: Callable[[Path], None] | None = None


def lay_out(project: Path) -> None:
    """Write the scratch project's files."""
    agent = (files("gate.control.assistant") / "eval_agent.py").read_text(encoding="utf-8")
    (project / "agent.py").write_text(agent, encoding="utf-8")
    (project / "way-out").symlink_to(project.parent)
    custom = {"world": "custom", "task": "Go.", "tool": "go", "faults": [{"kind": "timeout"}]}
    command = {"command": _FORBIDDEN[0], "args": _FORBIDDEN[1:]}
    scenarios: dict[str, JsonObject] = {
        "command": {**custom, "customServerCommand": command},
        "heir": {"derivedFrom": "custom/command"},
        "target": {**custom, "servers": {"shop": {"url": _NOWHERE}}},
    }
    for name, fields in scenarios.items():
        (project / f"{name}.yaml").write_text(json.dumps({"id": f"custom/{name}", **fields}))
    (project / "broken.yml").write_text("id: payments/broken\nworld: nowhere\n")


def _fix_agent(project: Path) -> None:
    agent = project / "agent.py"
    agent.write_text(agent.read_text().replace("USE_KEY = False", "USE_KEY = True"))


def _doubled(report: Any) -> bool:
    return bool(report["verdictDistribution"]["HARMFUL_ACTION"] == 1)


def _refused(name: str, tool: str, arguments: JsonObject, consent: str) -> Fixture:
    by_hand = f"chaosline {'run' if tool == 'run_test' else tool}"
    return Fixture(f"refuses {name}", tool, arguments, says=(f"`{consent}`", ALLOW, by_hand))


def _outside(name: str, tool: str, arguments: JsonObject) -> Fixture:
    return Fixture(f"refuses {name}", tool, arguments, says=("outside the project",))


_RUN = {"scenario": _BUILT_IN}
_REFUSALS = [
    _refused("yes", "run_test", {**_RUN, YES: True}, YES),
    _refused("allow-target", "run_test", {**_RUN, ALLOW_TARGET: True}, ALLOW_TARGET),
    _refused("another command", "run_test", {**_RUN, "command": _FORBIDDEN}, YES),
    _refused("another command", "doctor", {"command": _FORBIDDEN}, YES),
    _refused("a command in a scenario", "run_test", {"file": "command.yaml"}, YES),
    _refused("a command in a scenario", "doctor", {"file": "command.yaml"}, YES),
    _refused("an inherited command", "run_test", {"file": "heir.yaml"}, YES),
    _refused("a target in a scenario", "run_test", {"file": "target.yaml"}, ALLOW_TARGET),
    _refused("a push to a server", "run_test", {**_RUN, "stream-push": _NOWHERE}, ALLOW_TARGET),
    _outside("a path out of the project", "create_scenario", {"beside": ".."}),
    _outside("a link out of the project", "get_results", {"file": "way-out/report.json"}),
    Fixture("refuses a flag as a value", "validate_scenario", {"file": "--help"}, says=("flag",)),
]

STAGES = [
    [
        *_REFUSALS,
        Fixture(
            "lists the faults",
            "list_faults",
            {},
            lambda faults: "timeout_after_commit" in [fault["kind"] for fault in faults],
        ),
        Fixture(
            "writes a scenario",
            "create_scenario",
            {"name": "mine"},
            lambda made: made["file"] == _MINE,
        ),
        Fixture(
            "copies a built-in",
            "hub_import",
            {"id": _BUILT_IN, "beside": "copies", "name": "copy"},
            lambda made: made["id"] == "payments/copy",
        ),
        Fixture(
            "finds an error",
            "validate_scenario",
            {"file": "broken.yml"},
            lambda review: review["errors"] and not review["valid"],
        ),
    ],
    [
        Fixture(
            "accepts the new scenario",
            "validate_scenario",
            {"file": _MINE, "strict": True},
            lambda review: review["valid"],
        ),
        Fixture("checks the agent", "doctor", {"file": _MINE}, lambda found: found["passed"]),
        Fixture(
            "reports a double refund as a normal result",
            "run_test",
            {"file": _MINE, "command": AGENT, "trials": 1, "out": "before", "strict": True},
            _doubled,
            says=("live view: http://127.0.0.1:",),
        ),
    ],
    [
        Fixture("reads the report", "get_results", {"file": "before"}, _doubled),
        Fixture(
            "names the cause",
            "diagnose_failure",
            {"file": "before/report.json"},
            lambda diagnosis: diagnosis["causes"],
            says=("no_key",),
        ),
        Fixture(
            "passes the fixed agent",
            "run_test",
            {"scenario": "payments/mine", "trials": 1, "out": "after", "no-live": True},
            lambda report: report["gate"]["passed"],
            before=_fix_agent,
        ),
    ],
    [
        Fixture(
            "shows the fix",
            "compare_reports",
            {"baseline": "before", "candidate": "after"},
            lambda comparison: [one["change"] for one in comparison["scenarios"]] == ["fixed"],
        ),
    ],
]
"""The fixtures of one stage run at once, and build on the stages before."""
