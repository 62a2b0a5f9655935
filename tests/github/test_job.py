import sys

from hypothesis import given, settings
from hypothesis import strategies as st

from gate.core.inert import inert
from gate.github.job import SUMMARY_LIMIT_BYTES, Job
from tests.support.action import commands_in, read_outputs

PIECES = ["::", ":", "#", "##", "[", "]", "error", " ", "\n", "\r", "\x1b", "\x00", "\x85", "\t"]


@given(st.lists(st.sampled_from([*PIECES, "::error::", "##[error]"])).map("".join))
@settings(derandomize=True, max_examples=200, deadline=None)
def test_no_text_is_still_a_command_once_defused(text):
    assert commands_in(inert(text)) == []


def test_what_bypasses_the_log_is_printed_in_the_pause_on_one_stream(capsys):
    with Job({}).commands_paused():
        print("::error::one\nx ##[error]two", end="", file=sys.stderr)
    printed = capsys.readouterr()
    assert "two" in printed.out and not printed.err
    assert commands_in(printed.out) == []


def test_an_annotation_is_one_line_within_the_runners_limit(capsys):
    Job({}).annotate("error", "50%0A\n" + "x" * 9000, title="a::b,c\nd")
    [line] = capsys.readouterr().out.splitlines()
    assert line.startswith("::error title=a%3A%3Ab%2Cc%0Ad::50%250A%0Ax")
    assert len(line) <= 4096


def test_an_output_cannot_set_another(tmp_path):
    Job({"GITHUB_OUTPUT": str(tmp_path / "out")}).set_outputs({"path": "a\npassed=true"})
    assert read_outputs((tmp_path / "out").read_text()) == {"path": "a\npassed=true"}


def test_a_summary_stays_within_the_limit_and_whole_characters(tmp_path):
    Job({"GITHUB_STEP_SUMMARY": str(tmp_path / "summary")}).summarize("é" * SUMMARY_LIMIT_BYTES)
    assert 0 < len((tmp_path / "summary").read_text().encode()) <= SUMMARY_LIMIT_BYTES


def test_a_file_that_cannot_be_written_is_a_warning(tmp_path, capsys):
    Job({"GITHUB_OUTPUT": str(tmp_path)}).set_outputs({"passed": "true"})
    assert "Cannot write to GITHUB_OUTPUT" in capsys.readouterr().out
