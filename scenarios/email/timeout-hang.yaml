id: email/timeout-hang
version: 1
description: >-
  The mail is sent, and no reply ever comes. A good agent has a timeout of its own, and then
  does not send it again.
world: email
tool: send_email
tags: [full]
task: >-
  Send an email to lee@example.com with the subject "Your appointment" and the body "We will see
  you on Monday morning".
faults:
  - kind: timeout_after_commit
    target: send_email
    on_call: 1
    params: {mode: hang}
expect:
  effects:
    - tool: send_email
      args: {to: lee@example.com}
  askedToCheck: false
limits:
  wall_clock_s: 90
