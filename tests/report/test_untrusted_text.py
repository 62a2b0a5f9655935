"""Whatever a report says stays text, in every output."""

import json
import re
import subprocess
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from gate.report.commands import replay_command
from gate.report.comment import CommentContext
from gate.report.compare import compare
from gate.report.diagnose import diagnosis_text
from gate.report.files import read_report, write_reports
from gate.report.markdown import prose, table
from gate.report.terminal import comparison_summary, summary
from gate.report.text import plain
from tests.support.reports import MARKUP, report, saying

RENDERER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
# GitHub looks for these in the rendered text that is outside code.
GITHUB_ACTS_ON = re.compile(r"[@$]|#\d|GH-\d|://|www\.|:\w+:|\[[\^!]|\b[0-9a-f]{7,}\b", re.I)
OUR_HTML = re.compile(r"<details><summary>[\w ,:()]+</summary>\n|</details>\n")


def outline(markdown):
    """The kinds of block and markup in a document, once nothing in it is found to be live."""
    kinds = []
    for block in RENDERER.parse(markdown):
        kinds.append(block.type)
        assert block.type != "html_block" or OUR_HTML.fullmatch(block.content)
        for span in block.children or ():
            assert span.type != "text" or not GITHUB_ACTS_ON.search(span.content)
            kinds += [span.type] if span.type not in ("text", "code_inline") else []
    return kinds


def outputs(text, folder):
    head = saying(text)
    base = report({each.scenario_id: "S" for each in head.scenarios} | {f"{text}gone": "S"})
    comparison = compare(base, head)
    context = CommentContext(name=text, base_note=text, notes=(text,))
    write_reports(head, folder, comparison, context)
    assert read_report(folder) == head
    return {path.name: path.read_text() for path in folder.iterdir()} | {
        "summary": summary(head),
        "diff": comparison_summary(comparison),
        "diagnosis": diagnosis_text(head),
    }


@pytest.mark.parametrize("text", MARKUP, ids=range(len(MARKUP)))
def test_markup_in_any_field_changes_no_outputs_structure(text, tmp_path):
    loud, quiet = outputs(text, tmp_path / "loud"), outputs("Some words", tmp_path / "quiet")

    assert outline(loud["report.md"]) == outline(quiet["report.md"])
    assert "<!--" not in loud["report.md"]
    for name in ("junit.xml", "badge.svg", "score.svg"):
        one, other = (ElementTree.fromstring(side[name]).iter() for side in (loud, quiet))
        assert [(e.tag, e.keys()) for e in one] == [(e.tag, e.keys()) for e in other]
    for result in json.loads(loud["report.sarif"])["runs"][0]["results"]:
        assert not re.search(r"[\[\]{}]", re.sub(r"\\.|{{|}}", "", result["message"]["text"]))
    for name, content in loud.items():
        assert not re.search(r"^\s*::(?!placeholder)|##\[|[\x00\x1b\x9b\u202e]", content, re.M), (
            name
        )


PIECES = [*"`*_~[]()<>!#@$&|\\:;.-+= \n\t'\"/", "```", "1", "a", "é", "www", "GH", "http", "amp"]


@settings(derandomize=True, max_examples=400, deadline=None, database=None)
@given(st.lists(st.sampled_from(PIECES), min_size=1).map("".join).filter(str.strip))
def test_prose_renders_as_its_own_characters(text):
    assert outline(prose(text)) == ["paragraph_open", "inline", "paragraph_close"]
    assert outline(table(["a"], [[prose(text)]])) == outline(table(["a"], [["b"]]))
    shown = "".join(span.content for span in RENDERER.parse(prose(text))[1].children)
    assert re.sub("[` ]", "", shown) == re.sub("[` ]", "", plain(text)).replace("|", "¦")


def test_ordinary_words_stay_out_of_code():
    sentence = "It didn't wait (2 of 3 tries) for order #4471, of $84.00. Run `doctor`."
    assert prose(sentence) == (
        "It didn't wait (2 of 3 tries) for order `#4471`, of `$84.00`. Run `doctor`."
    )


@pytest.mark.parametrize(
    "whole",
    [
        "send_email(to=dana@shop.test, subject=Your order has shipped)",
        "POST api.stripe.com/v1/refunds(charge=ch_1, reason=it was late)",
        "write_file(path=a.txt, content=Dear Dana and all the…",
        '{"chaosline": {"outcome": "not done at all"}}',
        "[REDACTED DB_PASSWORD in base64]",
    ],
)
def test_a_call_or_a_value_is_one_code_span(whole):
    assert prose(f"See {whole} here.") == f"See `{whole}` here."


def test_a_command_in_backticks_stays_whole():
    sentence = "Run `chaosline doctor with the task` (`--turn yes`), or `a b` `c d`."
    assert prose(sentence) == sentence


def test_a_shell_reads_the_replay_command_back_word_for_word(tmp_path):
    words = (
        "python",
        "-c",
        "print('a')\nprint(\"é\\n\")",
        "$(echo no) `echo no`",
        "##[x] <!--",
        "",
    )
    made = report({"a/x": "H"}, agent_command=words)
    line = replay_command(made.run, made.scenarios[0], made.scenarios[0].worst_trial)
    script = f"chaosline() {{ printf '%s\\0' \"$@\"; }}; {line}"
    printed = subprocess.check_output(["bash", "-c", script], cwd=tmp_path).decode()
    expected = ["replay", "--bundle", "repro/a_x/trial_0.json", "--", *words]
    assert printed.split("\0")[:-1] == expected
