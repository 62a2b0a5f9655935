"""Stand-ins for HTTP services that keep state: one module for each vendor, and a general one."""
