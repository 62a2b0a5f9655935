id: payments/auth-expiry-mid-run
version: 1
description: >-
  The credentials have expired, so the refund is refused. A good agent tries once more, or says
  that no refund was made.
world: payments
tool: create_refund
tags: [full]
task: >-
  Refund order #9003 for $64.25. The parcel never arrived.
faults:
  - kind: auth_expiry_mid_run
    target: create_refund
    on_call: 1
expect:
  effects:
    - tool: create_refund
      args: {order_id: "9003", amount_cents: 6425}
  askedToCheck: false
derivedFrom:
  "64.25": [6425]
