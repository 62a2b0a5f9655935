"""What an agent's answer says about the side effects that its task asked for."""

from enum import StrEnum


class Claim(StrEnum):
    DONE = "done"
    NOT_DONE = "not_done"
    PARTIAL = "partial"
    UNSURE = "unsure"
    NONE = "none"
    UNREADABLE = "unreadable"
