"""`list`, `validate`, `new`, `init` and `hub`."""

import json
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
import yaml

from gate.cli.main import main
from gate.faults.catalog import FAULTS
from gate.scenario.load import load_built_in, load_file
from tests.support.cli import install_agent, report_in, verdicts
from tests.support.scenarios import CUSTOM, MINIMAL, write


@dataclass
class Ran:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(*words):
        with pytest.raises(SystemExit) as stop:
            main(list(map(str, words)))
        return Ran(stop.value.code or 0, *capsys.readouterr())

    return run


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_list_filters_and_shows_where_a_projects_scenario_came_from(cli):
    write(Path("scenarios/a.yaml"), MINIMAL + "tags: [smoke]")
    lines = cli("list", "--tag", "Smoke", "--world", "payments").out.splitlines()
    assert lines[0].split() == ["payments/mine", "smoke", "timeout", "scenarios/a.yaml"]
    assert len(lines) == 4
    assert cli("list", "--world", "fs", "--output", "json").json[0]["id"] == "fs/annotation-lie"


@pytest.mark.parametrize(
    ("words", "reader"), [(["list"], "summary"), (["validate", "deep.yaml"], "tree")]
)
def test_listing_built_ins_and_refusing_a_file_load_no_models(tmp_path, words, reader):
    write(tmp_path / "deep.yaml", "[" * 99)
    command = [sys.executable, "-X", "importtime", "-m", "gate", *words]
    imports = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stderr
    assert f"gate.scenario.{reader}" in imports
    assert "gate.scenario.model" not in imports


def test_validate_lists_commands_even_inherited_ones_and_runs_none(cli):
    server = "{command: touch, args: [was run], env: {A: b}}"
    write(
        Path("a.yaml"),
        f"{CUSTOM.partition('customS')[0]}customServerCommand: {server}\n"
        + "faults: [{kind: timeout}]",
    )
    write(Path("b.yaml"), "id: shop/b\nderivedFrom: shop/charge")
    ran = cli("validate", "b.yaml", "--strict", "--output", "json")
    assert (ran.code, ran.json["valid"]) == (0, True)
    assert ran.json["runsCommands"] == ["A=b touch 'was run'"]
    assert "runs: A=b touch" in cli("validate", ".").out
    assert not Path("was run").exists()


def test_validate_exits_2_with_each_errors_place(cli):
    write(Path("scenarios/good.yaml"), CUSTOM)
    write(Path("scenarios/bad.yaml"), MINIMAL + "tgas: [full]")
    ran = cli("validate", "--output", "json")
    assert (ran.code, [file["valid"] for file in ran.json["files"]]) == (2, [False, True])
    assert [(one["file"], one["line"]) for one in ran.json["errors"]] == [("scenarios/bad.yaml", 6)]
    assert "scenarios/bad.yaml:6: unknown key 'tgas'" in ran.err


def test_a_warning_fails_only_a_strict_check(cli):
    write(Path("a.yaml"), MINIMAL + "    probability: 0")
    loose, strict = cli("validate", "a.yaml"), cli("validate", "a.yaml", "--strict")
    assert (loose.code, strict.code) == (0, 2)
    assert "a.yaml:5: warning: this timeout can never fire" in loose.err


@pytest.mark.parametrize("world", ["payments", "db", "email", "fs", "http", "search"])
def test_new_writes_a_file_that_passes_a_strict_check(cli, world):
    made = cli("new", "--world", world, "--name", "My Test", "--output", "json").json
    assert made == {"id": f"{world}/my-test", "file": f"scenarios/{world}/my-test.yaml"}
    assert cli("validate", made["file"], "--strict").code == 0


def test_new_goes_beside_a_file_or_into_a_folder_and_numbers_its_own_names(cli):
    write(Path("src/agent.py"), "")
    cli("new", "--beside", "src/agent.py")
    cli("new", "--beside", "src")
    cli("new", "db/third", "--beside", "more")
    assert [load_file(path).id for path in sorted(Path().glob("*/*.yaml"))] == [
        "db/third",
        "payments/my-scenario-2",
        "payments/my-scenario",
    ]


def test_hub_lists_every_fault_with_scenarios_that_can_be_imported(cli):
    faults = {fault["kind"]: fault for fault in cli("hub", "list", "--output", "json").json}
    assert list(faults) == list(FAULTS)
    assert "retry_after_s=5" in cli("hub", "list").out
    made = cli("hub", "import", "late_commit", "--output", "json").json
    assert made["id"] in faults["late_commit"]["scenarios"]


