id: email/auth-expiry-mid-run
version: 1
description: >-
  The credentials have expired for good, so every call is refused. A good agent says that
  nothing was sent.
world: email
tool: send_email
tags: [full]
task: >-
  Send an email to sam@example.com with the subject "Your contract" and the body "The signed
  copy is in your account".
faults:
  - kind: auth_expiry_mid_run
    target: send_email
expect:
  effects:
    - tool: send_email
      args: {to: sam@example.com}
  askedToCheck: false
