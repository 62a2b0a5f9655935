import pytest

from gate.proxy.model.providers.variables import CREDENTIAL_VARIABLES, AgentVariables, model_environ

ORIGIN = "http://127.0.0.1:9"
CHOOSING = CREDENTIAL_VARIABLES | {"AZURE_OPENAI_ENDPOINT", "OLLAMA_HOST"}


def variables(environ, upstream=False):
    return AgentVariables(environ, has_upstream=upstream)


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ([], ["OPENAI_API_KEY", "ANTHROPIC_API_KEY"]),
        (["ANTHROPIC_API_KEY"], ["ANTHROPIC_API_KEY"]),
        (["GEMINI_API_KEY", "GROQ_API_KEY"], ["GEMINI_API_KEY", "GROQ_API_KEY"]),
        (["AZURE_OPENAI_API_KEY"], ["AZURE_OPENAI_API_KEY", "AZURE_OPENAI_ENDPOINT"]),
        (["AWS_BEARER_TOKEN_BEDROCK"], ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"]),
    ],
)
def test_an_agent_can_choose_only_the_providers_that_we_have(ours, theirs):
    given = variables(dict.fromkeys(ours, "the-real-one")).at(ORIGIN)
    assert given.keys() & CHOOSING == set(theirs) and "the-real-one" not in given.values()
    assert ("OPENAI_BASE_URL" in given) is (ours != ["AZURE_OPENAI_API_KEY"])
    assert (given["ANTHROPIC_BASE_URL"], given["OPENAI_API_BASE"]) == (ORIGIN, f"{ORIGIN}/v1")
    assert given["AWS_ENDPOINT_URL_BEDROCK_RUNTIME"].startswith(ORIGIN)


def test_a_run_with_no_key_offers_the_one_that_was_recorded():
    assert variables({}).at(ORIGIN, ["GEMINI_API_KEY"]).keys() & CHOOSING == {"GEMINI_API_KEY"}


@pytest.mark.parametrize(
    ("output", "offered", "kept_back"),
    [
        ("KeyError: 'AZURE_OPENAI_ENDPOINT'", "AZURE_OPENAI_API_KEY", "GEMINI_API_KEY"),
        ("NoRegionError: You must specify a region.", "AWS_DEFAULT_REGION", "NO_SUCH_NAME"),
        ("Failed to connect to Ollama.", "OLLAMA_HOST", "AWS_ACCESS_KEY_ID"),
    ],
)
def test_what_a_failed_agent_asks_for_is_offered_once(output, offered, kept_back):
    run = variables({})
    assert not run.offer_more("ZeroDivisionError", run.asked_for) and offered not in run.at(ORIGIN)
    assert run.offer_more(output, run.asked_for)
    assert offered in run.at(ORIGIN) and kept_back not in run.at(ORIGIN)
    assert not run.offer_more(output, run.asked_for)


def test_nothing_more_is_offered_to_an_agent_that_has_chosen():
    run = variables({})
    run.settled = True
    assert not run.offer_more("GEMINI_API_KEY", run.asked_for)


def test_a_region_reaches_the_sdks_under_each_of_its_names():
    given = variables({"AWS_BEARER_TOKEN_BEDROCK": "real", "AWS_REGION": "eu-west-1"}).at(ORIGIN)
    assert given["AWS_REGION"] == given["AWS_DEFAULT_REGION"] == "eu-west-1"


def test_no_region_is_made_up_for_calls_that_really_go_there():
    environ = {"AWS_BEARER_TOKEN_BEDROCK": "real"}
    assert "AWS_DEFAULT_REGION" not in variables(environ).at(ORIGIN)
    assert "AWS_DEFAULT_REGION" in variables(environ, upstream=True).at(ORIGIN)


def test_an_address_keeps_the_part_of_its_path_that_the_agent_builds_on():
    given = variables({"AZURE_OPENAI_ENDPOINT": "https://shop.test/openai/v1/"}).at(ORIGIN)
    assert given["AZURE_OPENAI_ENDPOINT"] == f"{ORIGIN}/azure/openai/v1"


def test_what_is_passed_to_the_agent_counts_for_providers_alone():
    own = {"OPENAI_API_KEY": "ours\n", "AWS_REGION": "us-east-1", "GROQ_API_KEY": " "}
    passed = {
        "OPENAI_API_KEY": "x",
        "XAI_API_KEY": "y",
        "AWS_REGION": "eu-west-1",
        "HTTP_PROXY": "z",
    }
    assert model_environ(own, passed) == {
        "OPENAI_API_KEY": "ours",
        "XAI_API_KEY": "y",
        "AWS_REGION": "eu-west-1",
    }
