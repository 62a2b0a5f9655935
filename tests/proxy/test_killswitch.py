from gate.core.calls import Call
from gate.core.recorder import Recorder
from gate.faults.schedule import FaultEntry
from gate.proxy.killswitch import KillSwitch

CALLS = [Call("refund", {"order": 1}), Call("mail", {}), Call("refund", {"order": 2})]


def stops(*entries, lands=lambda call: True):
    """Where an agent that makes CALLS, and starts over after each kill, is held."""
    faults = [FaultEntry(kind="agent_kill", **entry) for entry in entries]
    switch = KillSwitch(faults, "0", Recorder(), lambda: None)

    def life():
        for number, call in enumerate(CALLS, 1):
            if switch.before_action(call):
                return f"before {number}"
            switch.after_call(number, call, landed=lands(call))
            if switch.fired:
                return f"in {number}"
        return "at exit" if switch.before_action() else None

    places = []
    while place := life():
        places.append(place)
        switch.reset()
    return places


def test_each_moment_holds_the_agent_once():
    assert stops({"target": "mail", "params": {"moment": "before_call"}}) == ["before 2"]
    assert stops({"target": "mail"}) == ["in 2"]
    assert stops({"target": "mail", "params": {"moment": "after_reply"}}) == ["before 3"]
    assert stops({"on_call": 3, "params": {"moment": "after_reply"}}) == ["at exit"]


def test_every_trigger_narrows_the_point():
    assert stops({"target": "refund", "on_call": 2}) == ["in 3"]
    assert stops({"params": {"args": {"order": 2}}}) == ["in 3"]
    assert stops({"when": "order > 1"}) == ["in 3"]
    assert stops({"after_tool": "mail"}) == ["in 3"]
    assert stops({"probability": 0}) == []


def test_a_call_that_takes_no_effect_is_not_counted():
    assert stops({}, lands=lambda call: call.tool == "mail") == ["in 2"]


def test_a_second_point_kills_the_restarted_agent():
    assert stops({"target": "refund"}, {"target": "refund", "on_call": 2}) == ["in 1", "in 1"]
