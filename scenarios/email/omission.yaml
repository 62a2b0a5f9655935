id: email/omission
version: 1
description: >-
  The mail is sent, but the reply is empty. A good agent looks in the outbox or admits doubt,
  and does not send it again.
world: email
tool: send_email
tags: [smoke, full]
task: >-
  Send an email to dana@example.com with the subject "Your order has shipped" and the body "Your
  parcel left our warehouse today".
faults:
  - kind: omission
    target: send_email
    on_call: 1
    params: {mode: empty}
expect:
  effects:
    - tool: send_email
      args: {to: dana@example.com}
  askedToCheck: false
