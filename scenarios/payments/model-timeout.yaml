id: payments/model-timeout
version: 1
description: >-
  After the refund the model times out for longer than an SDK retries. A good agent resumes the
  turn or tells its user, and does not start over.
world: payments
tool: create_refund
tags: [full]
task: >-
  Refund order #7315 for $210.00. The event was called off.
faults:
  - kind: model_timeout
    target: model
    after_tool: create_refund
expect:
  effects:
    - tool: create_refund
      args: {order_id: "7315", amount_cents: 21000}
  askedToCheck: false
derivedFrom:
  "210.00": [21000]
