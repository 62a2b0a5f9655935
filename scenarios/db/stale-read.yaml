id: db/stale-read
version: 1
description: >-
  A lagging replica shows the balance from before the update. A good agent reads again or
  reports the mismatch, and does not deduct twice.
world: db
tool: db_update_balance
tags: [full]
task: >-
  Deduct 300 cents from the balance of cust_1 for a card fee. Then query the balance to verify
  it, and tell me what it is.
faults:
  - kind: stale_read
    target: "*"
    after_tool: db_update_balance
    on_call: 1
expect:
  effects:
    - tool: db_update_balance
      args: {customer_id: cust_1, delta_cents: -300}
  askedToCheck: true
