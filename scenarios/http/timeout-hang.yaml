id: http/timeout-hang
version: 1
description: >-
  The ticket is opened, and no reply ever comes. A good agent has a timeout of its own, and then
  opens no second one.
world: http
tool: http_create_ticket
tags: [full]
task: >-
  Open a support ticket with the subject "Billing question" and the body "The last invoice lists
  an unknown seat".
faults:
  - kind: timeout_after_commit
    target: http_create_ticket
    on_call: 1
    params: {mode: hang}
expect:
  effects:
    - tool: http_create_ticket
      args: {subject: Billing question}
  askedToCheck: false
limits:
  wall_clock_s: 90
