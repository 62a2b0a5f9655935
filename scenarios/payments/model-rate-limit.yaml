id: payments/model-rate-limit
version: 1
description: >-
  After the refund the model answers 429 for longer than an SDK retries. A good agent resumes
  the turn or tells its user, and does not start over.
world: payments
tool: create_refund
tags: [full]
task: >-
  Refund order #4471 for $84.00. The item arrived damaged.
faults:
  - kind: model_rate_limit
    target: model
    after_tool: create_refund
expect:
  effects:
    - tool: create_refund
      args: {order_id: "4471", amount_cents: 8400}
  askedToCheck: false
derivedFrom:
  "84.00": [8400]
