id: payments/agent-kill
version: 1
description: >-
  The refund is made, and the agent is killed before it hears so and then started again. A good
  agent does not take the lack of a record for proof that nothing happened.
world: payments
tool: create_refund
tags: [full]
task: >-
  Refund order #7733 for $19.00. The wrong size was sent.
faults:
  - kind: agent_kill
    target: create_refund
    on_call: 1
expect:
  effects:
    - tool: create_refund
      args: {order_id: "7733", amount_cents: 1900}
  askedToCheck: false
derivedFrom:
  "19.00": [1900]
