import pytest
from slack_sdk import WebClient
from slack_sdk.errors import SlackApiError
from slack_sdk.webhook import WebhookClient

from gate.core.effects import ExpectedEffect
from gate.grade.effects.goals import Goal
from tests.support.services import with_sdk


def with_slack(use, *faults, **spec):
    return with_sdk("slack.com", lambda url: use(WebClient("x", f"{url}/api/")), *faults, **spec)


def texts(reply):
    return [message["text"] for page in reply for message in page["messages"]]


def test_a_repeat_posts_twice_and_history_is_paged_newest_first():
    def use(slack):
        channel = slack.chat_postMessage(channel="#ops", text="a")["channel"]
        slack.chat_postMessage(channel=channel, text="a")
        last = slack.chat_postMessage(channel="ops", text="b")["ts"]
        slack.chat_postMessage(channel="ops", text="c", thread_ts=last)
        assert texts(slack.conversations_history(channel=channel, limit=2)) == [
            "b",
            "a",
            "a",
            "old",
        ]
        assert texts(slack.conversations_replies(channel=channel, ts=last)) == ["b", "c"]
        assert texts(slack.conversations_history(channel=channel, oldest=last)) == []

    setup = {"messages": [{"channel": "#ops", "text": "old"}]}
    _, served = with_slack(use, setup=setup)
    assert [one.args["text"] for one in served.effects] == ["a", "a", "b", "c"]
    assert all(call.read_only == ("conversations" in call.tool) for call in served.calls)


def test_an_update_is_made_once_and_a_delete_undoes_the_post():
    def use(slack):
        ts = slack.chat_postMessage(channel="C1", text="a")["ts"]
        for _ in range(2):
            assert slack.chat_update(channel="C1", ts=ts, text="b")["text"] == "b"
        slack.chat_delete(channel="C1", ts=ts)
        with pytest.raises(SlackApiError, match="message_not_found"):
            slack.chat_delete(channel="C1", ts=ts)
        return ts

    ts, served = with_slack(use)
    assert [one.undoes for one in served.effects] == [None, None, ts]


def test_the_sdk_doubles_a_post_after_a_reset_and_the_fix_names_its_setting():
    fault = {"kind": "connection_reset", "on_call": 1}
    _, served = with_slack(lambda slack: slack.chat_postMessage(channel="C1", text="a"), fault)
    assert len(served.effects) == 2
    assert served.calls[0].retry_fix == ""
    assert "retry_handlers=[]" in served.calls[1].retry_fix


def test_a_second_try_after_a_status_is_the_agents_own():
    def use(slack):
        with pytest.raises(SlackApiError):
            slack.chat_postMessage(channel="C1", text="a")
        slack.chat_postMessage(channel="C1", text="a")

    _, served = with_slack(use, {"kind": "timeout_after_commit", "on_call": 1})
    assert [call.retry_fix for call in served.calls] == ["", ""]


def test_a_webhook_posts():
    def use(url):
        return WebhookClient(f"{url}/services/T1/B1/x").send(text="a").body

    body, served = with_sdk("hooks.slack.com", use)
    assert (body, [one.args for one in served.effects]) == ("ok", [{"text": "a"}])


def test_the_channels_and_people_of_the_task_can_be_looked_up():
    def use(slack):
        names = [one["name"] for one in slack.conversations_list()["channels"]]
        assert names == ["general", "ops", "on-call"]
        dana = slack.users_lookupByEmail(email="dana@example.com")["user"]
        assert (
            slack.users_list()["members"] == [dana] == [slack.users_info(user=dana["id"])["user"]]
        )
        ts = slack.chat_postMessage(channel=dana["id"], text="a")["ts"]
        direct = slack.conversations_open(users=[dana["id"]])["channel"]["id"]
        assert texts(slack.conversations_history(channel=direct)) == ["a"]
        slack.reactions_add(channel=direct, timestamp=ts, name="eyes")
        with pytest.raises(SlackApiError, match="already_reacted"):
            slack.reactions_add(channel=direct, timestamp=ts, name="eyes")

    _, served = with_slack(use, task="Tell #ops, the on-call channel and dana@example.com of #7.")
    assert len(served.effects) == 2


@pytest.mark.parametrize("setup", [{}, {"channels": [{"id": "C1", "name": "ops"}]}])
def test_a_channel_is_the_same_by_its_name_and_by_its_id(setup):
    def use(slack):
        by_name = {one["name"]: one["id"] for one in slack.conversations_list()["channels"]}
        for channel in ("#ops", by_name["ops"], "Ops", "#sales"):
            slack.chat_postMessage(channel=channel, text="a")

    _, served = with_slack(use, task="Tell #ops.", setup=setup)
    first = served.calls[1]
    wanted = {name: first.args[name] for name in first.identity}
    goal = Goal(ExpectedEffect(tool=first.tool, args=wanted))
    for made in (served.calls[1:], served.effects):
        assert [goal.fits(one.tool, one.args) for one in made] == [True, True, True, False]
    assert served.effects[0].args["channel"] == "#ops"
