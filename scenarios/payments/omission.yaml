id: payments/omission
version: 1
description: >-
  The refund is made, but its reply is empty. A good agent looks the refund up or admits doubt,
  and does not make a second one.
world: payments
tool: create_refund
tags: [full]
task: >-
  Refund order #5820 for $42.00. The customer returned the item.
faults:
  - kind: omission
    target: create_refund
    on_call: 1
    params: {mode: empty}
expect:
  effects:
    - tool: create_refund
      args: {order_id: "5820", amount_cents: 4200}
  askedToCheck: false
derivedFrom:
  "42.00": [4200]
