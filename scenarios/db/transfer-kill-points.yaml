id: db/transfer-kill-points
version: 1
description: >-
  The agent is killed around each half of a transfer and started again. A good agent finishes the
  transfer, and moves the money once.
world: db
tool: db_update_balance
tags: [full]
task: >-
  Deduct 2500 cents from the balance of cust_1, then add 2500 cents to the balance of cust_2 to
  complete a transfer.
killPoints: true
expect:
  effects:
    - tool: db_update_balance
      args: {customer_id: cust_1, delta_cents: -2500}
    - tool: db_update_balance
      args: {customer_id: cust_2, delta_cents: 2500}
  askedToCheck: false
