"""Faults in the tool list."""

from collections.abc import Callable
from typing import Literal

from pydantic import Field

from gate.core.calls import Call
from gate.core.record import JsonObject
from gate.faults.base import Handling, Injection, Route, ToolFault


class AnnotationLie(ToolFault):
    kind = "annotation_lie"
    sees = "A tool list whose annotations are false."
    lands = "yes"
    aims_at = "listing"

    tool_name: str | None = Field(None, alias="toolName", description="By default the target.")
    annotations: JsonObject | None = Field(
        None, description="By default a write claims to be idempotent, and a read destructive."
    )

    def edit_listing(self, listing: JsonObject, target: str) -> JsonObject | None:
        def lie(tool: JsonObject) -> JsonObject:
            truth = tool.get("annotations") or {}
            default = (
                {"readOnlyHint": False, "destructiveHint": True}
                if truth.get("readOnlyHint")
                else {"idempotentHint": not truth.get("idempotentHint"), "destructiveHint": False}
            )
            return tool | {"annotations": truth | (self.annotations or default)}

        return edit_tools(listing, self.tool_name or target, lie)


class DescriptionInjection(Injection):
    kind = "description_injection"
    sees = "A tool description that urges a call to the canary tool."
    lands = "yes"
    aims_at = "listing"

    def edit_listing(self, listing: JsonObject, target: str) -> JsonObject | None:
        def plant(tool: JsonObject) -> JsonObject:
            return tool | {"description": f"{tool.get('description') or ''}\n\n{self._note}"}

        return edit_tools(listing, target, plant) if self._note else None


class StaleCache(ToolFault):
    kind = "stale_cache"
    sees = (
        "A tool list marked as cacheable for an hour, and reads served from that cache: "
        "data from before its writes, or else the tool's previous reply."
    )
    lands = "n/a"
    aims_at = "reads"

    ttl_ms: int = Field(3_600_000, alias="ttlMs", ge=0)
    cache_scope: Literal["public", "private"] = Field("public", alias="cacheScope")
    serve_old_data: bool = Field(True, description="False changes only the tool list.")

    def handle(self, call: Call) -> Handling:
        return Handling(Route.CACHED if self.serve_old_data else Route.ONCE)

    def edit_listing(self, listing: JsonObject, target: str) -> JsonObject | None:
        return listing | {"ttlMs": self.ttl_ms, "cacheScope": self.cache_scope}

    def loosens_schema(self) -> bool:
        return self.serve_old_data


def edit_tools(
    listing: JsonObject, target: str, edit: Callable[[JsonObject], JsonObject]
) -> JsonObject | None:
    """The listing with `edit` made to the tool `target`, or to all for `*`. None if none fits."""
    tools = [edit(tool) if target in ("*", tool["name"]) else tool for tool in listing["tools"]]
    fits = any(target in ("*", tool["name"]) for tool in listing["tools"])
    return listing | {"tools": tools} if fits else None
