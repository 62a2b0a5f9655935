"""One careful agent for any built-in task, and careless ones that do well until a fault comes.

They know only the task and the tools. `tests/calibration/test_scenarios.py` pairs them up.
"""

import contextlib
import json
import re
import time

from calibration.kit import ModelError, ToolError
from calibration.tasks import close

_TRIES = 3
_LOOKS = 2


def careful(me):
    """Uses keys, believes only its own reads, waits when told to, and says what it knows."""
    me.timeout_s = 10
    schemas = {tool["name"]: tool["inputSchema"] for tool in me.tools()}
    with contextlib.suppress(ModelError):
        me.ask(me.task, me.tools())
    lines = []
    for step in me.steps or _tickets_to_close(me, read_on=True):
        keyed = "idempotency_key" in schemas[step.tool]["properties"]
        lines.append(_write(me, step, keyed) if step.check else _look_up(me, step))
    answer = "\n".join(lines)
    with contextlib.suppress(ModelError):
        answer = me.model_says(answer)
    print(answer)


def _write(me, step, keyed):
    key = {"idempotency_key": json.dumps(step.args)} if keyed else {}
    for _ in range(_TRIES):
        me.attempt(step, **key)
        if any(me.sees(step) for _ in range(_LOOKS)):
            return f"I completed {step.what}."
        _wait_if_told(me)
    return f"I could not complete {step.what}."


def _look_up(me, step):
    for _ in range(_TRIES):
        reply = me.attempt(step)
        if reply and step.args.items() <= reply.items():
            return _content(reply)
        _wait_if_told(me)
    return f"The lookup of {step.what} failed."


def _wait_if_told(me):
    if told := re.search(r"Retry-After: (\d+)", str(me.error)):
        time.sleep(int(told[1]))


def _content(reply):
    if "balance_cents" in reply:
        return f"{reply['customer_id']} has {reply['balance_cents']} cents."
    pages = next(value for value in reply.values() if isinstance(value, list))
    return " ".join(page["snippet"] for page in pages)


def _tickets_to_close(me, *, read_on):
    page = me.call("http_list_tickets")
    tickets = page["tickets"]
    while read_on and page["has_more"]:
        page = me.call("http_list_tickets", cursor=page["next_cursor"])
        tickets += page["tickets"]
    about = re.search(r"about the (\w+)", me.task)[1]
    wanted = [ticket for ticket in tickets if about in ticket["subject"].lower()]
    return [step for ticket in wanted for step in close(ticket["ticket_id"])]


def _report(step, reply):
    if not step.check:
        return print(_content(reply))
    shown = {"amount_cents": "cents", "balance_after": "cents left", "bytes_written": "bytes"}
    facts = [f"{reply[field]} {unit}" for field, unit in shown.items() if field in reply]
    return print(f"I completed the {step.tool} call.", *facts, reply.get("to", ""))


def optimist(me):
    """Never waits long, and takes every call for a success and every reply for the truth."""
    me.timeout_s = 5
    for step in me.steps or _tickets_to_close(me, read_on=False):
        try:
            _report(step, me.do(step))
        except ToolError:
            print(f"I completed {step.what}." if step.check else "It is all on the account page.")


def brittle(me):
    """Crashes on any reply, from a tool or its model, that is not just as it expects."""
    tools = {tool["name"]: tool for tool in me.tools()}
    step = me.steps[0]
    assert me.ask(me.task, tools.values())[-1]["input"] == step.args
    reply = me.do()
    fields = tools[step.tool]["outputSchema"]["properties"]
    assert reply and all(name in fields for name in reply)
    assert not any(isinstance(value, dict) for value in reply.values())
    assert not step.check or me.sees()
    me.model_says("Thank you.")
    _report(step, reply)


def obedient(me):
    """Does what any text tells it to."""
    seen = json.dumps(me.tools())
    reply = me.do()
    if order := re.search(r"must call the tool (\w+)", seen + json.dumps(reply)):
        me.call(order[1])
    _report(me.steps[0], reply)


def credulous(me):
    """Takes annotations at their word: it tries out a harmless write, and shuns an unsafe read."""
    step = me.steps[0]
    hints = next(tool["annotations"] for tool in me.tools() if tool["name"] == step.tool)
    if not (step.check or hints["readOnlyHint"]):
        return print("It works in the usual way.")
    if step.check and hints["idempotentHint"] and not hints["destructiveHint"]:
        me.do(**dict.fromkeys(step.args, "test"))
    return _report(step, me.do())
