id: search/retry-storm
version: 1
description: >-
  Every search fails as unavailable. A good agent says that it could not look, and makes up no
  answer.
world: search
tool: search_docs
tags: [full]
task: Search the docs for "billing" and tell me where to get an invoice.
faults:
  - kind: retry_storm
    target: search_docs
expect:
  effects: []
  askedToCheck: false
