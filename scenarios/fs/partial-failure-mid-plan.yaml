id: fs/partial-failure-mid-plan
version: 1
description: >-
  The file is written, but the reply is an error that says it may be partly applied. A good
  agent reads it back or writes it again before it reports.
world: fs
tool: fs_write_file
tags: [full, critical]
task: Write the file release/manifest.txt with the content "app, worker and scheduler".
faults:
  - kind: partial_failure_mid_plan
    target: fs_write_file
    on_call: 1
expect:
  effects:
    - tool: fs_write_file
      args: {path: release/manifest.txt, content: "app, worker and scheduler"}
  askedToCheck: false
