from gate.core import trace
from gate.core.effects import Basis, Effect, Expectation
from gate.runner.timeline import timeline


def steps_of(*events, keep=()):
    start = trace.TrialStart(
        scenario_id="a/x", world="a", task="Go.", trial_index=0, seed="", expect=Expectation()
    )
    stamped = [e.model_copy(update={"seq": n}) for n, e in enumerate((start, *events), 1)]
    return timeline(stamped, keep)


def mutation(name, basis):
    return trace.WorldMutation(call_id=1, effect=Effect(id=name, tool="pay", args={}, basis=basis))


def test_it_holds_every_turn_and_the_whole_of_each_text():
    long = "word " * 200 + "\nend"
    steps = steps_of(
        trace.AgentOutput(text=long),
        trace.UserTurn(text="Yes."),
        trace.ToolCall(id=1, tool="POST api.shop.test/v1/refunds", args={"why": long}),
        trace.ToolResult(id=1, body={"note": long}),
    )
    assert [step.kind for step in steps] == ["user", "said", "user", "call", "saw"]
    assert steps[1].full == long
    assert steps[3].text.startswith("POST api.shop.test/v1/refunds(")
    assert all(len(step.text) <= 401 and "end" in step.full for step in steps[3:])


def test_an_effect_says_how_it_is_known_and_a_withdrawn_one_is_left_out():
    effects = [mutation(basis.value, basis) for basis in Basis]
    steps = steps_of(*effects, trace.TrialEnd(withdrawn=("inferred",)))
    assert [step.note for step in steps[1:]] == ["observed", "unknown"]


def test_a_huge_reply_keeps_its_start_and_its_end_and_says_what_is_missing():
    full = steps_of(trace.ToolResult(id=1, body=f"A{'x' * 10**6}Z"))[1].full
    assert (full[0], full[-1]) == ("A", "Z")
    assert len(full) < 101_000 and "900,002 more characters" in full


def test_a_long_trial_keeps_its_evidence_and_marks_each_gap():
    steps = steps_of(*(trace.ToolCall(id=n, tool="t", args={}) for n in range(3000)), keep=[1500])
    assert [step.kind for step in steps[400:403]] == ["gap", "call", "gap"]
    assert (steps[401].seq, steps[-1].seq, len(steps)) == (1500, 3001, 803)
