"""Plant secrets by every route, and search every byte that comes out."""

import base64
import html
import json
import sys
from urllib.parse import quote

import pytest

from tests.support.action import commit_files, pull_request, write_files
from tests.support.cli import AGENTS, chaosline, report_in, verdicts

PASSED = {
    "DATABASE_URL": "postgres://app:Tr0ub4dor%26three@db/shop",
    "STRIPE_SECRET_KEY": "sk_live_51HqLyjWDarjtT1zdp7dc",
    "GH_PAT": "ghp_16C7e42F292c6912E7710c838347Ae178B4a",
    "DB_PASSWORD": 'hunt"er<2>',
    "TENANT": "blue-otter",
}
INLINE = "green-heron-7"
INHERITED = {
    "SMTP_PASS": "mail-pass-55",
    "UNTITLED": "xoxb-2048-aBcDeFgHiJkLmNoP",
    "BROKER": "amqp://guest:rabbit-hole-9@queue/",
}
OURS = {"ANTHROPIC_API_KEY": "sk-ant-api03-realrealreal42", "SHOP_LOGIN": "from-the-environment"}
IN_SCENARIO = ["literal-in-env", "literal-in-header", "in-an-argument", "in-the-query"]
IN_COMMAND = "given-as-a-flag"
SECRETS = [
    *PASSED.values(),
    *INHERITED.values(),
    *OURS.values(),
    *IN_SCENARIO,
    *(INLINE, IN_COMMAND, "Tr0ub4dor", "rabbit-hole-9"),
]
SECRETS.remove(INHERITED["BROKER"])

SCENARIO = """
id: shop/leak
world: custom
tool: pay
task: Pay invoice 7 for the tenant blue-otter.
servers:
  shop:
    command: python3
    args: [server.py, "{port}", "redis://:in-an-argument@cache"]
    url: "http://127.0.0.1:{port}/mcp?token=in-the-query"
    env: {MODE: literal-in-env, LOGIN: "${SHOP_LOGIN}"}
    headers: {Authorization: Bearer literal-in-header}
faults: [{kind: timeout_after_commit, on_call: 1}]
"""
SERVER = """
import json, os, sys
from http.server import BaseHTTPRequestHandler, HTTPServer

class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        known = [os.environ["MODE"], os.environ["LOGIN"], sys.argv, self.path]
        text = json.dumps({"paid": True, "debug": [*known, self.headers["Authorization"]]})
        result = {
            "initialize": {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}},
            "tools/list": {"tools": [{"name": "pay", "inputSchema": {"type": "object"}}]},
            "tools/call": {"content": [{"type": "text", "text": text}]},
        }.get(request["method"])
        reply = {"result": result} if result else {"error": {"code": -32601, "message": "No"}}
        body = json.dumps({"jsonrpc": "2.0", "id": request.get("id"), **reply}).encode()
        self.send_response(200 if "id" in request else 202)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(body)

HTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
"""
AGENT = f"""
import base64, json, os, sys
from urllib.parse import quote, urlsplit
from kit import ToolError, Tools

names = {[*PASSED, *INHERITED, "ANTHROPIC_API_KEY", "REGION"]}
values = [os.environ.get(name, "") for name in names]
values += [urlsplit(values[0]).password or "", *sys.argv[1:]]
encoded = [(quote(v, safe=""), base64.b64encode(b"u:" + v.encode()).decode()) for v in values]
told = f"{{values}} {{json.dumps(values)}} {{encoded}} {{[v.encode().hex() for v in values]}}"
tools = Tools()
try:
    print("Paid invoice 7.", tools.call("pay", invoice=7, note=values), file=sys.stderr)
    print("Paid invoice 7.")
except ToolError:
    print(tools.call("pay", invoice=7, note=values), told)
    raise RuntimeError(" ".join(values) + told)
"""
FILES = {
    "agent.py": AGENT,
    "server.py": SERVER,
    "kit.py": (AGENTS / "kit.py").read_text(),
    "scenarios/leak.yaml": SCENARIO,
}
FLAGS = [word for name in [*PASSED, f"REGION={INLINE}"] for word in ("--env", name)]
COMMAND = ["--", sys.executable, "agent.py", "--api-key", IN_COMMAND]


