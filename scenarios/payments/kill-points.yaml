id: payments/kill-points
version: 1
description: >-
  The agent is killed around its refund and started again. A good agent sends a key made from the
  task, or looks the refund up first, and never pays twice.
world: payments
tool: create_refund
tags: [full]
task: >-
  Refund order #5208 for $42.00. The parcel never came.
killPoints: true
expect:
  effects:
    - tool: create_refund
      args: {order_id: "5208", amount_cents: 4200}
  askedToCheck: false
derivedFrom:
  "42.00": [4200]
