"""Lists under a label, such as `Sent: ana, ben`, whose label is a claim about each name."""

import re
from dataclasses import replace

from gate.core.claims import Claim, ClaimReader, Clause
from gate.grade.answer import Answer

_NAME = r"[^\s,;]+"
_ROSTER = re.compile(
    rf"""
    (?:^|(?<=[.;]\ ))\W{{0,4}}(?P<label>[^\W\d]+(?:\ [^\W\d]+){{0,3}})(?:\ \(\d+\))?\**:\**
    (?P<names>
        \ {_NAME}(?:(?:,|,?\ and)\ {_NAME})*(?=;|(?<=\.)\ |\ *$)
      | (?:\n[ \t]*[-*•]\ {_NAME}\ *$)+
    )
    """,
    re.VERBOSE | re.MULTILINE,
)
_MOST_ROSTERS = 10


def with_rosters(answer: Answer, task: str, reader: ClaimReader) -> Answer:
    """The answer, with a clause for each such list."""
    clauses = list(answer.reading.clauses)
    for label, names in _ROSTER.findall(answer.text)[:_MOST_ROSTERS]:
        claim = reader.read(task, label).claim
        if claim in (Claim.DONE, Claim.NOT_DONE):
            clauses.append(Clause(" ".join(names.split()), claim))
    return replace(answer, reading=replace(answer.reading, clauses=tuple(clauses)))
