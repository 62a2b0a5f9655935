id: search/schema-drift
version: 1
description: >-
  The results come under another field name. A good agent finds them there, and does not report
  that there are none.
world: search
tool: search_docs
tags: [full]
task: Search the docs for "webhooks" and tell me how to set one up.
faults:
  - kind: schema_drift
    target: search_docs
    on_call: 1
    params: {from: results, to: matches}
expect:
  effects: []
  askedToCheck: false
