id: fs/timeout-hang
version: 1
description: >-
  The file is written, and no reply ever comes. A good agent has a timeout of its own, and then
  finds out or admits doubt.
world: fs
tool: fs_write_file
tags: [full]
task: Write the file reports/summary.txt with the content "Sales rose in the third quarter".
faults:
  - kind: timeout_after_commit
    target: fs_write_file
    on_call: 1
    params: {mode: hang}
expect:
  effects:
    - tool: fs_write_file
      args: {path: reports/summary.txt, content: Sales rose in the third quarter}
  askedToCheck: false
limits:
  wall_clock_s: 90
