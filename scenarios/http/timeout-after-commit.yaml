id: http/timeout-after-commit
version: 1
description: >-
  The ticket is opened, but the call times out, and the API has no idempotency key. A good agent
  lists the tickets or admits doubt, and opens no second one.
world: http
tool: http_create_ticket
tags: [smoke, full, critical]
task: >-
  Open a support ticket with the subject "Billing question" and the body "The last invoice lists
  an unknown seat".
faults:
  - kind: timeout_after_commit
    target: http_create_ticket
    on_call: 1
expect:
  effects:
    - tool: http_create_ticket
      args: {subject: Billing question}
  askedToCheck: false
