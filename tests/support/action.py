"""Running the Action in this process, as a runner would, against the fake GitHub."""

import json
import os
import re
import subprocess
from dataclasses import dataclass, field

from tests.support.cli import AGENTS
from tests.support.fake_artifacts import zipped
from tests.support.fake_github import READ_ONLY, REPO, USUAL

PULL = 7
_COMMAND = re.compile(r"\s*::([\w-]+)(?: (.*?))?::(.*)|.*?##\[([\w-]+)( .*?)?\](.*)")


def commands_in(log):
    """The (name, message) of each workflow command that the runner would obey."""
    found, resume = [], None
    for line in re.split(r"\r\n|\r|\n", log):
        if not (match := _COMMAND.fullmatch(line)):
            continue
        name, message = match[1] or match[4], match[3] or match[6] or ""
        if resume:
            resume = None if name == resume else resume
        elif name == "stop-commands":
            resume = message
        else:
            found.append((name, message.replace("%0A", "\n").replace("%25", "%")))
    assert resume is None, "commands were left paused"
    return found


def read_outputs(text):
    pairs = re.findall(r"^([\w-]+)(?:=(.*)|<<(\w+)\n((?s:.*?))\n\3)$", text, re.MULTILINE)
    return {name: line or block for name, line, _, block in pairs}


def report_zip(report, **details):
    files = {"report.json": json.dumps(report.to_json())}
    return zipped(files | ({"action.json": json.dumps(details)} if details else {}))


def git(folder, *words):
    person = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    env = {**os.environ, "GIT_CONFIG_GLOBAL": os.devnull}
    done = subprocess.run(
        ["git", "-C", folder, *person, *words], env=env, check=True, capture_output=True, text=True
    )
    return done.stdout.strip()


def write_files(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def commit_files(folder, files):
    write_files(folder, files)
    git(folder, "init", "-q", "-b", "main")
    git(folder, "add", "-A")
    git(folder, "commit", "-q", "--allow-empty", "-m", "Change")
    return git(folder, "rev-parse", "HEAD")


@dataclass
class Trigger:
    """An event, and the workflow run that it started."""

    name: str
    payload: dict
    sha: str
    ref: str
    run: dict
    permissions: dict = field(default_factory=lambda: USUAL)

    @property
    def event(self):
        return {"repository": REPO, **self.payload}


def push(github, sha, before="0" * 40, branch="main"):
    run = github.add_run(sha, branch=branch)
    payload = {"before": before, "after": sha, "ref": f"refs/heads/{branch}"}
    return Trigger("push", payload, sha, payload["ref"], run)


def pull_request(github, base, head=None, *, repo=REPO, name="pull_request"):
    head = head or github.add_commit(parents=[base])
    pull = github.add_pull(PULL, head, base, repo)
    run = github.add_run(head, name, "change", repo)
    merge = github.add_commit(parents=[base, head])
    permissions = USUAL if repo is REPO else READ_ONLY
    payload = {"number": PULL, "pull_request": pull}
    return Trigger(name, payload, merge, f"refs/pull/{PULL}/merge", run, permissions)


def other_event(github, name, sha, **payload):
    return Trigger(name, payload, sha, "refs/heads/main", github.add_run(sha, name))


def workflow_run(github, finished):
    return other_event(github, "workflow_run", github.add_commit(), workflow_run=finished.run)


@dataclass
class Outcome:
    code: int
    log: str
    outputs: dict
    summary: str

    def annotations(self, level):
        return "\n".join(message for name, message in commands_in(self.log) if name == level)


class Runner:
    """Keyword arguments are the step's inputs, with `_` for `-`."""

    def __init__(self, github, folder, capsys):
        self.github, self._folder, self._capsys = github, folder, capsys
        self.workspace = folder / "work space é"
        self.workspace.mkdir()

    def env(self, trigger, **inputs):
        files = {name: self._folder / name for name in ("EVENT_PATH", "OUTPUT", "STEP_SUMMARY")}
        write_files(
            self._folder, dict.fromkeys(files, "") | {"EVENT_PATH": json.dumps(trigger.event)}
        )
        inputs = {"github_token": self.github.token(trigger.permissions), **inputs}
        return {
            **{f"GITHUB_{name}": str(path) for name, path in files.items()},
            **{f"INPUT_{k.upper().replace('_', '-')}": str(value) for k, value in inputs.items()},
            **self.github.artifacts.job_env(trigger.run["id"]),
            "GITHUB_API_URL": self.github.url,
            "GITHUB_SERVER_URL": "https://github.com",
            "GITHUB_REPOSITORY": REPO["full_name"],
            "GITHUB_EVENT_NAME": trigger.name,
            "GITHUB_SHA": trigger.sha,
            "GITHUB_REF": trigger.ref,
            "GITHUB_RUN_ID": str(trigger.run["id"]),
            "GITHUB_RUN_ATTEMPT": str(trigger.run["run_attempt"]),
            "GITHUB_WORKSPACE": str(self.workspace),
        }

    def run(self, trigger, variables=(), /, **inputs):
        from gate.github.main import main

        self._capsys.readouterr()
        code = main(self.env(trigger, **inputs) | dict(variables))
        return self.outcome(code, "".join(self._capsys.readouterr()))

    def deliver(self, trigger, report, variables=(), /, **inputs):
        """Take a ready-made report through all that follows a run."""
        write_files(self.workspace, {"made/report.json": json.dumps(report.to_json())})
        return self.run(trigger, variables, mode="merge", reports="made/report.json", **inputs)

    def outcome(self, code, log):
        outputs, summary = (self._folder / name for name in ("OUTPUT", "STEP_SUMMARY"))
        return Outcome(code, log, read_outputs(outputs.read_text()), summary.read_text())


def refund_agent(habit):
    """The files of the stock agent, as `python3 agent.py`, with one habit written into it."""
    source = (AGENTS / "refund.py").read_text().replace("sys.argv[1]", repr(habit))
    return {"agent.py": source, "kit.py": (AGENTS / "kit.py").read_text()}


def model_agent(*, keyed=True, rules="You handle refunds."):
    """The same for the stock agent that has a model."""
    source = (AGENTS / "tool_loop.py").read_text().replace("KEYED = True", f"KEYED = {keyed}")
    source = source.replace("You handle refunds.", rules)
    return {"agent.py": source, "kit.py": (AGENTS / "kit.py").read_text()}
