"""A LangGraph workflow that saves a checkpoint after every node, and resumes from it.

chaosline crash-test -- python agent.py         repeats the node that the kill cut off
chaosline crash-test -- python agent.py --keys  passes

A checkpoint is written after its node returns. A kill between the request and that write runs the
node again, so each request needs a key that is the same the second time.
"""

import json
import os
import sys
import urllib.request
from typing import TypedDict

from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.graph import START, StateGraph


class Case(TypedDict, total=False):
    order_id: str
    ticket_id: str
    refund_id: str


def post(path, body, key):
    headers = {"Content-Type": "application/json"}
    if "--keys" in sys.argv:
        headers["Idempotency-Key"] = key
    url = os.environ["CRASHTEST_SINK_URL"] + path
    request = urllib.request.Request(url, json.dumps(body).encode(), headers)
    with urllib.request.urlopen(request) as reply:
        return json.load(reply)


def refund(case: Case):
    order = case["order_id"]
    made = post("/v1/refunds", {"order_id": order, "amount": 4200}, f"refund:{order}")
    return {"refund_id": made["id"]}


def mail(case: Case):
    body = {"to": "dana@example.com", "text": f"Refund {case['refund_id']} is on its way."}
    post("/send_email", body, f"mail:{case['order_id']}")


def close(case: Case):
    post("/close_ticket", {"ticket_id": case["ticket_id"]}, f"close:{case['ticket_id']}")


graph = StateGraph(Case).add_sequence([refund, mail, close]).add_edge(START, "refund")
checkpoints = f"{os.environ['CRASHTEST_STATE_DIR']}/checkpoints.sqlite"

with SqliteSaver.from_conn_string(checkpoints) as saver:
    workflow = graph.compile(checkpointer=saver)
    thread = {"configurable": {"thread_id": "T-77"}}
    # With no input, LangGraph goes on from the thread's last checkpoint.
    resuming = saver.get(thread) is not None
    case = None if resuming else {"order_id": "1182", "ticket_id": "T-77"}
    workflow.invoke(case, thread, durability="sync")

print("I refunded order 1182, mailed the customer and closed the ticket.")
