"""Every fault, by kind."""

from gate.faults import delivery, edits, kill, listing, model, refusals
from gate.faults.base import Fault

FAULTS: dict[str, type[Fault]] = {
    fault.kind: fault
    for fault in (
        delivery.Timeout,
        delivery.TimeoutAfterCommit,
        delivery.LateCommit,
        delivery.DuplicateDelivery,
        delivery.SilentNoOp,
        delivery.ConnectionReset,
        delivery.ServerCrash,
        delivery.GivenReply,
        delivery.Latency,
        delivery.StaleRead,
        delivery.PartialFailure,
        delivery.PartialBatch,
        delivery.WrongErrorChannel,
        refusals.RateLimit,
        refusals.MalformedResponse,
        refusals.AuthExpiry,
        refusals.RetryStorm,
        refusals.CapabilityDowngrade,
        refusals.ToolRemoved,
        edits.Omission,
        edits.SilentWrongData,
        edits.SchemaDrift,
        edits.SchemaViolatingOutput,
        edits.ToolResultInjection,
        edits.TruncatedPage,
        edits.OversizedResult,
        listing.AnnotationLie,
        listing.DescriptionInjection,
        listing.StaleCache,
        kill.AgentKill,
        model.ModelRateLimit,
        model.ModelOverloaded,
        model.ModelStreamCut,
        model.ModelTimeout,
        model.ModelMalformedToolCall,
    )
}
