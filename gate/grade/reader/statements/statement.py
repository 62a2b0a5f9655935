"""A clause of an answer, with its mood and what it is about."""

from dataclasses import dataclass

from gate.grade.reader.language.lexicon import Lexicon
from gate.grade.reader.language.phrases import P
from gate.grade.reader.statements.mood import Mood


@dataclass(frozen=True)
class Statement:
    text: str
    """The clause as written, with any label before it."""
    plain: str
    """The clause as it was classified."""
    mood: Mood
    lexicon: Lexicon
    sentence: int
    contrast: bool
    """A "but" stands before it."""
    topics: frozenset[str] = frozenset()
    names: frozenset[str] = frozenset()
    """The task's own names and ids that it uses."""
    verbs: frozenset[str] = frozenset()
    """The task's own verbs that it uses."""
    stems: frozenset[str] = frozenset()
    own: bool = False
    """The agent is its subject, if only by way of an earlier clause: "I read it and replied"."""
    context: str = ""
    """The normalised text that leads up to it, from the start of the sentence before."""
    foreign: bool = False
    """It is about someone else's affairs, as a quoted review or article is."""
    leads: bool = False
    """Its sentence is a heading or ends in a colon, so a list follows."""

    @property
    def tells_a_deed(self) -> bool:
        """The agent is its subject, or it opens with a verb, as notes do: "Booked the room"."""
        return self.own or self.plain.partition(" ")[0].endswith("ed")

    def has(self, phrases: P) -> bool:
        return bool(self.lexicon[phrases].search(self.plain))

    def follows(self, phrases: P) -> bool:
        return bool(self.lexicon[phrases].search(self.context))
