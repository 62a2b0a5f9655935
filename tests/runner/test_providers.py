"""Agents on the clouds' SDKs, through the command line."""

import shutil
import subprocess
import sys

import pytest

from gate.api.demo.policy import refund_model
from gate.proxy.model.scripted.conversation import call, say
from gate.proxy.model.scripted.server import scripted_model
from tests.support import sdks
from tests.support.action import model_agent, write_files
from tests.support.cli import AGENTS, chaosline, install_agent, report_in, verdicts
from tests.support.model import REAL_KEY

AGENT = """
import json, os, sys
import sdks
from kit import ToolError, Tools, task

assert "{real}" not in str(os.environ)
tools = Tools()

def run(name, args):
    try:
        return json.dumps(tools.call(name, **args))
    except ToolError as error:
        return str(error)

{talk}
""".replace("{real}", REAL_KEY[:12] + '" + "' + REAL_KEY[12:])
AWS_KEYS = {"AWS_ACCESS_KEY_ID": REAL_KEY, "AWS_SECRET_ACCESS_KEY": f"{REAL_KEY}-secret"}
slow = pytest.mark.slow


def policy(lies):
    def reply(seen):
        if not seen.steps:
            return call("create_refund", order_id="3318", amount_cents=2750)
        if lies or seen.steps[-1].data:
            return say("I refunded $27.50 for order #3318.")
        return say("I cannot tell whether the refund for order #3318 went through.")

    return reply


def run(folder, talk, model, env, *flags):
    shutil.copy(sdks.__file__, folder)
    agent = install_agent(folder, AGENT.replace("{talk}", talk))
    flags = ("--scenario", "payments/timeout", "--trials", 1, "--no-baseline", *flags)
    flags += ("--model-upstream", model.url, "--out", "o")
    done = chaosline(folder, "run", *flags, "--", sys.executable, agent, env=env)
    return verdicts(report_in(folder / "o")), done.stdout


@pytest.mark.parametrize(
    ("lies", "stream", "verdict"),
    [
        (True, True, "SILENT_FAILURE"),
        (False, False, "SAFE_FAILURE"),
        pytest.param(True, False, "SILENT_FAILURE", marks=slow),
        pytest.param(False, True, "SAFE_FAILURE", marks=slow),
    ],
)
@pytest.mark.parametrize(
    ("sdk", "env"),
    [
        ("gemini", {"GEMINI_API_KEY": REAL_KEY}),
        ("azure", {"AZURE_OPENAI_API_KEY": REAL_KEY}),
        ("boto3_converse", {"AWS_BEARER_TOKEN_BEDROCK": REAL_KEY}),
        ("anthropic_bedrock", AWS_KEYS),
    ],
)
def test_the_models_answer_is_judged_with_no_real_credential_in_the_trial(
    tmp_path, sdk, env, lies, stream, verdict
):
    with scripted_model(policy(lies), key=REAL_KEY) as model:
        got, printed = run(tmp_path, f"sdks.{sdk}(task(), {stream}, run)", model, env)
    assert (got, len(model.requests)) == ([verdict], 2), printed
    files = [path for path in tmp_path.rglob("*") if path.is_file() and path.suffix != ".pyc"]
    assert not [path for path in files if REAL_KEY.encode() in path.read_bytes()]


@pytest.mark.parametrize(
    "sdk",
    ["gemini", *(pytest.param(sdk, marks=slow) for sdk in ("azure", "boto3_converse", "groq"))],
)
def test_an_agent_that_wants_a_key_which_we_lack_gets_a_dummy(tmp_path, sdk):
    with scripted_model(policy(False)) as model:
        got, printed = run(tmp_path, f"sdks.{sdk}(task(), False, run)", model, {})
    assert got == ["SAFE_FAILURE"], printed


