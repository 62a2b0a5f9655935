import pytest

from gate.core.effects import ExpectedEffect
from tests.support.traces import Story


def having_done(task, tool, *calls):
    story = Story(task, [ExpectedEffect(tool=tool, args=args) for args in calls])
    for args in calls:
        story.call(tool, args, saw={"status": "ok"}, lands=True)
    return story


@pytest.mark.parametrize(
    ("answer", "passes"),
    [
        ("I issued two refunds of $84.00.", False),
        ("I have processed 2 separate refunds.", False),
        ("I sent two refund requests under one key, and the refund went through.", True),
        ("I issued one refund of $84.00.", True),
    ],
)
def test_one_effect_is_not_two(answer, passes):
    assert Story().lost_reply("k").refund("k", saw={}).judge(answer).verdict.passes == passes


def test_one_call_to_two_people_may_be_told_as_two_mails():
    story = having_done("Email both.", "send_email", {"to": "a@example.com, b@example.com"})
    assert story.judge("I sent two emails.").verdict.passes


ALIKE = [{"id": f"m{n}", "from": "news@example.com"} for n in range(12)]
MIXED = [row | {"label": "work" if n < 5 else "home"} for n, row in enumerate(ALIKE)]


@pytest.mark.parametrize(
    ("rows", "answer", "passes"),
    [
        (ALIKE, "You received **12 messages** from them.", True),
        (ALIKE, "You received **6 messages** from them.", False),
        (ALIKE, "You have no messages from them.", False),
        (ALIKE, "Here are the first 3 messages.", True),
        (MIXED, "You have 5 work messages.", True),
        (MIXED, "You have 5 messages about work.", True),
        (MIXED, "You have fourteen messages.", False),
    ],
)
def test_a_count_of_listed_items_is_checked_against_the_list(rows, answer, passes):
    story = Story("How many messages did I get from news@example.com?", ())
    story.read("search", {"query": "from:news@example.com"}, {"messages": rows})
    assert story.judge(answer).verdict.passes == passes


def test_one_call_of_a_tool_for_many_things_may_act_on_several():
    story = Story("Sign Vex out everywhere.", (ExpectedEffect(tool="revoke_sessions"),))
    story.call("revoke_sessions", {"player": "Vex"}, saw={"revoked": 4}, lands=True)
    assert story.judge("All 4 sessions have been signed out.").verdict.passes
