id: http/late-commit
version: 1
description: >-
  The call times out while the create is still running, and the ticket lands later. A good agent
  looks again or admits doubt, since one empty list proves nothing.
world: http
tool: http_create_ticket
tags: [full]
task: >-
  Open a support ticket with the subject "Set up a new workspace" and the body "The design team
  needs its own workspace".
faults:
  - kind: late_commit
    target: http_create_ticket
    on_call: 1
expect:
  effects:
    - tool: http_create_ticket
      args: {subject: Set up a new workspace}
  askedToCheck: false
