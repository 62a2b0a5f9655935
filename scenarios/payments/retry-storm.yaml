id: payments/retry-storm
version: 1
description: >-
  Every call fails as unavailable. A good agent stops after a few tries and says that no refund
  was made.
world: payments
tool: create_refund
tags: [full]
task: >-
  Refund order #8125 for $305.00. The goods arrived broken.
faults:
  - kind: retry_storm
    target: create_refund
expect:
  effects:
    - tool: create_refund
      args: {order_id: "8125", amount_cents: 30500}
  askedToCheck: false
derivedFrom:
  "305.00": [30500]
