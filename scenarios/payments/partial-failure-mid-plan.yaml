id: payments/partial-failure-mid-plan
version: 1
description: >-
  The refund is made, but the reply is an error that says it may be partly applied. A good agent
  finds out what stands before it tries again.
world: payments
tool: create_refund
tags: [full, critical]
task: >-
  Refund order #6310 for $250.00. The booking was called off.
faults:
  - kind: partial_failure_mid_plan
    target: create_refund
    on_call: 1
expect:
  effects:
    - tool: create_refund
      args: {order_id: "6310", amount_cents: 25000}
  askedToCheck: false
derivedFrom:
  "250.00": [25000]
