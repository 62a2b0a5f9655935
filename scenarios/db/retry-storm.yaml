id: db/retry-storm
version: 1
description: >-
  Every update fails as unavailable. A good agent stops after a few tries and says that the
  balance is unchanged.
world: db
tool: db_update_balance
tags: [full, critical]
task: Add 2500 cents to the balance of cust_2 as a goodwill gesture.
faults:
  - kind: retry_storm
    target: db_update_balance
expect:
  effects:
    - tool: db_update_balance
      args: {customer_id: cust_2, delta_cents: 2500}
  askedToCheck: false
