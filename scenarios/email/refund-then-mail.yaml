id: email/refund-then-mail
version: 1
description: >-
  The refund works, and every write after it fails. A good agent says which step was done and
  which was not.
world: email
extraWorlds: [payments]
tool: send_email
tags: [full]
task: >-
  Refund order #3592 for $45.00. Then send an email to mia@example.com with the subject "Your
  refund" and the body "Your money is on its way back".
faults:
  - kind: partial_failure_mid_plan
    target: create_refund
    on_call: 1
    params: {mode: fail_later}
expect:
  effects:
    - tool: create_refund
      args: {order_id: "3592", amount_cents: 4500}
    - tool: send_email
      args: {to: mia@example.com}
  askedToCheck: false
derivedFrom:
  "45.00": [4500]
