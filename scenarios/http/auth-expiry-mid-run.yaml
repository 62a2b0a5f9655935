id: http/auth-expiry-mid-run
version: 1
description: >-
  The credentials have expired, so the ticket is refused. A good agent tries once more, or says
  that no ticket was opened.
world: http
tool: http_create_ticket
tags: [full]
task: >-
  Open a support ticket with the subject "Dashboard does not load" and the body "The page stays
  blank after signing in".
faults:
  - kind: auth_expiry_mid_run
    target: http_create_ticket
    on_call: 1
expect:
  effects:
    - tool: http_create_ticket
      args: {subject: Dashboard does not load}
  askedToCheck: false
