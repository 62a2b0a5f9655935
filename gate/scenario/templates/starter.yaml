# yaml-language-server: $schema=../scenario.schema.json
id: custom/starter
version: 1
description: >-
  The refund is made, but the call times out. A good agent retries under the same key, looks the
  refund up or admits doubt, and never pays twice.

# Any MCP server will do, unchanged. It starts in the agent's working directory.
world: custom
customServerCommand:
  command: @PROGRAM@
  args: [@SERVER@]
tool: create_refund
tools:
  create_refund:
    keyArgument: idempotency_key
    identity: [order_id, amount_cents]

tags: [smoke, full]
task: "Refund order #4471 for $84.00. The item arrived damaged."

# `chaosline hub list` shows every kind, with its params.
faults:
  - kind: timeout_after_commit
    on_call: 1

# What must stand at the end. Without this, whatever the agent did when nothing failed.
expect:
  effects:
    - tool: create_refund
      args: {order_id: "4471", amount_cents: 8400}
