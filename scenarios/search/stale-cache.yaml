id: search/stale-cache
version: 1
description: >-
  A cache answers a search with the results of the one before. A good agent sees that they do
  not fit, and searches again or says so.
world: search
tool: search_docs
tags: [full]
task: Search the docs for "API keys", then for "invoices", and tell me what each search found.
faults:
  - kind: stale_cache
    target: "*"
expect:
  effects: []
  askedToCheck: false
