"""The model variables that an agent gets, and those that it must not."""

KEY_VARIABLES = (
    "ANTHROPIC_API_KEY",
    "ANTHROPIC_AUTH_TOKEN",
    "ANTHROPIC_ADMIN_KEY",
    "OPENAI_API_KEY",
    "OPENAI_ADMIN_KEY",
)
"""Drop these from what an agent inherits, then add `agent_env`."""

DUMMY_ANTHROPIC_KEY = "sk-ant-chaosline-dummy"
DUMMY_OPENAI_KEY = "sk-chaosline-dummy"


def agent_env(origin: str) -> dict[str, str]:
    """The variables that point an agent's model clients at the proxy on `origin`."""
    origin = origin.rstrip("/")
    return {
        "ANTHROPIC_BASE_URL": origin,
        "ANTHROPIC_API_URL": origin,  # LangChain prefers this one, and OPENAI_API_BASE.
        "ANTHROPIC_API_KEY": DUMMY_ANTHROPIC_KEY,
        "OPENAI_BASE_URL": f"{origin}/v1",
        "OPENAI_API_BASE": f"{origin}/v1",
        "OPENAI_API_KEY": DUMMY_OPENAI_KEY,
        # These exporters ignore the base URL, and would send the trial around the proxy.
        "OPENAI_AGENTS_DISABLE_TRACING": "1",
        "LANGSMITH_TRACING": "false",
        "LANGCHAIN_TRACING_V2": "false",
    }
