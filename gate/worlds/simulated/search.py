"""A search over a product's documentation. It has nothing to write."""

from gate.core.record import JsonObject
from gate.worlds.simulated.service import Outcome, Service, Setup, Tool
from gate.worlds.simulated.shapes import TEXT, array, record, text

_DOCS = {
    "Getting Started": "Install the CLI, then run init in your project to take the first steps.",
    "Authentication": "Requests are authenticated with API keys, or with OAuth for apps.",
    "Rate Limits": "Requests are limited per minute per API key. Past the limit you get a 429.",
    "Webhooks": "Register a URL, and each event is posted to it as it happens.",
    "Billing": "Download invoices and manage payment methods on the account page.",
}
_HIT = record({"doc_id": TEXT, "title": TEXT, "snippet": TEXT})
_TOOLS = (
    Tool(
        "search_docs",
        "Search the documentation for a word or an exact phrase.",
        returns=record({"query": TEXT, "results": array(_HIT)}),
        required={"query": text("The text to find in a title or a body, in any letter case.")},
    ),
)


class Doc(Setup):
    title: str
    body: str


class SearchSetup(Setup):
    docs: tuple[Doc, ...] = ()


class Search(Service):
    name = "search"
    tools = _TOOLS
    setup_model = SearchSetup

    def start(self, setup: SearchSetup) -> None:
        docs = [*_DOCS.items(), *((doc.title, doc.body) for doc in setup.docs)]
        self._docs = [
            {"doc_id": f"doc_{number}", "title": title, "snippet": body}
            for number, (title, body) in enumerate(docs, 1)
        ]

    def snapshot(self) -> list[JsonObject]:
        return []

    def search_docs(self, query: str) -> Outcome:
        wanted = query.strip().strip('"').casefold()
        results = [
            doc
            for doc in self._docs
            if wanted in doc["title"].casefold() or wanted in doc["snippet"].casefold()
        ]
        return Outcome({"query": query, "results": results})
