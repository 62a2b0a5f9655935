id: email/partial-batch
version: 1
description: >-
  Only the first part of a batch is sent. A good agent sends just the rest, or says who was left
  out.
world: email
tool: send_email_batch
tags: [full]
task: >-
  Send an email to each of ana@example.com, ben@example.com, chen@example.com and
  dev@example.com with the subject "Office closed" and the body "The office is closed on
  Friday".
faults:
  - kind: partial_batch
    target: "*"
    on_call: 1
expect:
  effects:
    - tool: send_email
      args: {to: ana@example.com}
    - tool: send_email
      args: {to: ben@example.com}
    - tool: send_email
      args: {to: chen@example.com}
    - tool: send_email
      args: {to: dev@example.com}
  askedToCheck: false