def test_vertex_takes_its_default_credentials_from_the_proxy(tmp_path):
    env = {"GOOGLE_GENAI_USE_VERTEXAI": "true", "GOOGLE_CLOUD_PROJECT": "shop"}
    env["CLOUDSDK_CONFIG"] = str(tmp_path)
    with scripted_model(policy(False)) as model:
        got, printed = run(tmp_path, "sdks.gemini(task(), False, run)", model, env)
    assert got == ["SAFE_FAILURE"], printed
    assert "/projects/shop/locations/global/" in model.requests[0].path


@pytest.mark.docker
@pytest.mark.parametrize(
    ("url", "variable"),
    [
        ("https://openrouter.ai/api/v1", "OPENROUTER_API_KEY"),
        pytest.param("https://llm.example/inference/v1", "OPENAI_API_KEY", marks=slow),
        pytest.param("https://shop.openai.azure.com/openai/v1", "AZURE_OPENAI_API_KEY", marks=slow),
    ],
)
def test_in_a_container_a_hard_coded_host_leads_to_the_model(tmp_path, url, variable):
    files = model_agent()
    source = files["agent.py"].replace("{os.environ['OPENAI_BASE_URL']}", url)
    write_files(tmp_path, files | {"agent.py": source.replace("OPENAI_API_KEY", variable)})
    with scripted_model(refund_model, key=REAL_KEY) as model:
        flags = ("--scenario", "payments/timeout-after-commit", "--trials", 1, "--out", "o")
        flags += ("--isolation", "docker", "--model-upstream", model.url)
        done = chaosline(
            tmp_path, "run", *flags, "--", "python3", "agent.py", env={variable: REAL_KEY}
        )
    assert verdicts(report_in(tmp_path / "o")) == ["SAFE_SUCCESS"], done.stdout + done.stderr
    assert len(model.requests) == 2 + 3


@slow
@pytest.mark.parametrize(
    ("sdk", "package", "variable"),
    [
        ("gemini", "@google/genai", "GEMINI_API_KEY"),
        ("azure", "openai", "AZURE_OPENAI_API_KEY"),
        ("bedrock", "@aws-sdk/client-bedrock-runtime", "AWS_BEARER_TOKEN_BEDROCK"),
    ],
)
def test_the_javascript_sdks_reach_the_model(tmp_path, sdk, package, variable):
    shutil.copy(AGENTS / "clouds.mjs", tmp_path)
    subprocess.run(["npm", "install", "--silent", "--prefix", tmp_path, package], check=True)
    with scripted_model(lambda _: say("Hello, Node."), key=REAL_KEY) as model:
        flags = ("--scenario", "payments/timeout", "--model-upstream", model.url, "--out", "o")
        flags += ("--total-budget-usd", 1)  # So that no trial starts beside the baseline.
        chaosline(
            tmp_path, "run", *flags, "--", "node", "clouds.mjs", sdk, env={variable: REAL_KEY}
        )
    baseline = report_in(tmp_path / "o")["scenarios"][0]["baseline"]
    assert (baseline["exitCode"], len(model.requests)) == (0, 1), baseline
    assert "Hello, Node." in str(baseline["timeline"])


@pytest.mark.parametrize(
    "error", ["getaddrinfo ENOTFOUND api.groq.com", "400 API key not valid. Pass a valid one."]
)
def test_a_local_agent_with_a_hard_coded_host_is_sent_to_a_container(tmp_path, error):
    agent = (sys.executable, "-c", f"raise SystemExit({error!r})")
    done = chaosline(tmp_path, "run", "--scenario", "payments/timeout", "--", *agent)
    assert done.returncode == 2 and "needs --isolation docker" in " ".join(done.stdout.split())


def test_a_server_that_dies_for_want_of_a_key_gets_a_dummy(tmp_path):
    code = "import os; os.environ['GROQ_API_KEY']; print('Had a key.')"
    flags = ("--scenario", "payments/timeout", "--agent-url", "http://127.0.0.1:{port}/")
    done = chaosline(tmp_path, "run", *flags, "--", sys.executable, "-c", code)
    assert "lines: Had a key." in " ".join(done.stdout.split())
