"""Times calls through the proxy, and the same model calls straight to the upstream in argv[1]."""

import http.client
import json
import os
import statistics
import sys
import time
from pathlib import Path

from kit import Tools, refund_args, task

ROUNDS = 300


def median_ms(action):
    times = []
    for _ in range(ROUNDS):
        start = time.perf_counter()
        action()
        times.append(time.perf_counter() - start)
    return statistics.median(times) * 1000


def model_call(origin, *, stream):
    connection = http.client.HTTPConnection(origin.removeprefix("http://"))
    messages = [{"role": "user", "content": "Hello."}]
    body = json.dumps({"model": "gpt-4o", "max_tokens": 9, "messages": messages, "stream": stream})
    headers = {"x-api-key": "key", "anthropic-version": "2023-06-01"}

    def action():
        connection.request("POST", "/v1/messages", body.encode(), headers)
        return connection.getresponse().read()

    return action


tools = Tools()
proxy, upstream = os.environ["ANTHROPIC_BASE_URL"], sys.argv[1]
chunks = model_call(upstream, stream=True)().count(b"\ndata:")
figures = {
    "tool": median_ms(lambda: tools.call("list_refunds")),
    "ping": median_ms(lambda: tools.request("ping", {})),
    "model": median_ms(model_call(proxy, stream=False)),
    "model_direct": median_ms(model_call(upstream, stream=False)),
    "chunk": median_ms(model_call(proxy, stream=True)) / chunks,
    "chunk_direct": median_ms(model_call(upstream, stream=True)) / chunks,
}
Path(sys.argv[2]).write_text(json.dumps(figures))
tools.call("create_refund", **refund_args(task()))
print("The refund was issued.")
