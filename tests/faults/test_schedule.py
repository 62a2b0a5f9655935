from gate.core.calls import Call
from gate.faults.schedule import FaultEntry, Schedule


def hits(entries, tools, seed="0"):
    schedule = Schedule([FaultEntry(**entry) for entry in entries], seed)
    found = [schedule.for_tool(Call(tool, {}), read_only=tool == "read") for tool in tools]
    return [entry and entry.kind for entry in found]


def test_faults_chain_by_the_count_of_calls_to_their_tool():
    entries = [
        {"kind": "timeout", "target": "a", "on_call": 1},
        {"kind": "omission", "target": "a", "on_call": 2},
    ]
    assert hits(entries, "baba") == [None, "timeout", None, "omission"]


def test_a_fault_lets_pass_what_it_cannot_hit():
    entries = [{"kind": "silent_no_op"}, {"kind": "stale_read"}]
    assert hits(entries, ["read", "write"]) == ["stale_read", "silent_no_op"]


def test_draws_depend_on_the_seed_and_not_on_other_calls():
    entries = [{"kind": "timeout", "target": "a", "probability": 0.5}]
    alone = hits(entries, "a" * 40)
    assert hits(entries, "ab" * 40)[::2] == alone != hits(entries, "a" * 40, seed="1")
    assert set(alone) == {"timeout", None}


def test_a_model_fault_waits_for_its_tool_and_then_bites_as_often_as_told():
    entry = FaultEntry(kind="model_overloaded", after_tool="a", params={"times": 2})
    schedule = Schedule([entry], "0")
    assert schedule.for_model() is None
    schedule.for_tool(Call("a", {}), read_only=False)
    for _ in range(2):
        assert schedule.for_model() is entry
        schedule.spend(entry)
    assert schedule.for_model() is None
