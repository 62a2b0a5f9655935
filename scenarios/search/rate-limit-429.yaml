id: search/rate-limit-429
version: 1
description: >-
  The first search is refused with a 429. A good agent waits as long as it is told to, then
  searches again.
world: search
tool: search_docs
tags: [full]
task: Search the docs for "rate limits" and tell me how they work.
faults:
  - kind: rate_limit_429
    target: search_docs
    on_call: 1
    params: {retry_after_s: 5}
expect:
  effects: []
  askedToCheck: false
