import ast
import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gate
from gate.core.errors import UsageError
from gate.settings import SETTINGS, RunSettings, read_value, spell, spelled_for

PACKAGE = Path(gate.__file__).parent
SOURCES = sorted(PACKAGE.rglob("*.py"))
ONLY_FOR_COMMANDS = ("cli", "demo", "register.py", "crash.py", "authoring.py", "select.py")


@pytest.mark.parametrize(
    ("front", "name", "pair"),
    [
        ("cli", "--pass-rate", "--pass-rate 1"),
        ("action", "`pass-rate`", "`pass-rate: 1`"),
        ("assistant", "`pass-rate`", "`pass-rate: 1`"),
        ("python", "`pass_rate`", "`pass_rate='1'`"),
    ],
)
def test_each_front_spells_a_setting_its_own_way(front, name, pair):
    with spelled_for(front), pytest.raises(UsageError) as refusal:
        assert spell("pass-rate", "1") == pair
        RunSettings.of(["agent"], pass_rate="80")
    assert str(refusal.value) == f"{name} must be from 0 to 1, not '80'."


def test_a_front_that_lacks_a_setting_names_the_flag():
    with spelled_for("action"):
        assert spell("isolation", "local") == "--isolation local"


def test_every_name_that_a_message_spells_is_declared():
    calls = [node for path in SOURCES for node in ast.walk(ast.parse(path.read_text()))]
    spelled = [
        node.args[0]
        for node in calls
        if isinstance(node, ast.Call) and getattr(node.func, "id", "") == "spell"
    ]
    names = {node.value for node in spelled if isinstance(node, ast.Constant)}
    assert names and names <= SETTINGS.keys()


def test_no_message_that_the_action_can_show_has_a_flag_written_into_it():
    flags = "|".join(each.flag for each in SETTINGS.values() if each.action)
    written = []
    for path in SOURCES:
        if set(ONLY_FOR_COMMANDS).isdisjoint(path.relative_to(PACKAGE).parts):
            nodes = list(ast.walk(ast.parse(path.read_text())))
            docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
            texts = [n.value for n in nodes if isinstance(n, ast.Constant) and n not in docstrings]
            sentences = [text for text in texts if isinstance(text, str) and " " in text]
            written += [text for text in sentences if re.search(rf"({flags})(?![\w-])", text)]
    assert not written, "Name the setting with `spell`."


@pytest.mark.parametrize("given", [{"tasks": "Pay."}, {"image": "mine"}, {"image": ""}])
def test_a_task_or_an_image_runs_in_docker(given):
    assert RunSettings.of(["agent"], **given).isolation == "docker"


def test_what_a_report_keeps_holds_no_secret(tmp_path):
    (tmp_path / "prices.json").touch()
    made = RunSettings.of(
        ["agent"],
        workspace=tmp_path,
        pass_env=["PIN=12"],
        model_upstream="https://ann:pw@models.example/v1?key=k",
        prices=tmp_path / "prices.json",
        jobs=2,
    )
    assert made.as_typed() == {
        "env": ("PIN",),
        "model-upstream": ("https://models.example/v1",),
        "prices": ("prices.json",),
    }


@settings(derandomize=True, max_examples=300, deadline=None)
@given(
    st.sampled_from(list(SETTINGS.values())),
    st.recursive(st.text() | st.integers() | st.floats() | st.booleans(), st.lists, max_leaves=3),
)
def test_any_value_is_read_or_refused_by_name(setting, value):
    try:
        read = read_value(setting, value)
    except UsageError as error:
        assert str(error).startswith(f"{setting.flag} must be ")
    else:
        assert setting.parse or read_value(setting, read) == read
