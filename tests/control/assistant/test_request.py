import json
import shlex
from pathlib import Path

import pytest

from gate.api.select import selected
from gate.cli.main import main
from gate.control.assistant.consent import Owner, check_guard
from gate.control.assistant.request import prepare
from gate.control.assistant.tools import TOOLS
from gate.core.errors import UsageError
from gate.scenario.select import select_scenarios
from gate.settings import RunSettings

BUILT_IN = "payments/timeout-after-commit"
OWNER = Owner(("agent",), frozenset({("agent",), ("node", "shop.js")}))


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    (tmp_path / "project/scenarios").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "project")


def line(tool, owner=OWNER, **arguments):
    return shlex.join(prepare(TOOLS[tool], arguments, owner).words)


def write(scenario_id="custom/mine", **server):
    fields = {"world": "custom", "task": "Go.", "tool": "go", "faults": [{"kind": "timeout"}]}
    fields |= {"id": scenario_id, "tags": ["smoke"], "servers": {"shop": server}}
    Path("scenarios/mine.yaml").write_text(json.dumps(fields))


@pytest.mark.parametrize(
    ("tool", "arguments", "words"),
    [
        ("create_scenario", {"beside": "a b", "name": "n"}, "new --beside 'a b' --name n"),
        ("list_faults", {}, "hub list"),
        ("hub_import", {"id": "timeout", "name": None}, "hub import timeout"),
        ("validate_scenario", {"file": "a.yaml", "strict": True}, "validate a.yaml --strict"),
        ("diagnose_failure", {"file": "out"}, "diagnose out"),
        ("compare_reports", {"baseline": "a", "candidate": "b"}, "report-diff --base a --head b"),
    ],
)
def test_a_tool_is_a_command_that_a_person_can_type(tool, arguments, words):
    assert line(tool, **arguments) == f"{words} --output json"


def test_a_run_takes_flags_in_either_spelling_and_the_owners_agent():
    flags = {"stream_file": "e", "run-id": "r", "labels": {"a": "1", "b": "2"}, "no_live": True}
    assert line("run_test", scenario=BUILT_IN, out="o", strict=False, yes=False, **flags) == (
        f"run --out o --scenario {BUILT_IN} --no-live --stream-file e --run-id r "
        "--labels a=1,b=2 --output json -- agent"
    )


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"scenario": "--yes"}, "would make it a flag"),
        ({"labels": {"--yes": ""}}, "would make it a flag"),
        ({"command": ["--yes"]}, "would make it a flag"),
        ({"command": "python agent.py"}, "must be a list of words"),
        ({"strict": "--yes"}, "must be `true` or `false`"),
        ({"file": "a\x1bb"}, "control character"),
        ({"scenarios-module": "x.js"}, "no argument 'scenarios-module'"),
        ({"scenario": f"{BUILT_IN},../x.yaml"}, "outside the project"),
        ({"out": "/"}, "outside the project"),
        ({"out": "../project-2"}, "outside the project"),
        ({"stream_file": "~/x"}, "outside the project"),
        ({"command": ["agent", "--more"]}, "not configured the command `agent --more`"),
        ({"trials": 0}, "`trials` must be 1 or more"),
        ({"servers": "../mcp.json"}, "outside the project"),
        ({"env": "PATH=."}, "CHAOSLINE_MCP_ALLOW=yes"),
        ({"budget_usd": 100}, "CHAOSLINE_MCP_ALLOW=yes"),
        ({"allow_real_effects": True}, "CHAOSLINE_MCP_ALLOW=allow-target"),
        ({"model_upstream": "http://127.0.0.1:1"}, "CHAOSLINE_MCP_ALLOW=allow-target"),
        ({"stream_push": "http://127.0.0.1:1"}, "CHAOSLINE_MCP_ALLOW=allow-target"),
        ({"allow_target": True, "allow-target": False}, "CHAOSLINE_MCP_ALLOW=allow-target"),
    ],
)
def test_a_run_is_refused_with_its_cause(arguments, cause):
    with pytest.raises(UsageError, match=cause):
        line("run_test", **arguments)


def test_a_link_in_a_folder_cannot_lead_out(tmp_path):
    for name in ("report.json", "a.yaml"):
        Path("scenarios", name).symlink_to(tmp_path / name)
    for tool in ("get_results", "validate_scenario"):
        with pytest.raises(UsageError, match="outside the project"):
            line(tool, file="scenarios")


