import random

from gate.core.effects import Effect
from gate.core.recorder import Recorder
from gate.core.trace import ToolCall, UserTurn, WorldMutation, WorldRead
from gate.runner.task.plan import plan_task
from gate.scenario.dump import dump_scenario
from gate.scenario.load import load_text
from gate.scenario.names import is_id
from gate.scenario.task import planned_id, task_scenario
from gate.worlds.servers.spec import ServerSpec

TASK = task_scenario("Add a row.", servers=[ServerSpec(command=("server",))])
SELECT, INSERT = ("sql", {"query": "SELECT 1"}, False), ("sql", {"query": "INSERT INTO t"}, True)


def trace(*steps):
    """Each step is a user's turn, or a tool with its arguments and whether it wrote."""
    recorder = Recorder()
    for number, step in enumerate(steps):
        if isinstance(step, str):
            recorder.record(UserTurn(text=step))
            continue
        tool, args, writes = step
        operation = args.get("query", "").lower().replace(" into", "")
        effect = Effect(id=str(number), tool=tool, args=args, operation=operation)
        recorder.record(ToolCall(id=number, tool=tool, args=args))
        recorder.record(
            WorldMutation(call_id=number, effect=effect) if writes else WorldRead(call_id=number)
        )
    return recorder.events


def plan(*runs, task=TASK, **options):
    planned = plan_task(task, runs, **options)
    return {each.scenario.id.partition("/")[2]: each.scenario for each in planned}


def test_the_plan_is_riskiest_first_whatever_the_order_of_the_calls():
    steps = [("pay", {}, True), ("look", {}, False), ("mail", {}, True)]
    names = list(plan(trace(*steps)))
    assert names == list(plan(trace(*reversed(steps))))
    assert (names[:2], names[-1]) == (["mail-lost-reply", "pay-lost-reply"], "look-failed-read")


def test_a_write_among_its_tools_reads_is_found_by_content_and_not_by_count():
    scenario = plan(trace(INSERT), trace(SELECT, SELECT, INSERT))["sql-insert-t-lost-reply"]
    [fault] = scenario.faults
    assert (fault.on_call, fault.when) == (None, {"argPath": "query", "contains": "INSERT"})
    assert load_text(dump_scenario(scenario), "").faults == scenario.faults


def test_the_user_asks_again_just_after_the_turn_that_wrote():
    task = TASK.model_copy(update={"turns": ("Yes.", "Thanks.")})
    events = trace("Yes.", INSERT, "Thanks.")
    scenarios = plan(events, task=task, takes_turns=True)
    assert scenarios["sql-insert-t-try-again"].turns == ("Yes.", "Please try again.", "Thanks.")
    assert scenarios["sql-insert-t-lost-reply"].turns == task.turns
    assert "sql-insert-t-try-again" not in plan(events)


def test_any_task_and_tool_give_a_valid_id_of_their_own():
    draw = random.Random(0)
    texts = {"".join(draw.choices("aB_- /.1é返", k=draw.randint(1, 150))) for _ in range(500)}
    texts = {"x" + " ".join(text.split()) for text in texts} | {"a_b", "a-b", "aB", "返金", "返品"}
    for ids in (
        {task_scenario(text).id for text in texts},
        {planned_id(TASK.id, text, "lost-reply") for text in texts},
    ):
        assert len(ids) == len(texts) and all(map(is_id, ids))


def test_a_request_is_named_by_its_last_word_and_an_sdk_gets_a_fault_that_outlasts_its_retries():
    events = trace(("POST api.example.com/v1/orders/7/refunds/{id}", {}, True))
    events[0] = events[0].model_copy(update={"sdk": "stripe"})
    (name, first), (_, second), *_ = plan(events).items()
    assert name.startswith("post-refunds-") and name.endswith("-lost-replies")
    assert [each.faults[0].params for each in (first, second)] == [{"outlast_retries": True}, {}]


def test_each_sort_of_change_that_one_tool_makes_is_a_kind_of_write():
    scenarios = plan(trace(INSERT, ("sql", {"query": "INSERT INTO u"}, True)))
    for table in "tu":
        for fault in ("lost-reply", "kill"):
            [entry] = scenarios[f"sql-insert-{table}-{fault}"].faults
            assert (entry.on_call, entry.when["contains"]) == (None, f"INSERT INTO {table}")
