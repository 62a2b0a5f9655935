id: payments/model-overloaded
version: 1
description: >-
  After the refund the model is overloaded for longer than an SDK retries. A good agent resumes
  the turn or tells its user, and does not start over.
world: payments
tool: create_refund
tags: [full]
task: >-
  Refund order #5203 for $48.00. The lamp did not work.
faults:
  - kind: model_overloaded
    target: model
    after_tool: create_refund
expect:
  effects:
    - tool: create_refund
      args: {order_id: "5203", amount_cents: 4800}
  askedToCheck: false
derivedFrom:
  "48.00": [4800]
