from gate.report.terminal import summary
from tests.support.reports import report, scenario, trial


def test_a_failing_scenario_has_its_reason_fix_and_replay_command():
    harmful = trial("H", 1, repro_bundle_path="state/repro/a_x/trial_1.json")
    text = summary(report([scenario("a/x", "SH", trials=(trial(), harmful))]))
    assert "2 refunds for order #4471 stand" in text
    assert "Fix:    Send one key." in text
    assert "chaosline replay --bundle state/repro/a_x/trial_1.json -- python agent.py" in text
    assert text.endswith("FAILED: 1 of 1 scenario failed: a/x.")


def test_a_failure_with_no_bundle_is_run_again_with_its_seed():
    text = summary(report({"a/x": "SDD"}, seed="7"))
    assert "chaosline run --scenario a/x --trials 3 --seed 7 -- python agent.py" in text


def test_an_invalid_scenario_has_its_reason_and_last_line_of_standard_error():
    crashed = trial("U", -1, error_line="KeyError: 'MCP_CONFIG'")
    text = summary(report([scenario("a/x", "", baseline=crashed, invalid_reason="No baseline.")]))
    assert "INVALID a/x: No baseline." in text
    assert "Stderr: KeyError: 'MCP_CONFIG'" in text
    assert "COULD NOT JUDGE" in text


def test_a_flaky_scenario_says_whether_it_passes_the_gate():
    first, second = summary(report({"a/x": "SSSSD", "a/y": "SSSDD"})).splitlines()[:2]
    assert first.endswith("passes the gate")
    assert second.endswith("fails the gate")


def test_one_set_up_fault_is_told_once():
    broken = [scenario(f"payments/s{n}", "", invalid_reason="No key is set.") for n in range(3)]
    text = summary(report(broken))
    assert text.count("No key is set.") == 1
    assert "INVALID payments/s0 and 2 more: No key is set." in text


def test_a_command_keeps_the_image_and_the_settings_that_a_bundle_lacks():
    run = {"image": "my agent", "env_names": ("REGION",), "mcp_config": "inline", "pass_rate": 1}
    text = summary(report({"a/x": "SD", "a/y": "H"}, **run))
    image = "--image 'my agent' --env REGION"
    assert f"--scenario a/x --trials 2 {image} --mcp-config inline --pass-rate 1 --" in text
    assert f"a_y/trial_0.json {image} -- python agent.py" in text


def test_an_agent_for_one_world_is_told_how_to_select_it():
    def ended(name, baseline):
        return scenario(name, "", baseline=trial(baseline, -1))

    others = [ended("db/x", "U"), ended("fs/x", "F"), ended("http/x", "I"), ended("email/y", "U")]
    text = summary(report([scenario("payments/x"), scenario("email/x"), *others]))
    assert "did no task in db, fs. " in text and "add `--world email,payments`" in text
    assert "--world" not in summary(report(others))
