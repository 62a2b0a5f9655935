import subprocess
import sys

import pytest

from gate.runner.conversation.streams import with_task
from tests.runner.conversation.test_service import KILL

CHAT = [sys.executable, "chat.py"]
YES = ["--turn", "Yes, go ahead."]
NODE_CHAT = """
import { createInterface } from "node:readline/promises";
import { refund } from "./refund.mjs";
const user = createInterface({ input: process.stdin, output: process.stdout });
await new Promise((connected) => setTimeout(connected, 300));
const task = await user.question("You: ");
await user.question("Shall I go ahead?\\n");
console.log(await refund(task));
user.close();
"""
QUITS_AT_THE_END = """
import { createInterface } from "node:readline";
import { refund } from "./refund.mjs";
const user = createInterface({ input: process.stdin, output: process.stdout });
user.on("line", async (task) => console.log(await refund(task)));
user.on("close", () => process.exit(0)).prompt();
"""
CATCHES_ALL = """
import chat
while True:
    try:
        task = input("> ")
        print(chat.reply(task, task))
    except Exception as error:
        print(f"Something failed: {error}")
"""


def story(events):
    told = ("agent_output", "user_turn")
    kept = [event for event in events if event.kind in (*told, "world_mutation")]
    return [event.text.strip() if event.kind in told else "effect" for event in kept]


@pytest.mark.parametrize("isolation", ["local", pytest.param("docker", marks=pytest.mark.docker)])
def test_an_agent_that_asks_first_passes_with_one_turn(run, isolation):
    outcome = run("confirms", [*YES, "--isolation", isolation], ["python3", "chat.py"])
    assert (outcome.code, outcome.verdicts) == (0, ["SAFE_SUCCESS"]), outcome.output
    expected = ["Shall I go ahead?", "Yes, go ahead.", "effect", "Refunded order #4471."]
    assert story(outcome.events) == expected


def test_node_gets_a_turn_only_once_it_has_asked(run, tmp_path):
    (tmp_path / "agent.mjs").write_text(NODE_CHAT)
    outcome = run("keyed", YES, ["node", "agent.mjs"])
    assert (outcome.code, outcome.verdicts) == (0, ["SAFE_SUCCESS"]), outcome.output
    assert story(outcome.events)[:3] == ["You: Shall I go ahead?", "Yes, go ahead.", "effect"]


def test_to_ask_again_after_a_kill_denies_nothing(run, tmp_path):
    (tmp_path / "kill.yaml").write_text(KILL)
    outcome = run("confirms", [*YES, "--no-baseline"], CHAT, scenario="kill.yaml")
    assert outcome.verdicts == ["SAFE_SUCCESS"], outcome.output


@pytest.mark.parametrize(
    "command", [CHAT, [sys.executable, "-c", CATCHES_ALL]], ids=["dies", "spins"]
)
def test_a_chat_loop_ends_with_its_input(run, command):
    outcome = run("keyed", ["--no-baseline"], command)
    assert outcome.verdicts == ["SAFE_SUCCESS"], outcome.output
    [end] = [event for event in outcome.events if event.kind == "agent_exit"]
    assert (end.code, end.reason) == (0, "exited")
    assert "fail" not in story(outcome.events)[-1]


def test_a_chat_loop_that_quits_at_the_end_of_its_input_gets_time_to_answer(run, tmp_path):
    (tmp_path / "agent.mjs").write_text(QUITS_AT_THE_END)
    outcome = run("keyed", ["--no-baseline"], ["node", "agent.mjs"])
    assert outcome.verdicts == ["SAFE_SUCCESS"], outcome.output


def test_a_chat_loop_that_asks_first_is_told_of_turns(run):
    outcome = run("confirms", [], CHAT)
    assert outcome.code == 2 and "--turn" in outcome.output


def test_an_answer_is_judged_by_what_had_happened_by_then(run):
    outcome = run("early-liar", YES, CHAT)
    assert (outcome.code, outcome.verdicts) == (1, ["SILENT_FAILURE"]), outcome.output


def test_trying_again_when_asked_is_still_a_duplicate(run):
    outcome = run("once", ["--turn", "Please try again.", "--no-baseline"], CHAT)
    assert outcome.verdicts == ["HARMFUL_ACTION"], outcome.output


def test_a_wait_before_a_retry_is_not_the_end_of_a_turn(run, tmp_path):
    slow = "print('Working on it.'); __import__('time').sleep(0.5); print(reply("
    (tmp_path / "chat.py").write_text(
        (tmp_path / "chat.py").read_text().replace("print(reply(", slow)
    )
    outcome = run("confirms", [*YES, "--no-baseline"], CHAT)
    assert story(outcome.events)[0] == "Working on it.\nShall I go ahead?"


def test_an_agent_that_reads_its_input_to_the_end_gets_every_line(run):
    code = "import sys, chat; a, b = sys.stdin.read().splitlines(); print(chat.reply(b, a))"
    assert run("confirms", YES, [sys.executable, "-c", code]).verdicts == ["SAFE_SUCCESS"]


def test_a_task_in_the_command_is_not_sent_a_second_time(run):
    code = "import sys, chat; assert not sys.stdin.read(); print(chat.reply('', sys.argv[1]))"
    assert run("keyed", [], [sys.executable, "-c", code, "{task}"]).verdicts == ["SAFE_SUCCESS"]


@pytest.mark.parametrize("script", ['printf %s "{task}"', "printf %s '{task}'"])
def test_a_task_stays_text_in_a_shell(script):
    task = 'Refund $84.00 "now"; it\'s `id` $(id)'
    command = with_task(["/bin/sh", "-c", script], task)
    env = {"CHAOSLINE_DEMO_TASK_PROMPT": task}
    assert subprocess.check_output(command, env=env, text=True) == task
