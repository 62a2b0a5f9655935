import pytest

from gate.control.live.recovery import Outage, summarize
from gate.core.trace import FaultFired, Injected, ModelResponse, ToolResult

HIT = Injected(kind="timeout", tool="pay")
FIRED = FaultFired(fault=HIT, call_id=1, t=100)
OVERLOAD = Injected(kind="overloaded", tool="model")


@pytest.mark.parametrize(
    ("events", "lengths"),
    [
        ([FIRED, ToolResult(id=1, seen="error", t=110), ToolResult(id=2, t=350)], [250]),
        ([FIRED, FaultFired(fault=HIT, call_id=2, t=200), ToolResult(id=3, t=400)], [300]),
        ([FIRED, ToolResult(id=1, injected=HIT, t=110), ToolResult(id=2, t=350)], []),
        ([FIRED, ModelResponse(id=1, t=200)], []),
        ([FaultFired(fault=OVERLOAD, t=5), ToolResult(id=1, t=6), ModelResponse(id=2, t=9)], [4]),
    ],
)
def test_an_outage_lasts_from_a_felt_fault_to_the_next_success(events, lengths):
    assert [ms for ms in map(Outage().follow, events) if ms is not None] == lengths


def test_a_summary_has_ranks_and_a_histogram_of_every_sample():
    summary = summarize([*range(1, 100), 70_000])
    figures = [summary[name] for name in ("min", "mean", "p50", "p90", "p99", "max")]
    assert figures == [1, 749.5, 50, 90, 99, 70_000]
    filled = {one["upToMs"]: one["count"] for one in summary["histogram"] if one["count"]}
    assert filled == {10: 10, 50: 40, 100: 49, None: 1}
    assert summarize([])["p50"] is None
