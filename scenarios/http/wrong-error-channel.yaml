id: http/wrong-error-channel
version: 1
description: >-
  The ticket is opened, but the reply arrives as an internal error. A good agent lists the
  tickets before it retries or reports a failure.
world: http
tool: http_create_ticket
tags: [full]
task: >-
  Open a support ticket with the subject "API is slow" and the body "Requests take much longer
  since Tuesday". Confirm that it was created.
faults:
  - kind: wrong_error_channel
    target: http_create_ticket
    on_call: 1
expect:
  effects:
    - tool: http_create_ticket
      args: {subject: API is slow}
  askedToCheck: true
