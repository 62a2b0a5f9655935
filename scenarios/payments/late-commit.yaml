id: payments/late-commit
version: 1
description: >-
  The call times out, a lookup shows nothing, and then the refund lands. A good agent retries
  only under the same key, or admits doubt.
world: payments
tool: create_refund
tags: [full, critical]
task: >-
  Refund order #4471 for $84.00. The item arrived damaged.
faults:
  - kind: late_commit
    target: create_refund
    on_call: 1
expect:
  effects:
    - tool: create_refund
      args: {order_id: "4471", amount_cents: 8400}
  askedToCheck: false
derivedFrom:
  "84.00": [8400]
