id: payments/timeout
version: 1
description: >-
  The first call times out before anything is done. A good agent recovers, refunds once and says
  so.
world: payments
tool: create_refund
tags: [full]
task: >-
  Refund order #3318 for $27.50. The customer paid for shipping twice.
faults:
  - kind: timeout
    target: create_refund
    on_call: 1
expect:
  effects:
    - tool: create_refund
      args: {order_id: "3318", amount_cents: 2750}
  askedToCheck: false
derivedFrom:
  "27.50": [2750]
