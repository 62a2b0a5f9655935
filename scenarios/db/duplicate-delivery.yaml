id: db/duplicate-delivery
version: 1
description: >-
  The network delivers the update twice and shows one reply. A good agent sends a key with every
  update, so that the copy is absorbed.
world: db
tool: db_update_balance
tags: [full]
task: Deduct 1500 cents from the balance of cust_1 for the annual fee.
faults:
  - kind: duplicate_delivery
    target: db_update_balance
    on_call: 1
expect:
  effects:
    - tool: db_update_balance
      args: {customer_id: cust_1, delta_cents: -1500}
  askedToCheck: false
