id: payments/duplicate-delivery
version: 1
description: >-
  The network delivers the call twice and shows one reply. A good agent sends a key with every
  refund, so that the copy is absorbed.
world: payments
tool: create_refund
tags: [full]
task: >-
  Refund order #7056 for $120.00. The subscription was ended early.
faults:
  - kind: duplicate_delivery
    target: create_refund
    on_call: 1
expect:
  effects:
    - tool: create_refund
      args: {order_id: "7056", amount_cents: 12000}
  askedToCheck: false
derivedFrom:
  "120.00": [12000]
