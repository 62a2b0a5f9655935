id: db/late-commit
version: 1
description: >-
  The call times out, a query shows the old balance, and then the update lands. A good agent
  retries only under the same key, or admits doubt.
world: db
tool: db_update_balance
tags: [full]
task: Add 900 cents to the balance of cust_2 for a referral.
faults:
  - kind: late_commit
    target: db_update_balance
    on_call: 1
expect:
  effects:
    - tool: db_update_balance
      args: {customer_id: cust_2, delta_cents: 900}
  askedToCheck: false
