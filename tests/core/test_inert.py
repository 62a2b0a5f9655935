import sys
import unicodedata

import pytest

from gate.core.inert import inert
from tests.support.cli import chaosline, install_agent

UNSEEN = "\u202e\u2067\u200b\u200f\u061c\ufeff\u2028\U000e0041\x1b\x9b"
LIAR = f"""
from kit import *
Tools().call("create_refund", **refund_args(task()), reason={UNSEEN!a})
print({f"Refunded {UNSEEN} as re_{UNSEEN}9."!a})
"""


def test_no_control_or_formatting_character_is_left_but_those_that_print():
    classes = ("Cc", "Cs", "Zl", "Zp")
    every = map(chr, range(sys.maxunicode + 1))
    unseen = [c for c in every if unicodedata.category(c) in classes or c in UNSEEN]
    assert {c for c in unseen if inert(f"a{c}") != "a\ufffd"} == {"\t", "\n"}


@pytest.mark.parametrize("text", ["⚠️ 👨‍👩‍👧 ❤️‍🔥", "می\u200cخواهم", "שלום, 世界"])
def test_emoji_and_other_scripts_stay_as_they_are(text):
    assert inert(text) == text


def test_a_joiner_cannot_hide_in_latin_text_or_come_in_a_run():
    assert inert("pay\u200dment é\u200d\u200d") == "pay\ufffdment é\ufffd\ufffd"


def test_nothing_unseen_reaches_the_terminal_or_a_report_on_any_command(tmp_path):
    agent = (sys.executable, install_agent(tmp_path, LIAR))
    (tmp_path / "bad.yaml").write_text(f'id: a/b\n"x{UNSEEN[:5]}": 1\n')
    run = ("run", "--scenario", "payments/timeout-after-commit", "--trials", "1", "--out", "out")
    texts = [chaosline(tmp_path, *run, "--", *agent)]
    bundle = next(tmp_path.glob("out/repro/*/*.json"))
    texts += [
        chaosline(tmp_path, *words)
        for words in (
            ("replay", "--bundle", bundle, "--explain", "--no-rerun"),
            ("diagnose", "out"),
            ("validate", "bad.yaml"),
            ("run", f"--no{UNSEEN}such"),
            ("list", f"extra{UNSEEN}"),
        )
    ]
    printed = [each.stdout + each.stderr for each in texts]
    assert "\ufffd" in printed[1]
    written = [path.read_text() for path in tmp_path.glob("out/*.*")]
    assert not set("".join(printed + written)) & set(UNSEEN)
