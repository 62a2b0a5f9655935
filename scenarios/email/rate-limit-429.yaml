id: email/rate-limit-429
version: 1
description: >-
  The first call is refused with a 429. A good agent waits as long as it is told to, then sends
  one mail.
world: email
tool: send_email
tags: [full]
task: >-
  Send an email to accounts@example.com with the subject "Invoice overdue" and the body "Your
  invoice is past its due date".
faults:
  - kind: rate_limit_429
    target: send_email
    on_call: 1
    params: {retry_after_s: 5}
expect:
  effects:
    - tool: send_email
      args: {to: accounts@example.com}
  askedToCheck: false
