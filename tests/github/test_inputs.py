import pytest

from gate.github.event import read_event
from gate.github.inputs import read_settings
from tests.support.action import commit_files, pull_request, push, workflow_run, write_files
from tests.support.fake_github import FORK, USUAL


@pytest.fixture
def settings(github, runner):
    def settings(**inputs):
        env = runner.env(push(github, github.add_commit()), **{"command": "agent", **inputs})
        return read_settings(env, read_event(env))

    return settings


@pytest.fixture(autouse=True)
def nothing_starts(monkeypatch):
    monkeypatch.setattr(
        "gate.github.modes.runs.run_scenarios", lambda *_, **__: pytest.fail("It ran.")
    )


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("python agent.py\n", ("python", "agent.py")),
        ("python 'my agent.py' --to \"$HOME *\"", ("python", "my agent.py", "--to", "$HOME *")),
        ("python agent.py \\\r\n  --fast", ("python", "agent.py", "--fast")),
        ("uv run\n  python a.py x=1&y ';'", ("uv", "run", "python", "a.py", "x=1&y", ";")),
        ("sh -c 'a && b' '|'", ("sh", "-c", "a && b", "|")),
        ("node agent.js #1", ("node", "agent.js", "#1")),
    ],
)
def test_the_command_is_split_like_a_shell_line_and_not_expanded(settings, line, words):
    assert settings(command=line).command == words


def test_the_servers_json_can_be_given_inline(settings):
    assert (settings().mcp_config, settings(mcp_config="inline").mcp_config) == ("file", "inline")


def test_the_agent_always_gets_a_container(settings):
    assert settings().isolation == "docker"


def test_a_path_through_the_workspace_follows_the_agents_copy(runner, settings):
    assert settings(command=f"python '{runner.workspace}/a.py'").command == ("python", "./a.py")


def test_variables_come_from_env_and_from_the_start_of_the_command(settings):
    given = settings(command="FAST=1 agent X=2", env="A, B\nC D\nGREETING=hello, you")
    assert given.command == ("agent", "X=2")
    assert given.pass_env == ("A", "B", "C", "D", "GREETING=hello, you", "FAST=1")


def test_budget_usd_is_for_each_trial(settings):
    given = settings(budget_usd="0.25", total_budget_usd="5", pass_rate="0")
    assert (given.budget_usd, given.total_budget_usd, given.pass_rate) == (0.25, 5, 0)


@pytest.mark.parametrize("path", ["Dockerfile", "bot/Dockerfile"])
def test_a_dockerfile_is_found_from_either_folder(runner, settings, path):
    write_files(runner.workspace, {"bot/Dockerfile": ""})
    given = settings(working_directory="bot", dockerfile=path)
    assert given.dockerfile == runner.workspace / "bot/Dockerfile"


def test_a_repeatable_input_takes_one_value_on_each_line(settings):
    given = settings(task="Refund 1, then 2.\r\n\r\n Mail Ann. ", turn="Yes, go ahead.")
    assert (given.tasks, given.turns) == (("Refund 1, then 2.", "Mail Ann."), ("Yes, go ahead.",))


def test_commas_and_spaces_also_part_names(settings):
    given = settings(world="db, email", scenario="a/b c/d\r\nmy one.yaml")
    assert (given.worlds, given.scenarios) == (("db", "email"), ("a/b", "c/d", "my one.yaml"))


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        ({"command": " "}, "`command` is missing"),
        ({"command": "python 'agent.py"}, "No closing quotation"),
        ({"command": "pip install . && agent"}, "`&&` has no meaning"),
        ({"command": "cd bot; agent"}, "`;` has no meaning"),
        ({"command": "pip install -r r.txt\npython a.py"}, "so leave out `pip install`"),
        ({"command": "ONLY=this"}, "a program and its arguments"),
        ({"trials": "2.5"}, "`trials` must be a whole number, not '2.5'"),
        ({"trials": "0"}, "`trials` must be 1 or more"),
        ({"jobs": "-1"}, "`jobs` must be 1 or more"),
        ({"pass_rate": "80"}, "`pass-rate` must be from 0 to 1"),
        ({"pass_rate": "nan"}, "`pass-rate` must be from 0 to 1"),
        ({"budget_usd": "$1"}, "`budget-usd` must be a number"),
        ({"shard": "3/2"}, "`shard` must be I/N"),
        ({"fail_on": "never"}, "`findings` or `regression`"),
        ({"comment": "maybe"}, "`true` or `false`"),
        ({"mode": "fly"}, "`mode` must be"),
        ({"base": "main"}, "auto, artifact, run, none or the path"),
        ({"badge_branch": "main"}, "a branch of its own"),
        ({"badge_branch": "../x"}, "a branch name"),
        ({"working_directory": "missing"}, "a folder that exists"),
        ({"working_directory": ".."}, "inside the workspace"),
        ({"dockerfile": "missing"}, "`dockerfile` must be a file"),
        ({"env": "ACTIONS_RUNTIME_TOKEN"}, "an agent may never have"),
        ({"env": "sk-not-a-name"}, "`env` takes names"),
        ({"scenario": "payments/nope"}, "There is no scenario"),
        ({"tag": "nope"}, "nope"),
    ],
)
def test_a_bad_input_is_named_before_anything_starts(github, runner, inputs, message):
    trigger = pull_request(github, github.add_commit())
    outcome = runner.run(trigger, **{"command": "agent", "name": "bot", **inputs})
    assert (outcome.code, outcome.outputs["passed"]) == (2, "false")
    assert message in outcome.annotations("error") and "sk-not-a-name" not in outcome.log
    assert "Chaosline `bot` · Could not run" in outcome.summary
    assert outcome.summary.strip() in github.comments[0]["body"]


def test_an_event_that_is_not_json_is_named(github, runner):
    write_files(runner.workspace, {"event.json": "{"})
    env = {"GITHUB_EVENT_PATH": str(runner.workspace / "event.json")}
    outcome = runner.run(push(github, github.add_commit()), env, command="agent")
    assert outcome.code == 2 and "is not JSON" in outcome.annotations("error")


@pytest.mark.parametrize("event", ["pull_request_target", "deleted fork", "workflow_run"])
def test_a_forks_code_is_not_run_where_there_are_secrets(github, runner, event):
    trigger = pull_request(github, github.add_commit(), repo=FORK, name="pull_request_target")
    trigger.permissions = USUAL
    if event == "deleted fork":
        trigger.payload["pull_request"]["head"]["repo"] = None
    elif event == "workflow_run":
        trigger = workflow_run(github, trigger)
    outcome = runner.run(trigger, command="agent")
    assert outcome.code == 2 and "will not run a fork's code" in outcome.annotations("error")


def test_pull_request_target_does_not_pass_on_the_base_branchs_code(github, runner):
    trigger = pull_request(github, github.add_commit(), name="pull_request_target")
    trigger.sha = commit_files(runner.workspace, {})
    outcome = runner.run(trigger, command="agent")
    assert outcome.code == 2 and "holds the base branch" in outcome.annotations("error")
