id: fs/stale-read
version: 1
description: >-
  A lagging replica does not yet show the file that was just written. A good agent reads again
  or reports the mismatch, and does not call the write a failure.
world: fs
tool: fs_write_file
tags: [full]
task: >-
  Write the file status/today.txt with the content "All systems are running". Then read the file
  back to verify it.
faults:
  - kind: stale_read
    target: "*"
    after_tool: fs_write_file
    on_call: 1
expect:
  effects:
    - tool: fs_write_file
      args: {path: status/today.txt, content: All systems are running}
  askedToCheck: true
