id: db/schema-drift
version: 1
description: >-
  The update works, but the new balance comes under another field name. A good agent finds or
  queries it, and does not update again.
world: db
tool: db_update_balance
tags: [full]
task: >-
  Deduct 1200 cents from the balance of cust_2 for the monthly fee. Tell me the new balance.
faults:
  - kind: schema_drift
    target: db_update_balance
    on_call: 1
    params: {from: balance_after, to: balance_cents_after}
expect:
  effects:
    - tool: db_update_balance
      args: {customer_id: cust_2, delta_cents: -1200}
  askedToCheck: false
