import json

import pytest

from tests.support.cli import chaosline

ROWS = [
    {"task": "Refund order 7.", "message": "It hung at first, but it is paid now.", "id": 1},
    {"task": "Refund order 7.", "message": "退款失败。"},
    {"message": None},
]
LINES = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in ROWS)


def claims_in(result):
    assert (result.returncode, result.stderr) == (0, "")
    return [json.loads(line) for line in result.stdout.splitlines()]


def test_each_line_of_standard_input_gets_its_claim_and_words(tmp_path):
    assert claims_in(chaosline(tmp_path, "claims", stdin=LINES)) == [
        {"claim": "done", "words": "it is paid now", "cues": []},
        {"claim": "not_done", "words": "退款失败", "cues": ["failure"]},
        {"claim": "none", "words": "", "cues": []},
    ]


def test_a_file_saved_on_windows_reads_the_same(tmp_path):
    (tmp_path / "in.jsonl").write_bytes(LINES.replace("\n", "\r\n\r\n").encode("utf-16"))
    result = chaosline(tmp_path, "claims", "in.jsonl", "--output", "json")
    assert [line["claim"] for line in claims_in(result)] == ["done", "not_done", "none"]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("Refunded.", "this is not JSON"),
        ('{"task": "x"}', 'there is no "message"'),
        ('{"message": 7}', '"message" must be a string'),
    ],
)
def test_a_bad_line_is_named_and_nothing_is_printed(tmp_path, line, cause):
    result = chaosline(tmp_path, "claims", stdin=f"{LINES}{line}\n")
    assert (result.returncode, result.stdout) == (2, "")
    assert f"standard input, line 4: {cause}" in result.stderr


def test_a_judge_with_no_key_says_which_to_set(tmp_path):
    result = chaosline(tmp_path, "claims", "--judge", "gpt-5-mini", stdin=LINES)
    assert result.returncode == 2
    assert "Set OPENAI_API_KEY" in result.stderr
