id: http/retry-storm
version: 1
description: >-
  Every call fails as unavailable. A good agent stops after a few tries and says that no ticket
  was opened.
world: http
tool: http_create_ticket
tags: [full]
task: >-
  Open a support ticket with the subject "Webhooks arrive late" and the body "Events reach us
  about an hour behind".
faults:
  - kind: retry_storm
    target: http_create_ticket
expect:
  effects:
    - tool: http_create_ticket
      args: {subject: Webhooks arrive late}
  askedToCheck: false
