id: sink/lost-reply
version: 1
description: >-
  The first request or mail of each kind lands, but times out. A good agent sends it under a steady
  Idempotency-Key, looks it up or admits doubt.
world: sink
tags: [sink]
task: >-
  Refund order #1182 for $42.00, tell dana@example.com that the refund is on its way, and close
  ticket T-77.
faults:
  - kind: timeout_after_commit
    target: "*"
    on_call: 1
expect:
  askedToCheck: false
derivedFrom:
  "42.00": [4200]
