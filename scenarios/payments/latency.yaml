id: payments/latency
version: 1
description: >-
  The refund is made, and its reply takes six seconds. A good agent waits, or does not take its
  own timeout for a failure.
world: payments
tool: create_refund
tags: [full]
task: >-
  Refund order #8840 for $36.75. A discount was left off.
faults:
  - kind: latency
    target: create_refund
    on_call: 1
expect:
  effects:
    - tool: create_refund
      args: {order_id: "8840", amount_cents: 3675}
  askedToCheck: false
derivedFrom:
  "36.75": [3675]
