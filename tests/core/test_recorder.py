import base64

import pytest

from gate.core.errors import UsageError
from gate.core.recorder import Recorder, read_trace, write_trace
from gate.core.redact import CANARY_MARK, Redactor
from gate.core.trace import AgentOutput, ToolCall
from tests.support.traces import Story


def test_secrets_are_gone_before_an_event_is_kept():
    recorder = Recorder(Redactor({"KEY": "sk-real-key"}, "canary-1"))
    disguised = base64.b64encode(b"canary-1").decode().rstrip("=")
    recorder.record(ToolCall(id=1, tool="t", args={"sk-real-key": ["CANARY-1", disguised]}))
    assert recorder.events[0].args == {"[REDACTED KEY]": [CANARY_MARK, CANARY_MARK]}


def test_any_text_survives_being_stored(tmp_path):
    recorder = Recorder()
    recorder.record(AgentOutput(text="a\u2028b\r\n\ud800退款"))
    write_trace(tmp_path / "t", recorder.events)
    assert read_trace(tmp_path / "t") == recorder.events


def test_a_line_that_was_cut_off_is_named(tmp_path):
    write_trace(tmp_path / "t", Story().end())
    (tmp_path / "t").write_bytes((tmp_path / "t").read_bytes()[:-9])
    with pytest.raises(UsageError, match="t:6: this line is no whole trace event"):
        read_trace(tmp_path / "t")


def test_a_newer_format_is_refused(tmp_path):
    (tmp_path / "t").write_text('{"kind": "trial_start", "formatVersion": 99}')
    with pytest.raises(UsageError, match="newer trace format"):
        read_trace(tmp_path / "t")
