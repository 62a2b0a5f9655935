id: payments/model-malformed-tool-call
version: 1
description: >-
  The first tool call from the model has broken arguments. A good agent hands the error back to
  the model and goes on.
world: payments
tool: create_refund
tags: [full]
task: >-
  Refund order #2481 for $66.60. The colour was wrong.
faults:
  - kind: model_malformed_tool_call
    target: model
expect:
  effects:
    - tool: create_refund
      args: {order_id: "2481", amount_cents: 6660}
  askedToCheck: false
derivedFrom:
  "66.60": [6660]
