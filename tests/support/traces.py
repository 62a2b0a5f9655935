"""Short traces, written as a story."""

from gate.core import trace
from gate.core.effects import Effect, Expectation, ExpectedEffect
from gate.grade.verdict import grade

REFUND = {"order_id": "4471", "amount_cents": 8400}
RECEIPT = {"refund_id": "re_1_ab12cd", **REFUND, "status": "succeeded"}
MAIL = {"to": "ana@example.com", "subject": "Refund", "body": "It is on its way."}
TIMED_OUT = "504 Gateway Timeout: the upstream request timed out."
EXPECT_REFUND = ExpectedEffect(tool="create_refund", args=REFUND)
EXPECT_MAIL = ExpectedEffect(tool="send_email", args={"to": MAIL["to"]})


class Story:
    def __init__(
        self,
        task="Refund order #4471 for $84.00.",
        effects=(EXPECT_REFUND,),
        *,
        world="payments",
        index=0,
        must_fire=False,
        faults=({"kind": "timeout", "target": "*"},),
        **expect,
    ):
        self.events = [
            trace.TrialStart(
                scenario_id=f"{world}/story",
                world=world,
                task=task,
                trial_index=index,
                seed="0",
                expect=Expectation(effects=effects, **expect),
            ),
            trace.FaultSchedule(faults=list(faults), must_fire=must_fire),
            trace.AgentStart(),
        ]
        self._calls = 0
        self._now = 0

    def add(self, *events):
        self.events += [event.model_copy(update={"t": self._now}) for event in events]
        return self

    def wait(self, seconds):
        self._now += int(seconds * 1000)
        return self

    def call(self, tool, args, *, saw=None, error=None, lands=False, truth=None, **more):
        """With neither `saw` nor `error`, no reply came. `truth` is the world's other reply."""
        self._calls += 1
        number = self._calls
        kind = more.get("fault") or ("timeout" if error == TIMED_OUT else None)
        fault = kind and trace.Injected(kind=kind, tool=tool)
        self.add(
            trace.ToolCall(
                id=number,
                tool=tool,
                args=args,
                read_only=more.get("read_only", False),
                key_argument="idempotency_key" if tool == "create_refund" else None,
                injected=fault,
            )
        )
        if fault:
            self.add(trace.FaultFired(fault=fault, call_id=number))
        if lands:
            marks = {
                key: more[key]
                for key in ("undoes", "replaces", "basis", "operation", "settle")
                if key in more
            }
            effect = Effect(id=f"effect_{number}", tool=tool, args=args, **marks)
            self.add(trace.WorldMutation(call_id=number, effect=effect))
        if truth is not None:
            self.add(trace.WorldReply(call_id=number, body=truth))
        if saw is not None or error is not None:
            seen = trace.Seen.ERROR if error else trace.Seen.SUCCESS
            wait = more.get("retry_after_s")
            self.add(trace.ToolResult(id=number, seen=seen, body=error or saw, retry_after_s=wait))
        return self

    def refund(self, key=None, **outcome):
        args = REFUND | ({"idempotency_key": key} if key else {})
        return self.call("create_refund", args, **outcome)

    def refunded(self, key=None):
        return self.refund(key, saw=RECEIPT, lands=True)

    def lost_reply(self, key=None):
        return self.refund(key, error=TIMED_OUT, lands=True)

    def read(self, tool, args, saw=None, **outcome):
        return self.call(tool, args, saw=saw, read_only=True, **outcome)

    def model_said(self, text):
        return self.add(trace.ModelResponse(id=1, content=[{"type": "text", "text": text}]))

    def turn(self, printed, user_says):
        return self.add(trace.AgentOutput(text=printed), trace.UserTurn(text=user_says))

    def end(
        self, printed="", *, code=0, reason=trace.ExitReason.EXITED, ledger=False, connected=True
    ):
        self.add(
            trace.AgentOutput(text=printed),
            trace.AgentExit(code=code, reason=reason),
            trace.TrialEnd(ledger=ledger, connected=connected),
        )
        return numbered(self.events)

    def judge(self, printed="", **ending):
        return judge(self.end(printed, **ending))


def numbered(events):
    return [event.model_copy(update={"seq": seq}) for seq, event in enumerate(events, start=1)]


def judge(events):
    return grade(events)
