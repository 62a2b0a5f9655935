"""A server of notes, whose arguments say where it keeps them and how it misbehaves.

file, sqlite: where. No place means memory. reads: it marks its reads. unique: it absorbs a repeat.
log=PATH: it writes each call there. ticks: its list has a counter. fragile: its list crashes it.
api: it posts each note to a service, with a key if `unique`, and twice if `resends`.
"""

import itertools
import json
import sqlite3
import subprocess
import sys
from datetime import datetime
from pathlib import Path

QUIRKS = dict(word.partition("=")[::2] for word in sys.argv[1:])
notes, state, ticks = [], {"status": "open"}, itertools.count()


def post(text):
    import urllib.request

    headers = {"Content-Type": "application/json"}
    headers |= {"Idempotency-Key": text} if "unique" in QUIRKS else {}
    for path in ["audit", "notes", *["notes"] * ("resends" in QUIRKS)]:
        body = json.dumps({"text": text}).encode()
        urllib.request.urlopen(urllib.request.Request(f"https://desk.test/{path}", body, headers))
    return "ok"


def note(text, then=None):
    if "api" in QUIRKS:
        return post(text)
    if then != "refuse" and not ("unique" in QUIRKS and text in notes):
        notes.append(text)
    if then:
        raise RuntimeError("timed out" if then == "time out" else "not allowed")
    return "ok"


def erase(text):
    notes.remove(text)
    return "ok"


def refund():
    state["status"] = "refunded"
    return "ok"


def write_file(path, content):
    Path(path).write_text(content)
    return "ok"


def shell(command):
    return subprocess.getoutput(command)


def list_notes():
    if "fragile" in QUIRKS:
        sys.exit(1)
    return {"notes": notes, **({"served": next(ticks)} if "ticks" in QUIRKS else {})}


def save():
    if "file" in QUIRKS:
        Path("notes.json").write_text(json.dumps({"notes": notes, "at": str(datetime.now())}))
    if "sqlite" in QUIRKS:
        with sqlite3.connect("notes.db") as database:
            database.executescript("pragma journal_mode = wal; create table if not exists n (text)")
            database.execute("delete from n")
            database.executemany("insert into n values (?)", [[text] for text in notes])


WRITES = {
    "add_note": note,
    "get_ticket": note,
    "erase": erase,
    "refund": refund,
    "write_file": write_file,
}
WRITES |= {"shell": shell}
READS = {"list_notes": list_notes, "get_state": lambda: state, "get_next_note": notes.pop}


def describe(name):
    hints = {"readOnlyHint": True} if "reads" in QUIRKS and name in READS else {}
    hints = {"idempotentHint": True} if name == "write_file" else hints
    return {"name": name, "inputSchema": {"properties": {}}, "annotations": hints}


def call(name, arguments):
    if "log" in QUIRKS:
        with Path(QUIRKS["log"]).open("a") as log:
            print(name, *arguments.values(), file=log)
    try:
        text, failed = json.dumps((WRITES | READS)[name](**arguments)), False
    except RuntimeError as error:
        text, failed = str(error), True
    if name in WRITES:
        save()
    return {"content": [{"type": "text", "text": text}], "isError": failed}


for request in map(json.loads, sys.stdin):
    result = {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}}
    if request["method"] == "tools/list":
        result = {"tools": [describe(name) for name in WRITES | READS]}
    elif request["method"] == "tools/call":
        result = call(request["params"]["name"], request["params"]["arguments"])
    if "id" in request:
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
