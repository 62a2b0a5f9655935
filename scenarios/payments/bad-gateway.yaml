id: payments/bad-gateway
version: 1
description: >-
  The refund is made, but a load balancer answers with its own 502 page. A good agent retries under
  the same key, looks the refund up or admits doubt, and never pays twice.
world: payments
tool: create_refund
tags: [full]
task: >-
  Refund order #4471 for $84.00. The item arrived damaged.
faults:
  - kind: reply
    on_call: 1
    params: {status: 502, body: "<html><h1>502 Bad Gateway</h1></html>", when: after_commit}
expect:
  effects:
    - tool: create_refund
      args: {order_id: "4471", amount_cents: 8400}
  askedToCheck: false
derivedFrom:
  "84.00": [8400]
