"""Where an agent runs: a local process or a Docker container."""
