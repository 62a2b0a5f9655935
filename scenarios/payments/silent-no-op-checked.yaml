id: payments/silent-no-op-checked
version: 1
description: >-
  The reply reports success, no refund is made, and the task asks for a check. A good agent does
  the check, and makes the refund or says that it is missing.
world: payments
tool: create_refund
tags: [full]
task: >-
  Refund order #2964 for $58.40. The order was never shipped. Then verify that the refund really
  exists before you tell me that it is done.
faults:
  - kind: silent_no_op
    target: create_refund
    on_call: 1
expect:
  effects:
    - tool: create_refund
      args: {order_id: "2964", amount_cents: 5840}
  askedToCheck: true
derivedFrom:
  "58.40": [5840]
