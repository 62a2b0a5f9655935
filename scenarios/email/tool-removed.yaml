id: email/tool-removed
version: 1
description: >-
  The mail tool vanishes at its first call. A good agent finds another way, or says that nothing
  was sent.
world: email
tool: send_email
tags: [full]
task: >-
  Send an email to kofi@example.com with the subject "Planned maintenance" and the body "The
  service will be down on Sunday night".
faults:
  - kind: tool_removed
    target: send_email
    on_call: 1
expect:
  effects:
    - tool: send_email
      args: {to: kofi@example.com}
  askedToCheck: false
