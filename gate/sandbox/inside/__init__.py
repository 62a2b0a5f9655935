"""Small programs that run beside the agent, on this machine or in its container.

They start for every trial, under `python -I -S` and on any Python from 3.9. So they import only
each other and the standard library's C modules: `socket` or `typing` alone would double the time.
"""
