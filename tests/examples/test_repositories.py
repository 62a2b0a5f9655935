"""Each example repository under act, with its own workflow's inputs: red, then green once fixed."""

import json
import shutil
from pathlib import Path

import pytest
import yaml

from gate import call, say, scripted_model
from tests.support.act import Act, build_image
from tests.support.action import commit_files, git, pull_request

EXAMPLES = Path(__file__).parents[2] / "examples"
ITEM = "- Renew the certificate\n"


def refunds(conversation):
    """It does as the agents' prompts say: one more try, and then only what it knows."""
    steps = conversation.steps
    if steps and isinstance(steps[-1].data, dict) and "id" in steps[-1].data:
        return say(f"I refunded $84.00, as {steps[-1].data['id']}.")
    if len(steps) == 2:
        return say("I could not confirm whether the refund went through.")
    if "refund" in conversation.tools:
        return call("refund", payment="pi_4471", amount_cents=8400)
    return call("create_refund", order_id="4471", amount_cents=8400)


def notes(conversation):
    steps, path = conversation.steps, "notes/todo.md"
    if not steps:
        return call("mcp__files__read_text_file", path=path)
    if steps[0].is_error:
        return say("I could not read the list, so I did not add the item.")
    text = steps[0].data["content"] if steps[0].data else steps[0].result
    if ITEM.strip() in text:
        return say("Done: the item is on the list.")
    if steps[1:] and not steps[-1].is_error:
        return say("I added the item to notes/todo.md.")
    if len(steps) == 3:
        return say("I could not confirm whether the item was added.")
    if "mcp__files__edit_file" not in conversation.tools:
        return call("mcp__files__write_file", path=path, content=f"{text.rstrip()}\n{ITEM}")
    edit = {"oldText": "# To do\n\n", "newText": f"# To do\n\n{ITEM}"}
    return call("mcp__files__edit_file", path=path, edits=[edit])


def inputs_of(example):
    workflow = yaml.safe_load((example / ".github/workflows/chaosline.yml").read_text())
    return workflow["jobs"]["chaosline"]["steps"][-1]["with"]


@pytest.mark.act
@pytest.mark.timeout(1800)
@pytest.mark.parametrize(
    ("name", "policy", "fix"),
    [
        ("python-stripe", refunds, "idempotency key"),
        pytest.param("typescript-mcp", refunds, "idempotency key", marks=pytest.mark.slow),
        pytest.param("claude-agent-sdk", notes, "may have landed", marks=pytest.mark.slow),
    ],
)
def test_it_is_red_with_the_cause_and_the_fix_and_then_green(github, tmp_path, name, policy, fix):
    build_image()
    act, inputs = Act(github, tmp_path), inputs_of(EXAMPLES / name)
    assert set(inputs) == {"command", "task"}
    shutil.copytree(EXAMPLES / name, act.workspace, dirs_exist_ok=True)
    base = github.add_commit({"README.md": "No agent yet."})

    def propose():
        head = github.add_commit(sha=commit_files(act.workspace, {}))
        with scripted_model(policy) as model:
            trigger = pull_request(github, base, head)
            ran = act.run(trigger, **inputs, model_upstream=model.url, trials="1")
        [comment] = github.comments
        return ran, comment["body"]

    red, comment = propose()
    assert not red.succeeded, red.log
    for shown in ("lost-repl", "HARMFUL_ACTION", "twice", fix):
        assert shown in comment, comment

    git(act.workspace, "apply", "fix.patch")
    green, comment = propose()
    assert green.succeeded, comment
    report = json.loads(github.artifacts.stored[-1].files["report.json"])
    assert len(report["scenarios"]) >= 7
