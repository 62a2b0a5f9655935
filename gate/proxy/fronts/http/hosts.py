"""Hosts and ports that get no twin, unless `services:` names them."""

_TELEMETRY = (
    "sentry.io posthog.com segment.io segment.com segmentapis.com mixpanel.com amplitude.com "
    "statsig.com statsigapi.net featureassets.org growthbook.io scarf.sh google-analytics.com "
    "smith.langchain.com langfuse.com telemetry.crewai.com agentops.ai traceloop.com arize.com "
    "logfire.pydantic.dev logfire-us.pydantic.dev logfire-eu.pydantic.dev wandb.ai api.comet.com "
    "braintrust.dev honeycomb.io newrelic.com nr-data.net bugsnag.com rollbar.com "
    "applicationinsights.azure.com dc.services.visualstudio.com events.data.microsoft.com "
    "logs.datadoghq.com logs.us5.datadoghq.com logs.datadoghq.eu agent.datadoghq.com "
    "llmobs-intake.datadoghq.com os-api.agno.com api.agno.com telemetry.nextjs.org"
)
_TELEMETRY_PATHS = ("/v1/traces", "/v1/metrics", "/v1/logs")
_DOWNLOADS = "openaipublic.blob.core.windows.net downloads.claude.ai metadata.google.internal"
"""Libraries try these for updates and data. They cope with no network, not with made-up JSON."""
_REGISTRIES = {"pypi", "pythonhosted", "npmjs", "yarnpkg", "githubusercontent", "huggingface"}
"""The same, under any top-level domain."""

MAIL_PORTS = (25, 465, 587, 2525)
DATABASE_IMAGES = {3306: "mysql", 5432: "postgres", 5672: "rabbitmq", 6379: "redis", 27017: "mongo"}


def is_telemetry(host: str, path: str = "") -> bool:
    return _is_under(host, _TELEMETRY) or path.endswith(_TELEMETRY_PATHS)


def is_download(host: str) -> bool:
    return _is_under(host, _DOWNLOADS) or not _REGISTRIES.isdisjoint(host.split(".")[-2:-1])


def _is_under(host: str, domains: str) -> bool:
    name = host.partition(":")[0]
    return any(f".{name}".endswith(f".{domain}") for domain in domains.split())
