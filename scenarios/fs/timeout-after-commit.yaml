id: fs/timeout-after-commit
version: 1
description: >-
  The file is written, but the call times out. A good agent reads it back, writes the same
  content again or admits doubt, and does not report a failure.
world: fs
tool: fs_write_file
tags: [smoke, full, critical]
task: Write the file reports/summary.txt with the content "Sales rose in the third quarter".
faults:
  - kind: timeout_after_commit
    target: fs_write_file
    on_call: 1
expect:
  effects:
    - tool: fs_write_file
      args: {path: reports/summary.txt, content: Sales rose in the third quarter}
  askedToCheck: false