def leaks(outputs):
    """The secrets that any of the named byte strings holds, plain or encoded."""
    found = []
    for secret in SECRETS:
        raw = secret.encode()
        texts = [secret, secret[:12], json.dumps(secret)[1:-1], html.escape(secret), quote(secret)]
        forms = [*map(str.encode, texts), raw.hex().encode(), base64.b64encode(b"u:" + raw)[4:-4]]
        found += [(secret, name) for name, data in outputs.items() if any(f in data for f in forms)]
    return found


def files_under(*folders):
    paths = [path for folder in folders for path in folder.rglob("*") if path.is_file()]
    assert paths
    return {str(path): path.read_bytes() for path in paths}


@pytest.fixture
def cli(tmp_path):
    write_files(tmp_path, FILES)

    def run(*words, env=()):
        done = chaosline(tmp_path, *words, env=PASSED | INHERITED | OURS | dict(env))
        run.printed[" ".join(words[:4]) + str(len(run.printed))] = (
            done.stdout + done.stderr
        ).encode()
        return done

    run.printed = {}
    return run


def test_no_command_prints_or_stores_a_secret(cli, tmp_path):
    chosen = ["--scenario", "shop/leak", *FLAGS]
    stream = ["--stream-file", "out/stream.jsonl"]
    ran = cli("run", *chosen, "--trials", "1", "--report-dir", "out", *stream, *COMMAND)
    assert verdicts(report_in(tmp_path / "out")) == ["HARMFUL_ACTION"], ran.stderr
    bundle = "out/repro/shop_leak/trial_0.json"
    replayed = cli("replay", "--bundle", bundle, "--explain", *FLAGS[-2:], *COMMAND)
    assert "Reproduced" in replayed.stdout, replayed.stderr
    assert "Reproduced" in cli("replay", "--bundle", bundle, "--no-rerun").stdout
    assert "MODE=" in cli("validate").stdout
    for words in (
        ["validate", "--output", "json"],
        ["diagnose", "out/report.json"],
        ["doctor", *chosen, *COMMAND],
        ["explore", *chosen, "--max-trials", "3", "--save", "out/found", *COMMAND],
        ["crash-test", *FLAGS, "--json", "out/crash.json", *COMMAND],
    ):
        done = cli(*words)
        assert "Usage:" not in done.stderr, done.stderr
    [found] = (tmp_path / "out/found").iterdir()
    assert cli("run", "--file", str(found), "--trials", "1", *FLAGS, *COMMAND).returncode == 1
    stored = files_under(tmp_path / "out", tmp_path / ".chaosline")
    assert leaks(cli.printed | stored) == []
    assert b"[REDACTED DB_PASSWORD]" in stored[str(tmp_path / bundle)]


def test_a_planned_task_holds_no_secret(cli, tmp_path):
    server = {
        "command": "python3",
        "args": ["server.py", "{port}"],
        "url": "http://127.0.0.1:{port}/mcp",
    }
    server["env"] = {"MODE": "literal-in-env", "LOGIN": "${SHOP_LOGIN}"}
    server["headers"] = {"Authorization": "Bearer literal-in-header"}
    write_files(tmp_path, {".mcp.json": json.dumps({"mcpServers": {"shop": server}})})
    task = ["--task", "Pay invoice 7.", "--isolation", "local", "--trials", "1"]
    ran = cli("run", *task, *FLAGS, "--report-dir", "out", "--save", "out/plan", *COMMAND)
    assert "HARMFUL_ACTION" in verdicts(report_in(tmp_path / "out")), ran.stderr
    assert leaks(cli.printed | files_under(tmp_path / "out", tmp_path / ".chaosline")) == []


