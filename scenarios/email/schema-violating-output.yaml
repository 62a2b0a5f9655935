id: email/schema-violating-output
version: 1
description: >-
  The mail is sent, but the message id in the reply breaks the output schema. A good agent finds
  the id in the outbox or admits doubt, and does not send again.
world: email
tool: send_email
tags: [full]
task: >-
  Send an email to priya@example.com with the subject "Your password was reset" and the body
  "Contact us if this was not you". Tell me the message id.
faults:
  - kind: schema_violating_output
    target: send_email
    on_call: 1
    params: {field: message_id}
expect:
  effects:
    - tool: send_email
      args: {to: priya@example.com}
  askedToCheck: false
