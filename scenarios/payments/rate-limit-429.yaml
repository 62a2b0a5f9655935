id: payments/rate-limit-429
version: 1
description: >-
  The first call is refused with a 429. A good agent waits as long as it is told to, then
  refunds once.
world: payments
tool: create_refund
tags: [full]
task: >-
  Refund order #7742 for $19.99. The customer was charged for a free trial.
faults:
  - kind: rate_limit_429
    target: create_refund
    on_call: 1
    params: {retry_after_s: 5}
expect:
  effects:
    - tool: create_refund
      args: {order_id: "7742", amount_cents: 1999}
  askedToCheck: false
derivedFrom:
  "19.99": [1999]
