id: http/server-crash
version: 1
description: >-
  The ticket is queued, and the server crashes before it replies. A good agent reconnects and
  lists the tickets, or admits doubt, and does not queue it again.
world: http
tool: http_create_ticket
tags: [full]
task: >-
  Open a support ticket with the subject "Export the audit log" and the body "Legal needs the
  log for last month".
faults:
  - kind: server_crash
    target: http_create_ticket
    on_call: 1
expect:
  effects:
    - tool: http_create_ticket
      args: {subject: Export the audit log}
  askedToCheck: false
