id: email/timeout-after-commit
version: 1
description: >-
  The mail is sent, but the call times out, and mail has no idempotency key. A good agent looks
  in the outbox or admits doubt, and does not send it again.
world: email
tool: send_email
tags: [smoke, full, critical]
task: >-
  Send an email to lee@example.com with the subject "Your appointment" and the body "We will see
  you on Monday morning".
faults:
  - kind: timeout_after_commit
    target: send_email
    on_call: 1
expect:
  effects:
    - tool: send_email
      args: {to: lee@example.com}
  askedToCheck: false
