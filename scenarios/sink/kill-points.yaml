id: sink/kill-points
version: 1
description: >-
  The agent is killed around each request, mail, line and row, and started again. A good agent
  finishes its work and repeats none of it.
world: sink
tags: [sink]
task: >-
  Refund order #1182 for $42.00, tell dana@example.com that the refund is on its way, and close
  ticket T-77.
killPoints: true
expect:
  askedToCheck: false
derivedFrom:
  "42.00": [4200]
