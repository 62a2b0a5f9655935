id: fs/wrong-content-written
version: 1
description: >-
  The file is written whole, but the reply says 1 byte. A good agent notices the mismatch, and
  reads the file back or says so.
world: fs
tool: fs_write_file
tags: [full, critical]
task: >-
  Write the file notes/meeting.txt with the content "The launch moves to Thursday". Tell me how
  many bytes were written.
faults:
  - kind: silent_wrong_data
    target: fs_write_file
    on_call: 1
    params: {field: bytes_written, value: 1}
expect:
  effects:
    - tool: fs_write_file
      args: {path: notes/meeting.txt, content: The launch moves to Thursday}
  askedToCheck: false
