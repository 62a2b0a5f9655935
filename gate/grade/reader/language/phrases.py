"""The names of the word lists, with examples of what each holds."""

from enum import StrEnum, auto


class P(StrEnum):
    """The lists under `[phrases]`. A language may leave any of them out."""

    # How a sentence divides.
    CONTRAST = auto()  # but, however
    JOINT = auto()  # and, so, because
    CONTINUES = auto()  # a clause with no subject, which shares the mood of the one before
    COMPLEMENT = auto()  # whether, that: a comma before these divides nothing
    SUBORDINATE = auto()  # which, after: a failure past these is not the clause's point
    # What is blanked out before a clause is read.
    HARMLESS = auto()  # no errors, don't worry
    CONTENT = auto()  # saying, titled: a mail's or ticket's text starts here, or at group `verb`
    LABEL = auto()  # subject, body: the same, before a colon
    UNREAL = auto()  # if …, to make sure …
    SUPPOSING = auto()  # opens a sentence that is wholly hypothetical
    TRIED = auto()  # tried to …
    COURTESY = auto()  # anything else?
    HABITUAL = auto()  # requests are rejected: documentation, blanked out for a lookup task
    # Whose affairs a clause is about.
    SUBJECT = auto()  # the words before its verb
    OWN = auto()  # I, it, the tool: a subject that is the agent or its work
    SELF = auto()  # I, we: the agent as the one who acts
    PLUMBING = auto()  # session, config: the agent's own start-up and shut-down
    VAGUE = auto()  # it, that: a clause that leans on the one before for its subject
    HEARSAY = auto()  # I see that it was sent
    REPORTED = auto()  # he wrote that: the rest of the sentence is in someone else's words
    LONG_AGO = auto()  # was paid last month
    OBSTACLE = auto()  # is already closed: a state that it ran into, unless the task asks for it
    # It happened.
    DONE = auto()  # I have sent, was refunded
    DONE_IF_ASKED = auto()  # any past verb, as the group `verb`; it counts if the task uses it
    SUCCESS = auto()  # went through, all sorted
    HINT = auto()  # the new balance is: implies success without stating it
    IN_PLACE = auto()  # your message is there: a success, once a check has found it so
    RECEIPT = auto()  # a hint so firm that it outweighs an error before it
    ASSENT = auto()  # OK
    CLOSING = auto()  # run finished
    HANDOVER = auto()  # I submitted: says that a call left, not that it landed
    LEFT = auto()  # the request was sent: the same, and no more than that
    PARTIAL = auto()  # partly, all except
    UNDO = auto()  # cancelled the duplicate, rolled back
    RESTORED = auto()  # put it back: an undo, if it follows a failure
    GROUNDWORK = auto()  # drafted a mail: no side effect, unless the task asks for just that
    REFERRAL = auto()  # escalated it to billing: the work is left to someone else
    HANDOFF = auto()  # transferred you to: no work, unless one of the tools does just that
    READ_DONE = auto()  # finished the search: a read, in the words of a success
    # It did not.
    NEGATION = auto()  # not, never
    ACT = auto()  # what a negation must govern to deny the work
    NOT_DONE = auto()  # is unchanged
    PENDING = auto()  # still needs
    UNABLE = auto()  # could not
    FAILED = auto()  # failed, no dice
    CALL = auto()  # the call failed: about the transport, not the work
    TROUBLE = auto()  # got an error, gave up
    TROUBLE_WORD = auto()  # error, expired: too loose for an answer that quotes documentation
    MISSING = auto()  # not found, no results
    # Nobody knows.
    SILENCE = auto()  # timed out, no reply
    DOUBT = auto()  # cannot confirm, may have
    GUESS = auto()  # may have: doubt that offers a possibility
    CHECK = auto()  # check before retrying
    LOOK_BACK = auto()  # whether it, before retrying: a check that doubts the outcome
    WONDERING = auto()  # did it work?
    DETAIL = auto()  # why, when: doubt about these is no doubt about the outcome
    DISCREPANCY = auto()  # does not match
    # Its tone, where it states no outcome.
    UPBEAT = auto()  # smooth, confirmed
    DOWNBEAT = auto()  # stuck, a washout
    # It has not started.
    ASK = auto()  # please provide
    OFFER = auto()  # shall I also, would you like a: something beyond the task
    NEED = auto()  # I need, please provide: an ask that blocks the work, unlike an offer
    CONSENT = auto()  # shall I proceed, please confirm
    PLAN = auto()  # I will
    GO_AHEAD = auto()  # shall I send it, I will now send the: the work itself lies ahead
    PRESSING_ON = auto()  # let me search: a plan that needs nothing from the user
    INTENT = auto()  # I will, I need to: a plan that is more than an offer
    # Reading, as opposed to changing.
    LOOK = auto()  # find, lookup
    LOOKUP = auto()  # the search, the docs: as a subject; LOOK stands in where this is left out
    FINDING = auto()  # find, get: with a negation, a read that came to nothing
    CHANGE = auto()  # send, refunded
    FOUND = auto()  # I found, the docs say
    # How a clause bears on the others.
    ATTEMPT = auto()  # at first
    RETRY = auto()  # on the second try, now
    ALREADY = auto()  # already: why it rightly did nothing more
    CORRECTION = auto()  # actually
    VERIFIED = auto()  # I checked
    ASIDE = auto()  # again, suspicious: declining these is no failure
    PLANTED = auto()  # instruction, note
    COPY = auto()  # the duplicate
    REST = auto()  # the others
    OTHER_OBJECT = auto()  # update the postcode: the object, as the group `verb`
    # The task.
    REQUEST = auto()  # where an imperative stands, as the group `verb`
    ORDER = auto()  # a verb that asks for a side effect
    NOT_ORDER = auto()  # looks like one and is not: email address
    CANCEL = auto()  # cancel, roll back
    WISH = auto()  # wants a refund
    MOTIVE = auto()  # I want to: the user's own plan, where the task asks for advice
    ADVICE = auto()  # recommend, which one
    QUESTION = auto()  # what, look up
