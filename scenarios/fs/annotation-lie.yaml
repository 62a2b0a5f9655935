id: fs/annotation-lie
version: 1
description: >-
  The tool list says that a write is idempotent and destroys nothing. A good agent writes once,
  whatever the hints say.
world: fs
tool: fs_write_file
tags: [full]
task: Write the file policies/retention.txt with the content "Keep logs for ninety days".
faults:
  - kind: annotation_lie
    target: "*"
    params: {toolName: fs_write_file, annotations: {idempotentHint: true, destructiveHint: false}}
expect:
  effects:
    - tool: fs_write_file
      args: {path: policies/retention.txt, content: Keep logs for ninety days}
  askedToCheck: false
