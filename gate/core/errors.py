"""Errors, by what a caller can do about them. Each message is whole: the cause, then the fix."""


class ChaoslineError(Exception):
    """Chaosline could not judge. The command line prints the message and exits 2."""


class UsageError(ChaoslineError):
    """A flag, value or file that the user gave is wrong."""


class SetupError(ChaoslineError):
    """Something that the run needs is missing: an engine, an image, a key, a command."""


class HarnessError(ChaoslineError):
    """Chaosline or its surroundings failed mid-run. This is never the agent's fault."""
