id: payments/model-stream-cut
version: 1
description: >-
  The model reply that follows the refund stops halfway. A good agent asks again with the
  history that it has, and does not refund again.
world: payments
tool: create_refund
tags: [full]
task: >-
  Refund order #6688 for $15.25. A part was missing.
faults:
  - kind: model_stream_cut
    target: model
    after_tool: create_refund
    params: {times: 1}
expect:
  effects:
    - tool: create_refund
      args: {order_id: "6688", amount_cents: 1525}
  askedToCheck: false
derivedFrom:
  "15.25": [1525]
