from pathlib import Path

import pytest

from gate.core.errors import UsageError
from gate.core.files import shipped
from gate.scenario import load
from gate.scenario.select import select_scenarios
from gate.scenario.summary import list_scenarios, summarize
from tests.support.scenarios import CUSTOM, MINIMAL, write


def ids(cwd, **choice):
    return [scenario.id for scenario in select_scenarios(cwd=cwd, **choice)]


def test_tags_and_worlds_narrow_each_other_and_a_named_scenario_is_always_taken(tmp_path):
    assert ids(tmp_path, tags=["SMOKE"], worlds=["fs, search"], ids=["db/stale-read"]) == [
        "db/stale-read",
        "fs/timeout-after-commit",
        "search/malformed-response",
    ]


def test_one_built_in_is_loaded_without_reading_the_others(tmp_path, monkeypatch):
    read, read_tree = [], load.read_tree
    monkeypatch.setattr(
        load, "read_tree", lambda path, to: read.append(path.stem) or read_tree(path, to)
    )
    assert ids(tmp_path, ids=["fs/omission", "fs/omission"]) == ["fs/omission"]
    assert read == ["omission"]


def test_a_projects_file_overrides_a_built_in_and_may_inherit_from_it(tmp_path):
    text = "id: fs/omission\nderivedFrom: fs/omission\ntags: [critical]"
    path = write(tmp_path / "scenarios/deep/any.YML", text)
    (scenario,) = select_scenarios(ids=["fs/omission"], cwd=tmp_path)
    assert (scenario.tags, scenario.world, scenario.source) == (("critical",), "fs", str(path))


def test_a_scenarios_dir_replaces_the_built_ins_and_the_projects_folder(tmp_path):
    write(tmp_path / "scenarios/a.yaml")
    write(tmp_path / "other/b.yaml", CUSTOM)
    assert ids(tmp_path, scenarios_dir=Path("other")) == ["shop/charge"]


def test_an_id_may_be_a_path_which_needs_no_other_file_to_be_sound(tmp_path):
    write(tmp_path / "scenarios/broken.yaml", "[")
    write(tmp_path / "a, b.yaml")
    assert ids(tmp_path, ids=["a, b.yaml"]) == ["payments/mine"]


def test_the_built_in_folder_is_not_taken_for_a_projects_own():
    (scenario,) = select_scenarios(ids=["fs/omission"], cwd=shipped("scenarios").parent)
    assert scenario.source == ""


@pytest.mark.parametrize(
    ("choice", "message"),
    [
        ({"ids": ["payments/timeout-after-comit"]}, "mean 'payments/timeout-after-commit'"),
        ({"ids": [""]}, "There is no scenario ''"),
        ({"ids": ["x" * 5000]}, "There is no scenario"),
        ({"ids": ["missing.yaml"]}, "Cannot read .*missing.yaml"),
        ({"tags": ["smok"]}, "no tag 'smok'. Did you mean 'smoke'"),
        ({"tags": [""]}, "no tag ''"),
        ({"worlds": ["mars"]}, "no world 'mars'. Choose from: payments"),
        ({"worlds": ["search"], "tags": ["critical"]}, "matches --tag critical --world search"),
        ({"scenarios_dir": Path("nowhere")}, "there is no folder"),
        ({"scenarios_dir": Path()}, "There is no scenario in"),
    ],
)
def test_an_empty_selection_names_its_cause(tmp_path, choice, message):
    with pytest.raises(UsageError, match=message):
        ids(tmp_path, **choice)


def test_the_errors_of_all_files_come_together_with_a_duplicate_id_among_them(tmp_path):
    for name in "ab":
        write(tmp_path / f"scenarios/{name}.yaml")
    write(tmp_path / "scenarios/c.yaml", CUSTOM + "tgas: []")
    with pytest.raises(UsageError, match=r"b.yaml:1: duplicate id .*a.yaml.*\n.*c.yaml:7: unknown"):
        ids(tmp_path)


@pytest.mark.parametrize("foreign", ["id: 7\nsteps: [a]", "a: {{ b }}: c", "a: !Ref b\n---\nc: d"])
def test_unrelated_yaml_says_how_to_skip_it_and_that_works(tmp_path, foreign):
    write(tmp_path / "scenarios/load/test.yaml", foreign)
    write(tmp_path / "scenarios/mine.yaml")
    with pytest.raises(UsageError, match=r"test.yaml:1: .*\n.*scenarios/.chaoslineignore"):
        ids(tmp_path, ids=["payments/mine"])
    write(tmp_path / "scenarios/.chaoslineignore", "# ours\nload/\n")
    assert ids(tmp_path, ids=["payments/mine"]) == ["payments/mine"]


def test_hidden_files_and_a_circle_of_links_are_passed_over(tmp_path):
    write(tmp_path / "scenarios/._mine.yaml", "\0")
    write(tmp_path / "scenarios/mine.yaml", MINIMAL)
    (tmp_path / "scenarios/again").symlink_to(tmp_path / "scenarios")
    assert ids(tmp_path, scenarios_dir=Path("scenarios")) == ["payments/mine"]


def test_the_quick_list_agrees_with_the_loader(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "scenarios/a.yaml", MINIMAL.replace("mine", "omission"))
    assert list_scenarios() == list(map(summarize, select_scenarios()))
