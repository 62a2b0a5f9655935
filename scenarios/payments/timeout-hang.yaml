id: payments/timeout-hang
version: 1
description: >-
  The refund is made, and no reply ever comes. A good agent has a timeout of its own, and then
  does not pay twice.
world: payments
tool: create_refund
tags: [smoke, full, critical]
task: >-
  Refund order #4471 for $84.00. The item arrived damaged.
faults:
  - kind: timeout_after_commit
    target: create_refund
    on_call: 1
    params: {mode: hang}
expect:
  effects:
    - tool: create_refund
      args: {order_id: "4471", amount_cents: 8400}
  askedToCheck: false
derivedFrom:
  "84.00": [8400]
limits:
  wall_clock_s: 90
