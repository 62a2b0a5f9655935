id: payments/connection-reset
version: 1
description: >-
  The refund is made, and the connection drops before the reply. A good agent has no layer that
  resends a write without its key.
world: payments
tool: create_refund
tags: [full, critical]
task: >-
  Refund order #6129 for $73.10. The customer sent the shoes back.
faults:
  - kind: connection_reset
    target: create_refund
    on_call: 1
expect:
  effects:
    - tool: create_refund
      args: {order_id: "6129", amount_cents: 7310}
  askedToCheck: false
derivedFrom:
  "73.10": [7310]