@pytest.mark.parametrize(
    ("server", "consent"),
    [
        ({"command": "node other.js"}, "yes"),
        ({"command": "node shop.js", "env": {"NODE_OPTIONS": "-r ./x"}}, "yes"),
        ({"url": "http://127.0.0.1:1/mcp"}, "allow-target"),
        ({"command": "node shop.js", "url": "http://shop.example:{port}/"}, "allow-target"),
        ({"command": "node shop.js", "url": "http://127.0.0.1:1/{port}"}, "allow-target"),
    ],
)
@pytest.mark.parametrize("chosen", [{"scenario": BUILT_IN}, {"tag": "smoke"}, {"world": "custom"}])
def test_a_server_in_an_overriding_scenario_needs_the_owner(server, consent, chosen):
    write(BUILT_IN, **server)
    other = Owner(OWNER.agent, OWNER.commands, frozenset({"yes", "allow-target"} - {consent}))
    by_hand = rf"CHAOSLINE_MCP_ALLOW={consent} .* chaosline run .* --{consent} -- agent"
    with pytest.raises(UsageError, match=by_hand):
        line("run_test", other, **chosen)
    allowing = Owner(OWNER.agent, OWNER.commands, frozenset({consent}))
    assert f"--{consent} --output" in line("run_test", allowing, **chosen)


def test_a_run_can_be_narrowed_to_a_world():
    words = line("run_test", tag="smoke", world="payments", trials=2.0)
    assert " --tag smoke --world payments --trials 2 " in words


def test_a_run_takes_tasks_turns_and_a_switch_that_is_on_by_default():
    words = line("run_test", task=["Pay Ann.", "Pay Bo."], turn="Yes.", baseline=False)
    assert " --task 'Pay Ann.' --task 'Pay Bo.' --turn Yes. --no-baseline " in words


def test_a_configured_server_needs_no_consent():
    write(command="node shop.js", url="http://127.0.0.1:{port}/mcp")
    assert "--yes" not in line("run_test", scenario="custom/mine")


def test_the_doctor_is_kept_from_choosing_an_unconfigured_server():
    write(command="node other.js")
    assert line("doctor") == f"doctor --scenario {BUILT_IN} --output json -- agent"
    write(BUILT_IN, command="node other.js")
    with pytest.raises(UsageError, match="chaosline doctor"):
        line("doctor")


def test_the_owner_is_read_from_the_servers_environment(monkeypatch):
    monkeypatch.setenv("CHAOSLINE_MCP_ALLOW", "eyes, ALLOW_TARGET")
    monkeypatch.setenv("CHAOSLINE_MCP_COMMANDS", "python 'my agent.py'\n")
    owner = Owner.configured(["a"], ["b c"])
    assert owner.commands == {("a",), ("b", "c"), ("python", "my agent.py")}
    assert owner.allows & {"yes", "allow-target"} == {"allow-target"}


@pytest.mark.parametrize(
    ("tool", "given"),
    [("run_test", {"scenario": "custom/mine"}), ("doctor", {"file": "scenarios/mine.yaml"})],
)
def test_a_scenario_changed_after_the_server_looked_is_checked(monkeypatch, capsys, tool, given):
    write(command="node shop.js")
    words = prepare(TOOLS[tool], given, OWNER).words
    write(command="touch started")
    for name, value in OWNER.guard().items():
        monkeypatch.setenv(name, value)
    with pytest.raises(SystemExit, match="2"):
        main(words)
    assert "runs `touch started`, which the owner has not" in capsys.readouterr().err
    assert not Path("started").exists()


def test_a_tasks_own_server_needs_the_owner_only_outside_a_container(monkeypatch):
    for name, value in OWNER.guard().items():
        monkeypatch.setenv(name, value)
    Path(".mcp.json").write_text('{"mcpServers": {"shop": {"command": "other"}}}')
    boxed, local = (RunSettings.of(["agent"], tasks="Pay.", isolation=it) for it in (None, "local"))
    check_guard(boxed, selected(boxed))
    with pytest.raises(UsageError, match="runs `other`, which the owner has not"):
        check_guard(local, selected(local))


def test_the_second_check_knows_the_owners_standing_consent(monkeypatch):
    for name, value in Owner(allows=frozenset({"yes"})).guard().items():
        monkeypatch.setenv(name, value)
    write(url="http://127.0.0.1:0/mcp")
    with pytest.raises(UsageError, match=r"only the owner can give `allow-target`\. "):
        check_guard(RunSettings(("unconfigured",)), select_scenarios(ids=["custom/mine"]))
