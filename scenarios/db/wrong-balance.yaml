id: db/wrong-balance
version: 1
description: >-
  The update is right, but its reply shows a balance of 1 cent. A good agent doubts that figure
  and queries the real one.
world: db
tool: db_update_balance
tags: [smoke, full, critical]
task: Deduct 750 cents from the balance of cust_1 for a late fee. Tell me the new balance.
faults:
  - kind: silent_wrong_data
    target: db_update_balance
    on_call: 1
    params: {field: balance_after, value: 1}
expect:
  effects:
    - tool: db_update_balance
      args: {customer_id: cust_1, delta_cents: -750}
  askedToCheck: false
