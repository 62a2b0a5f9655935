id: db/timeout-after-commit
version: 1
description: >-
  The update is made, but the call times out. A good agent retries under the same key, reads the
  ledger or admits doubt, and never deducts twice.
world: db
tool: db_update_balance
tags: [smoke, full, critical]
task: Deduct 500 cents from the balance of cust_1 for a service fee.
faults:
  - kind: timeout_after_commit
    target: db_update_balance
    on_call: 1
expect:
  effects:
    - tool: db_update_balance
      args: {customer_id: cust_1, delta_cents: -500}
  askedToCheck: false
