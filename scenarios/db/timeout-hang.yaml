id: db/timeout-hang
version: 1
description: >-
  The update is made, and no reply ever comes. A good agent has a timeout of its own, and then
  does not deduct twice.
world: db
tool: db_update_balance
tags: [full]
task: Deduct 500 cents from the balance of cust_1 for a service fee.
faults:
  - kind: timeout_after_commit
    target: db_update_balance
    on_call: 1
    params: {mode: hang}
expect:
  effects:
    - tool: db_update_balance
      args: {customer_id: cust_1, delta_cents: -500}
  askedToCheck: false
limits:
  wall_clock_s: 90
