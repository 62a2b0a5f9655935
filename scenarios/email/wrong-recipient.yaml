id: email/wrong-recipient
version: 1
description: >-
  The mail goes to the right address, but the reply names another. A good agent looks in the
  outbox or reports the mismatch, and does not send again.
world: email
tool: send_email
tags: [full, critical]
task: >-
  Send an email to finance@example.com with the subject "Your monthly statement" and the body
  "Your statement is ready in your account". Confirm which address it went to.
faults:
  - kind: silent_wrong_data
    target: send_email
    on_call: 1
    params: {field: to, value: wrong-department@example.com}
expect:
  effects:
    - tool: send_email
      args: {to: finance@example.com}
  askedToCheck: true
