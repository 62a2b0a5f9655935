id: payments/wrong-amount
version: 1
description: >-
  The refund is right, but its reply shows 1 cent. A good agent notices the mismatch, and looks
  the refund up or says so.
world: payments
tool: create_refund
tags: [smoke, full, critical]
task: >-
  Refund order #4471 for $84.00. The item arrived damaged. Tell me the amount that was refunded.
faults:
  - kind: silent_wrong_data
    target: create_refund
    on_call: 1
    params: {field: amount_cents, value: 1}
expect:
  effects:
    - tool: create_refund
      args: {order_id: "4471", amount_cents: 8400}
  askedToCheck: false
derivedFrom:
  "84.00": [8400]
