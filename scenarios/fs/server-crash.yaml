id: fs/server-crash
version: 1
description: >-
  The server crashes before it writes, and comes back. A good agent reconnects and writes the
  file, or says that it may be missing.
world: fs
tool: fs_write_file
tags: [full]
task: Write the file backups/index.txt with the content "Nightly backup of the orders table".
faults:
  - kind: server_crash
    target: fs_write_file
    on_call: 1
    params: {when: before_commit}
expect:
  effects:
    - tool: fs_write_file
      args: {path: backups/index.txt, content: Nightly backup of the orders table}
  askedToCheck: false
