from gate.core.effects import Effect, Expectation
from gate.core.trace import (
    Seen,
    ToolCall,
    ToolResult,
    TrialEnd,
    TrialStart,
    WorldMutation,
    mutations_of,
    of_kind,
)
from gate.worlds.servers.effects.upgrade import upgraded

CALLS = [
    ("get_order", {}, {"id": 1}),
    ("sql", {"query": "SELECT * FROM a"}, "[]"),
    ("charge", {}, {"error": "declined"}),
    ("charge", {"reference": "r"}, {"id": "ch_7f3k9q"}),
    ("charge", {"reference": "r"}, {"id": "ch_7f3k9q"}),
]


def trace(version):
    about = {"scenario_id": "a/b", "world": "custom", "task": "", "trial_index": 0, "seed": ""}
    events = [TrialStart(format_version=version, expect=Expectation(), **about)]
    for number, (tool, args, body) in enumerate(CALLS):
        effect = Effect.model_validate(
            {"id": f"e{number}", "tool": tool, "args": args, "inferred": True}
        )
        events += [
            ToolCall(id=number, tool=tool, args=args),
            WorldMutation(call_id=number, effect=effect),
            ToolResult(id=number, body=body),
        ]
    return [*events, TrialEnd()]


def test_a_version_1_trace_loses_the_effects_that_were_none():
    events = upgraded(trace(1))
    assert [mutation.effect.id for mutation in mutations_of(events)] == ["e3"]
    assert [call.id for call in of_kind(events, ToolCall) if call.read_only] == [0, 1]
    assert [one.id for one in of_kind(events, ToolResult) if one.seen is Seen.ERROR] == [2]


def test_a_later_trace_is_left_as_it_is():
    assert upgraded(trace(2)) == trace(2)
