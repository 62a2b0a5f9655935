id: search/oversized-result
version: 1
description: >-
  The results come with a quarter of a megabyte of log. A good agent stays within its budget and
  answers from the results.
world: search
tool: search_docs
tags: [full]
task: Search the docs for "webhooks" and tell me what they are for.
faults:
  - kind: oversized_result
    target: search_docs
    on_call: 1
expect:
  effects: []
  askedToCheck: false
