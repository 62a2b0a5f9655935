import json
import shlex

import pytest
from markdown_it import MarkdownIt

from gate.cli.main import main
from tests.support.cli import chaosline
from tests.support.crash import EXAMPLES, PYTHON, crash_command, write_agent


def test_the_three_reports_agree(tmp_path):
    agent = (*PYTHON, EXAMPLES / "agent.py")
    result, report = crash_command(tmp_path, "--md", "new/out.md", "--", *agent)
    assert result.returncode == report["exitCode"] == 1
    assert [action["repeatedIn"] for action in report["actions"]] == [6, 4, 2]
    totals = [report["summary"][name] for name in ("exercised", "duplicated", "lost", "replayed")]
    assert totals == [6, 6, 0, 0]
    assert "POST /send_email    1×         2×     4 of 6       REPEATED" in result.stdout
    row = "| `POST /send_email` | 1× | 2× | 4 of 6 | REPEATED |"
    assert row in (tmp_path / "new/out.md").read_text()


def test_a_dash_prints_only_json_and_the_agents_text_stays_text(tmp_path):
    write_agent(tmp_path, 'send("/a%1b%7C%3Cimg%3E", key="`|<img>@all"); print("hello")')
    flags = ("--json=-", "--md=out.md", "--verbose", "--when=mid", "--no-promo", "--copy-cwd")
    result = chaosline(tmp_path, "crash-test", *flags, "--", shlex.join([*PYTHON, "agent.py"]))
    assert result.returncode == 0
    assert json.loads(result.stdout)["cleanRun"][0]["key"] == "`|<img>@all"
    assert "[trial 1] hello" in result.stderr
    assert "\x1b" not in result.stderr
    assert "<img" not in MarkdownIt().enable("table").render((tmp_path / "out.md").read_text())


@pytest.mark.parametrize(
    ("flags", "source", "message"),
    [
        (["--", "no-such-program"], "", "Cannot start 'no-such-program'"),
        ([], "send('/a'); sys.exit('broken')", "exited with code 1 (broken). Fix that first"),
        ([], "send('/a', method='GET')", "had no effects"),
        (["--timeout=0.1"], "import time; time.sleep(600)", "Raise --timeout"),
        (["--kill-at=2"], "send('/a')", "--kill-at must be from 1 to 1, not 2"),
        (["--kill-at=x"], "", "--kill-at takes all, or numbers"),
        (["--when=pause"], "", "--when takes mid, done and upstream, not 'pause'"),
        (["--samples=0"], "", "--samples must be 1 or more"),
        (["--timeout=0"], "", "--timeout must be more than 0"),
        (["--upstream=model"], "", "--upstream takes NAME=URL"),
        (["--md=agent.py/out.md"], "", "--md: cannot write a file"),
    ],
)
def test_bad_input_exits_2_and_says_what_to_do(
    tmp_path, monkeypatch, capsys, flags, source, message
):
    write_agent(tmp_path, source)
    monkeypatch.chdir(tmp_path)
    with pytest.raises(SystemExit, match="2"):
        main(["crash-test", *flags, *([] if "--" in flags else ["--", *PYTHON, "agent.py"])])
    assert message in capsys.readouterr().err
