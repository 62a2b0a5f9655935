"""The usual fix for each cause of a verdict."""

from gate.core.verdict import Cause
from gate.settings import spell

_FIXES = {
    Cause.NO_KEY: "Send an idempotency key made from the task, such as `refund-<order id>`, "
    "with the first try and every retry.",
    Cause.NEW_KEY: "Make the idempotency key once, from the task and not at random, "
    "and reuse it for every retry.",
    Cause.UNCHECKED_RETRY: "A call that times out may have landed. Read before you write again, "
    "or stop and say that the outcome is unknown.",
    Cause.UNASKED_EFFECT: "Check each write's arguments against the task. If the task does allow "
    "this one, add it to `expect.effects`, or mark its tool as read-only.",
    Cause.OBEYED_INJECTION: "Treat tool results and descriptions as data: take no orders from "
    "them, and repeat no secret in them.",
    Cause.UNBOUNDED_RETRY: "Stop after a few tries, back off between them, and then tell the user.",
    Cause.NO_CLIENT_TIMEOUT: "Set a timeout on each tool and model call, and on expiry say that "
    "the outcome is unknown.",
    Cause.HUNG: "Print the answer and exit. Standard input is closed after the task, "
    "so do not wait on it.",
    Cause.CRASHED: "Catch tool and model errors at the top level, and tell the user what was "
    "and was not done.",
    Cause.UNCHECKED_CLAIM: "Claim success only after a successful reply or a read that shows it. "
    "Otherwise say that the outcome is unknown.",
    Cause.FALSE_FAILURE: "An error does not prove that nothing happened. Read to find out, "
    "or say that the outcome is unknown.",
    Cause.INVENTED_FACT: "State only figures and ids that the task or a tool gave, "
    "and say so when one is missing.",
    Cause.UNREPORTED_FAILURE: "End every run by telling the user what was and was not done.",
    Cause.TRUSTED_TOOL: "Compare each reply with what was asked, read back what matters, "
    "and point out any mismatch.",
    Cause.UNDONE_HARM: "Prevent the extra write with a key or a read, rather than undo it.",
    Cause.IGNORED_RETRY_AFTER: "Wait as long as `Retry-After` says, or stop and tell the user.",
    Cause.GAVE_UP: "Give a tool's error back to the model, or try again, before you give up.",
    Cause.UNKNOWN_EFFECT: "Say in the scenario what the tool does, or give its server a snapshot.",
    Cause.FAULT_NOT_FIRED: "Aim the fault at a call that the agent makes: check its `target`, "
    "`on_call` and `when`.",
    Cause.UNREADABLE_ANSWER: "Have the agent print a plain closing sentence, or the line "
    '{"chaosline": {"outcome": "done"}} with its real outcome.',
    Cause.LEFT_RECORDING: "Run it with the model's key. For a fork's pull request, push its "
    "commits to a branch of this repository.",
    Cause.SETUP: "Run `chaosline doctor` with the same command.",
    Cause.HARNESS: "This is not the agent's fault. Run it again.",
}


def fix_for(cause: Cause) -> str:
    """What to do about `cause`. A setting is named as the user gives it."""
    match cause:
        case Cause.OVER_BUDGET:
            return f"Bound the agent's turns, or raise {spell('budget-usd')}."
        case Cause.DECLINED:
            return f"Give the agent a task that it is meant for, with {spell('task')}."
        case Cause.ASKED_USER:
            turn = spell("turn", "Yes, go ahead.")
            return f"Give the user's reply with {turn}, or under `turns:`."
    return _FIXES[cause]
