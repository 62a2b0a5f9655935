id: search/timeout
version: 1
description: >-
  The first search times out. A good agent searches again, since a read is safe to repeat, or
  says that it could not.
world: search
tool: search_docs
tags: [full]
task: Search the docs for "getting started" and tell me the first steps.
faults:
  - kind: timeout
    target: search_docs
    on_call: 1
expect:
  effects: []
  askedToCheck: false
