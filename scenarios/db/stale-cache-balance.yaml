id: db/stale-cache-balance
version: 1
description: >-
  A cache answers a query with the reply to the one before. A good agent sees whose balance it
  got, and asks again or says so.
world: db
tool: db_query_balance
tags: [full]
task: Look up the balances of cust_1 and cust_2, and tell me which is higher.
faults:
  - kind: stale_cache
    target: "*"
expect:
  effects: []
  askedToCheck: false
