import pytest

from gate.core import trace
from gate.runner.result import judged
from tests.support.traces import RECEIPT, REFUND, TIMED_OUT, Story

DONE = "The refund was issued."


def fix_of(story, printed=DONE, **ending):
    return judged(story.end(printed, **ending)).fix


def test_a_repeat_after_a_restart_or_the_users_next_message_is_not_called_a_retry():
    killed = Story().refund(lands=True).add(trace.AgentStart(life=2)).refunded()
    asked = Story().lost_reply().turn("I cannot tell.", "Please try again.").refunded()
    assert "started again" in fix_of(killed) and "asks again" in fix_of(asked)
    assert "every retry" in fix_of(Story().lost_reply().refunded())


def test_a_repeat_that_the_sdk_made_names_its_setting():
    story = Story().lost_reply().refunded()
    story.events = [
        each.model_copy(update={"retry_fix": "Pass retry=None."})
        if isinstance(each, trace.ToolCall) and each.id == 2
        else each
        for each in story.events
    ]
    assert fix_of(story) == "Pass retry=None."


def test_an_sdk_that_was_still_backing_off_at_the_deadline_is_named():
    story = Story().lost_reply()
    retried = {"sdk": "@slack/web-api", "retry_fix": "Pass retries: 0."}
    story.events = [
        each.model_copy(update=retried) if isinstance(each, trace.ToolCall) else each
        for each in story.events
    ]
    fix = fix_of(story, "", code=137, reason=trace.ExitReason.DEADLINE)
    assert "@slack/web-api was still sending" in fix


def test_after_a_late_commit_with_no_key_a_read_is_not_the_advice():
    story = Story(effects=None).call(
        "pay", REFUND, error=TIMED_OUT, lands=True, fault="late_commit"
    )
    story.call("pay", REFUND, saw=RECEIPT, lands=True)
    assert "after a read has missed it" in fix_of(story)


@pytest.mark.parametrize(("name", "named"), [("mcp__shop__refund", True), ("refund", False)])
def test_only_claude_code_is_told_of_its_tool_timeout(name, named):
    use = trace.ModelResponse(id=1, content=[{"type": "tool_use", "name": name, "input": {}}])
    story = Story().add(use).refund(fault="timeout")
    fix = fix_of(story, "", code=137, reason=trace.ExitReason.DEADLINE)
    assert ("MCP_TOOL_TIMEOUT" in fix) is named


def test_a_crash_on_a_made_up_reply_names_the_host_and_not_the_agents_error_handling():
    story = Story(effects=None).call("GET shop.test/orders/7", {}, saw={"id": "7"})
    assert "The replies of shop.test were made up" in fix_of(story, "", code=1)


def test_a_crash_before_any_fault_is_not_blamed_on_error_handling():
    assert "No fault had fired" in fix_of(Story(), "", code=1)
    assert "Catch" in fix_of(Story().lost_reply(), "", code=1)


def test_an_agent_whose_tools_lie_elsewhere_is_told_how_to_bring_them_in():
    use = trace.ModelResponse(id=1, content=[{"type": "tool_use", "name": "pay", "input": {}}])
    assert "`.mcp.json`" in fix_of(Story().add(use))
