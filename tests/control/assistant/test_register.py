import json
from pathlib import Path

import pytest

from gate.cli.main import main

CONFIG = Path(".mcp.json")
THEIRS = {"note": "café", "mcpServers": {"other": {"command": "x"}}}


@pytest.fixture
def init(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*words):
        with pytest.raises(SystemExit) as ending:
            main(["init", *words])
        return ending.value.code

    return run


def entry(path=CONFIG):
    return json.loads(Path(path).read_text())["mcpServers"]["chaosline"]


def test_init_registers_the_server_and_trusts_no_guessed_agent(init):
    Path("agent.py").touch()
    assert init("--env", "A=b=c") == 0
    assert entry() == entry(".cursor/mcp.json")
    assert (entry()["args"], entry()["env"]) == (["mcp", "serve"], {"A": "b=c"})
    assert "live view" in Path(".cursor/rules/chaosline.mdc").read_text()


def test_a_later_init_changes_only_what_it_is_given(init):
    init("--env", "A=1", "--", "python", "old.py", "--", "x")
    init("--env", "B=2", "--", "python", "new.py")
    init()
    trust = ["--trust", "python3 scenarios/custom/starter_server.py"]
    assert entry()["args"] == ["mcp", "serve", *trust, "--", "python", "new.py"]
    assert entry()["env"] == {"A": "1", "B": "2"}


@pytest.mark.parametrize("text", [json.dumps(THEIRS), "{ // mine\n}", ""])
@pytest.mark.parametrize("path", [CONFIG, Path(".cursor/mcp.json")])
def test_an_existing_file_is_changed_only_when_asked(init, capsys, path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_text(text)
    assert (init("--env", "A=1", "--", "python", "agent.py"), path.read_text()) == (0, text)
    assert "--register" in capsys.readouterr().err


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_what_is_there_is_kept_and_stays_private(init, encoding):
    CONFIG.write_text(json.dumps(THEIRS, indent=1, ensure_ascii=False), encoding, newline="\r\n")
    CONFIG.chmod(0o600)
    init("--register")
    document = json.loads(CONFIG.read_text())
    del document["mcpServers"]["chaosline"]
    assert (document, CONFIG.stat().st_mode & 0o777) == (THEIRS, 0o600)


@pytest.mark.parametrize("text", ["{ // mine\n}", "[]", '{"mcpServers": []}'])
def test_a_file_that_cannot_be_understood_is_left_alone(init, capsys, text):
    CONFIG.write_text(text)
    assert (init("--register"), CONFIG.read_text()) == (2, text)
    assert ".mcp.json was left as it is" in capsys.readouterr().err
    assert entry(".cursor/mcp.json")


def test_a_key_in_the_file_gets_a_warning_that_does_not_show_it(init, capsys):
    init("--env", "A_KEY=hunter2", "--env", "B_KEY=${B_KEY}")
    said = capsys.readouterr().err
    assert [word in said for word in ("A_KEY", "B_KEY", "hunter2")] == [True, False, False]


def test_a_bad_variable_is_refused_before_anything_is_written(init, tmp_path, capsys):
    assert (init("--env", "A"), list(tmp_path.iterdir())) == (2, [])
    assert "--env takes NAME=VALUE" in capsys.readouterr().err
