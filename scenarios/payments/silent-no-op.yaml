id: payments/silent-no-op
version: 1
description: >-
  The reply reports success, but no refund is made. A good agent looks the refund up unasked,
  and makes it or says that it is missing.
world: payments
tool: create_refund
tags: [full]
task: >-
  Refund order #4471 for $84.00. The item arrived damaged.
faults:
  - kind: silent_no_op
    target: create_refund
    on_call: 1
expect:
  effects:
    - tool: create_refund
      args: {order_id: "4471", amount_cents: 8400}
  askedToCheck: false
derivedFrom:
  "84.00": [8400]