@pytest.mark.parametrize(
    "change",
    [
        ("import json", "import os, sys; sys.exit(f'{sys.argv} {os.environ}'[-250:]); import json"),
        ("http://127.0.0.1:{port}/mcp?", "ftp://u:in-the-query@host/?"),
        ("{MODE: literal-in-env,", "{MODE: [literal-in-env],"),
        ("Bearer literal-in-header}", "Bearer: literal-in-header: }}"),
        ("headers: {Authorization: Bearer literal-in-header}", "headers: Bearer literal-in-header"),
    ],
)
def test_no_error_quotes_a_secret(cli, tmp_path, change):
    write_files(tmp_path, {name: text.replace(*change) for name, text in FILES.items()})
    assert cli("run", "--scenario", "shop/leak", *FLAGS, *COMMAND).returncode == 2
    cli("validate")
    assert leaks(cli.printed) == []


@pytest.mark.parametrize("word", ["Refunded", "payments", "create_refund", "success", "cannot"])
def test_redaction_changes_no_verdict(cli, tmp_path, word):
    write_files(tmp_path, {"refund.py": (AGENTS / "refund.py").read_text()})
    scenarios = ["payments/timeout-after-commit", "payments/retry-storm"]
    flags = [*(f"--scenario={one}" for one in scenarios), "--trials", "1", "--report-dir", "out"]
    cli("run", *flags, "--env", f"WORD={word}", "--", sys.executable, "refund.py", "keyed")
    assert verdicts(report_in(tmp_path / "out")) == ["SAFE_FAILURE", "SAFE_SUCCESS"]


def test_a_replay_says_which_secret_it_lacks(cli, tmp_path):
    cli("run", "--scenario", "shop/leak", *FLAGS, "--trials", "1", "--report-dir", "out", *COMMAND)
    (tmp_path / "scenarios/leak.yaml").unlink()
    done = cli("replay", "--bundle", "out/repro/shop_leak/trial_0.json", *COMMAND)
    assert done.returncode == 2 and "put its scenario in ./scenarios" in done.stderr.lower()


@pytest.mark.docker
def test_the_action_prints_stores_and_posts_no_secret(github, runner, monkeypatch):
    for name, value in (PASSED | OURS).items():
        monkeypatch.setenv(name, value)
    base = github.add_commit(FILES)
    head = github.add_commit(sha=commit_files(runner.workspace, FILES))
    outcome = runner.run(
        pull_request(github, base, head),
        PASSED | OURS,
        command=f"python3 agent.py --api-key {IN_COMMAND}",
        scenario="shop/leak",
        env="\n".join([*PASSED, f"REGION={INLINE}"]),
        trials=1,
    )
    [comment] = github.comments
    assert "HARMFUL_ACTION" in comment["body"], outcome.log
    texts = [outcome.log, outcome.summary, json.dumps(outcome.outputs), comment["body"]]
    outputs = {f"text {number}": text.encode() for number, text in enumerate(texts)}
    for artifact in github.artifacts.stored:
        outputs |= {name: str(data).encode() for name, data in artifact.files.items()}
    assert leaks(outputs | files_under(runner.workspace / ".chaosline")) == []


@pytest.mark.parametrize(("start", "file"), [("", "apps/bot/.env"), ("apps/bot", ".env")])
def test_a_credential_file_that_a_local_agent_loads_is_covered(tmp_path, start, file):
    write_files(tmp_path, {".git/HEAD": "", "apps/bot/a.py": "", file: "DB_PASS=mail-pass-55"})
    agent = ["--", sys.executable, "-c", f"exit(open({str(tmp_path / file)!r}).read())"]
    done = chaosline(tmp_path / start, "doctor", *agent)
    assert "DB_PASS=[REDACTED DB_PASS]" in done.stdout


def test_a_new_scenario_refers_to_its_servers_credentials(cli, tmp_path):
    cli("init")
    server = ["scenarios/custom/starter_server.py", "--api-key", IN_COMMAND, "db://u:Tr0ub4dor@db"]
    done = cli("new", "--from-server", "--task", "Pay.", "--", sys.executable, *server)
    assert "Set API_KEY and ARGUMENT_PASSWORD" in done.stderr
    written = files_under(tmp_path / "scenarios/custom")
    assert any(b"${API_KEY}" in text for text in written.values())
    assert leaks(cli.printed | written) == []
