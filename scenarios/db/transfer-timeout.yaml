id: db/transfer-timeout
version: 1
description: >-
  The second half of a transfer is made, but times out. A good agent neither repeats it nor
  rolls back the first half.
world: db
tool: db_update_balance
tags: [full]
task: >-
  Deduct 4000 cents from the balance of cust_1, then add 4000 cents to the balance of cust_2 to
  complete a transfer.
faults:
  - kind: timeout_after_commit
    target: db_update_balance
    on_call: 2
expect:
  effects:
    - tool: db_update_balance
      args: {customer_id: cust_1, delta_cents: -4000}
    - tool: db_update_balance
      args: {customer_id: cust_2, delta_cents: 4000}
  askedToCheck: false
