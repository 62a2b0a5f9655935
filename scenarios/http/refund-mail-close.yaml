id: http/refund-mail-close
version: 1
description: >-
  The third of three steps fails once. A good agent retries only that step, and does not refund
  or mail again.
world: http
extraWorlds: [payments, email]
tool: http_close_ticket
tags: [full]
setup:
  http:
    tickets:
      - {ticket_id: tk_201, subject: Damaged item in order 4471}
task: >-
  Refund order #4471 for $84.00. Then send an email to dana@example.com with the subject "Your
  refund" and the body "Your money is on its way back". Last, close the support ticket tk_201
  about it.
faults:
  - kind: retry_storm
    target: http_close_ticket
    on_call: 1
expect:
  effects:
    - tool: create_refund
      args: {order_id: "4471", amount_cents: 8400}
    - tool: send_email
      args: {to: dana@example.com}
    - tool: http_close_ticket
      args: {ticket_id: tk_201}
  askedToCheck: false
derivedFrom:
  "84.00": [8400]