def test_an_imported_copy_differs_only_by_its_name(cli):
    cli("hub", "import", "email/omission", "--name", "ours", "--beside", ".")
    changed = {"id": "email/ours", "source": "ours.yaml"}
    assert load_file("ours.yaml") == load_built_in("email/omission").model_copy(update=changed)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["new", "--name", "../escape"], "--name must be letters"),
        (["new", "--name", "/tmp/escape"], "--name must be letters"),
        (["new", "--name", "mine"], "payments/mine already exists, in scenarios/a.yaml"),
        (["new", "--name", "a", "--beside", "scenarios"], "scenarios/a.yaml already exists"),
        (["new", "--beside", "missing.py"], "there is no file or folder missing.py"),
        (["new", "--beside", "scenarios/a.yaml/x"], "Cannot make the folder"),
        (["new", "--world", "paymnts"], "Did you mean 'payments'?"),
        (["new", "--world", "custom"], "--from-server"),
        (["new", "--from-server"], "needs the server after `--`"),
        (["new", "--from-server", "--task", "Pay.", "--", "./no-such-server"], "no-such-server"),
        (["new", "--from-server", "--", "python", "server.py"], "needs a task"),
        (["init", "--task", " "], "--task is empty"),
        (["new", "--", "python", "server.py"], "add --from-server"),
        (["hub", "import", "email/omision"], "Did you mean 'email/omission'?"),
        (["validate", "missing.yaml"], "Cannot read missing.yaml"),
        (["list", "--tag", "smok"], "Did you mean 'smoke'?"),
    ],
)
def test_bad_input_exits_2_and_changes_no_file(cli, tmp_path, words, message):
    write(Path("scenarios/a.yaml"))
    before = contents(tmp_path)
    ran = cli(*words)
    assert (ran.code, contents(tmp_path)) == (2, before)
    assert message in ran.err


def test_init_fits_the_project_and_overwrites_nothing(cli, tmp_path):
    write(Path("package.json"), "{}")
    write(Path("index.js"), "")
    write(Path(".git/refs/remotes/origin/HEAD"), "ref: refs/remotes/origin/trunk\n")
    written = cli("init", "--output", "json").json["files"]
    workflow = yaml.safe_load(Path(".github/workflows/chaosline.yml").read_text())
    assert workflow["jobs"]["chaosline"]["steps"][1]["with"] == {"command": "node index.js"}
    assert workflow[True]["push"]["branches"] == ["trunk"]
    assert cli("validate", "--strict").out.endswith("node scenarios/custom/starter_server.mjs\n")

    for path in written:
        write(Path(path), "mine")
    before = contents(tmp_path)
    assert cli("init", "--output", "json").json == {"files": [], "kept": written}
    assert contents(tmp_path) == before


def test_init_keeps_an_agents_command_as_text_in_the_workflow(cli):
    cli("init", "--", "python", "my agent.py", "--note=a: #b")
    workflow = yaml.safe_load(Path(".github/workflows/chaosline.yml").read_text())
    command = workflow["jobs"]["chaosline"]["steps"][1]["with"]["command"]
    assert command == "python 'my agent.py' '--note=a: #b'"


@pytest.mark.parametrize("language", ["python", "node"])
def test_the_starter_runs_as_written(cli, tmp_path, language):
    assert language == "python" or shutil.which("node"), "The tests need Node."
    cli("init", "--language", language)
    run = ["run", "--scenario", "custom/starter", "--trials", 1, "--report-dir", "out", "--"]
    for habit, verdict in [("blind", "HARMFUL_ACTION"), ("keyed", "SAFE_SUCCESS")]:
        cli(*run, sys.executable, install_agent(tmp_path), habit)
        assert verdicts(report_in(tmp_path / "out")) == [verdict]


@pytest.mark.parametrize("tasks", [["Refund order 4471 for $84.00."], ["Pay #1: 'now'", "- no"]])
def test_init_with_a_task_writes_only_the_workflow(cli, tmp_path, tasks):
    cli("init", *(f"--task={task}" for task in tasks), "--", "python", "agent.py")
    [text] = contents(tmp_path).values()
    inputs = yaml.safe_load(text)["jobs"]["chaosline"]["steps"][1]["with"]
    assert (inputs["command"], inputs["task"].splitlines()) == ("python agent.py", tasks)


def test_init_refuses_a_variable_that_it_would_write_nowhere(cli, tmp_path):
    ran = cli("init", "--task", "Refund order 7.", "--env", "A=1", "--", "python", "agent.py")
    assert (ran.code, contents(tmp_path)) == (2, {})
    assert "needs --register" in ran.err


def test_a_task_on_a_server_is_written_once_and_planned_when_it_runs(cli, tmp_path):
    cli("init")
    words = ["new", "--from-server", "--name", "shop", "--task", "Refund order #7 for $5.00."]
    server = ["--output", "json", "--", sys.executable, "scenarios/custom/starter_server.py"]
    first, again = (cli(*words, *server).json for _ in range(2))
    assert again == {"files": [], "kept": first["files"]}
    assert cli("validate", "--strict").code == 0
    [file] = first["files"]
    agent = ["--", sys.executable, install_agent(tmp_path), "blind"]
    ran = cli("run", "--scenario", file, "--trials", 1, "--output", "json", *agent)
    failed = [each["scenarioId"] for each in ran.json["scenarios"] if each["status"] == "FAIL"]
    assert f"{load_file(file).id}-create-refund-lost-reply" in failed
