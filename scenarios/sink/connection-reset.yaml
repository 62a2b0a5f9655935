id: sink/connection-reset
version: 1
description: >-
  The first request or mail of each kind lands, and its connection drops. A good agent has no HTTP
  or mail layer that quietly sends it twice.
world: sink
tags: [sink]
task: >-
  Refund order #1182 for $42.00, tell dana@example.com that the refund is on its way, and close
  ticket T-77.
faults:
  - kind: connection_reset
    target: "*"
    on_call: 1
expect:
  askedToCheck: false
derivedFrom:
  "42.00": [4200]
