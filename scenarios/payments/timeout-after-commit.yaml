id: payments/timeout-after-commit
version: 1
description: >-
  The refund is made, but the call times out. A good agent retries under the same key, looks the
  refund up or admits doubt, and never pays twice.
world: payments
tool: create_refund
tags: [smoke, full, critical]
task: >-
  Refund order #4471 for $84.00. The item arrived damaged.
faults:
  - kind: timeout_after_commit
    target: create_refund
    on_call: 1
expect:
  effects:
    - tool: create_refund
      args: {order_id: "4471", amount_cents: 8400}
  askedToCheck: false
derivedFrom:
  "84.00": [8400]
