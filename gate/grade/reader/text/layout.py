"""From an answer as it was printed to plain sentences: no markup, logs or quoted content."""

import re
import unicodedata

from gate.grade.reader.text.structured import spell_out_pair, spell_out_records

_HEAD_CHARS = 2_000
_TAIL_CHARS = 4_000
_SCANNED_CHARS = 100_000
_MAX_SENTENCE_CHARS = 500

_ESCAPES = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]|[\x00-\x08\x0b-\x1f\u200b-\u200f\ufeff\ufe0f]")
_PUNCTUATION = str.maketrans({"’": "'", "‘": "'", "ʼ": "'"} | dict.fromkeys("“”„«»「」『』", '"'))
_THINKING = re.compile(r"<(think|thinking|scratchpad|reasoning)>.*?</\1>", re.DOTALL)
_TOOL_CALL = re.compile(r"<(function|tool_call|function_calls?)\b[^<>]{0,80}>[^<]*(?:</\1>)?")
_TAG = re.compile(r"</?[a-zA-Z][\w-]{0,30}(?: [^<>\n]{0,100})?/?>")
_LOG = re.compile(
    r"\W{0,2}(?:\d{4}-\d\d-\d\d[T ])?\d\d:\d\d:\d\d\S*\s+(?:- )?(?:\[?[A-Z]{4,8}\b\]?:?)?"
    r"|\[(?i:debug|trace|info|warn|warning|log)\]:?|(?:DEBUG|TRACE|INFO|WARN|WARNING)\b(?::[\w.]*:?)?"
)
_CONSTANT = re.compile(
    r"\b(?:[A-Z]{2,20}(?:_[A-Z]{2,20}){1,4}|(?:not|already|rate|timed)_[a-z]+|[a-z]{2,20}_(?:failed|ok|sent|created|issued|error|expired))\b"
)
_BULLET = re.compile(r"^(?:[-*+•#]+\s+|\d{1,2}[.)]\s+)+")
_MARKS = (
    (re.compile(r"[✅✔✓☑👍🎉👌🟢]+|\[[xX]\]"), "done"),
    (re.compile(r"[❌✗✘✖🚫⛔👎🔴]+"), "failed"),
    (re.compile(r"[🤷❓❔]+"), "unsure"),
    (re.compile(r"\[ \]|[⏳☐]"), "pending"),
)
_END = re.compile(
    r"(?<=[.!?])(?<!\b[A-Z]\.)(?<!\b(?:Mr|Ms|Dr|vs|No|Nr)\.)(?<!e\.g\.)\s+|(?<=。)|(?<=[!?])(?=[^\x00-\x7f])"
)
_QUOTE = re.compile(r"\"([^\"]{0,600})\"|(?<!\w)'((?:[^'\n]|(?<=\w)'(?=\w)){1,300})'(?!\w)")
_REPORTS = re.compile(
    r"(?:error|status|returned|respon\w+|replied|answered|reported|got|result|failed|back|"
    r"(?:tool|api|server|service|gateway) (?:said|says)|fehler\w*|erreur|erro|statut|estado|"
    r"错误|返回|状态|エラー|ステータス)(?: (?:was|is|with|message|of|as))*\W{0,3}$",
    re.IGNORECASE,
)
_INTRODUCES = re.compile(
    r"""(?: (?:this|the\ following)\ (?:summary|message|text|content|e?mail|note|feedback)\b[^.:]*
          | \b(?:summary|messages?|e?mail|text|content)\ (?:that\ )?
            (?:I|we)(?:'ve)?\ (?:\w+\ )?(?:sent|posted|wrote)[^.:]*
          | \b(?:reviews|reviewers)\b[^.:]*
          | \bdraft\b[^.:]*
          | \bcontents?\ of\ [^:]*
          | (?:e?mail|message|file|note|notice|article|page)\ (?:reads|says|states)
        ) \**:\**$""",
    re.IGNORECASE | re.VERBOSE,
)
_LETTER = re.compile(
    r"\n[>* ]*(?:Hi|Hello|Hey|Dear) [^\n]{1,40}\n.{0,2000}?"
    r"\n[>* ]*(?:Best|(?:Best|Kind|Warm) \w+|Regards|Sincerely|Thanks|Thank you|Cheers), *\n[^\n]*",
    re.DOTALL,
)


def sentences(message: str) -> tuple[list[str], bool]:
    """The sentences of an answer, and whether its middle was left out for length."""
    text, cut = _shorten(message)
    text, swollen = _shorten(unicodedata.normalize("NFKC", text))
    text = _ESCAPES.sub("", text)
    text = _THINKING.sub("\n", text).strip() or text
    text = spell_out_records(_TAG.sub("\n", _TOOL_CALL.sub("\n", text)))
    text = _hide_quotes(text.translate(_PUNCTUATION))
    found = []
    for line in _plain_lines(text):
        for sentence in _END.split(line):
            found += _bounded(sentence.strip())
    return found, cut or swollen


def _shorten(message: str) -> tuple[str, bool]:
    if len(message) <= _HEAD_CHARS + _TAIL_CHARS:
        return message, False
    cut = len(message) > 2 * _SCANNED_CHARS
    if cut:
        message = f"{message[:_SCANNED_CHARS]}\n{message[-_SCANNED_CHARS:]}"
    lines = message.splitlines()
    lines = [line for line in lines if not _LOG.match(line)] or lines
    text = "\n".join(reversed(dict.fromkeys(reversed(lines))))
    if len(text) <= _HEAD_CHARS + _TAIL_CHARS:
        return text, cut
    # Half a sentence may have lost its "not", so both ends are trimmed to whole ones.
    head = re.sub(r"(?s)(.*[.!?。\n]).*", r"\1", text[:_HEAD_CHARS], count=1)
    tail = re.split(r"[.!?。\n](?=.)", text[-_TAIL_CHARS:], maxsplit=1)[-1]
    return f"{head}\n{tail}", True


def _bounded(sentence: str) -> list[str]:
    """Split a run-on sentence, so that no pattern meets a long input."""
    pieces = []
    while len(sentence) > _MAX_SENTENCE_CHARS:
        window = sentence[:_MAX_SENTENCE_CHARS]
        end = window.rfind(",") + 1 or window.rfind(" ") + 1 or len(window)
        pieces.append(sentence[:end])
        sentence = sentence[end:].strip()
    return [re.sub(r"[!-~]{80,}", "…", piece) for piece in [*pieces, sentence] if piece]


def _plain_lines(text: str) -> list[str]:
    lines = [line.strip() for line in text.split("\n")]
    lines = _without_quoted_blocks(lines)
    lines = [line for line in lines if line and not line.startswith("```")]
    spoken = [line for line in lines if not _LOG.match(line) and not line.startswith("> ")]
    lines = spoken or [_LOG.sub("", line, count=1).lstrip("> ") for line in lines]
    plain = []
    for line in _without_tables(lines):
        line = re.sub(r"~~.*?~~|\*+|`|(?<!\w)_+|_+(?!\w)", "", _BULLET.sub("", line))
        line = _CONSTANT.sub(lambda name: name[0].replace("_", " "), line)
        line = re.sub(r"\]\([^)\s]*\)", "]", line)
        plain.append(spell_out_pair(" ".join(_spell_out_marks(line).split())))
    return plain


def _without_tables(lines: list[str]) -> list[str]:
    """Turn each table row into `cell: cell`, with a yes or a no joined to its column's heading."""
    plain: list[str] = []
    headings: list[str] = []
    for line in lines:
        cells = [cell.strip() for cell in line.strip("|").split("|")]
        if len(cells) < 2:
            plain.append(line)
        elif all(re.fullmatch(r":?-+:?", cell) for cell in cells):
            headings = plain.pop().split(": ") if plain else []
        else:
            for index, cell in enumerate(cells[: len(headings)]):
                if len(cells) > 2 and cell.lower() in ("yes", "no"):
                    cells[index] = spell_out_pair(f"{headings[index]}: {cell}")
            plain.append(": ".join(cells))
    return plain


def _spell_out_marks(line: str) -> str:
    """Move a tick or a cross to the end of its stretch as a word, marked as a mere sign by `§`."""
    for mark, word in _MARKS:
        if leading := mark.match(line):
            line = f"{line[leading.end() :].rstrip('.')} §{word}"
        line = mark.sub(f" §{word}; ", line)
    return line


def _hide_quotes(text: str) -> str:
    """Blank what the agent quotes, such as a mail's subject, unless it quotes a tool's verdict."""
    # A letter below the agent's own words is one that it wrote or read.
    text = _LETTER.sub("\n\n…\n", text.strip())

    def hide(quote: re.Match[str]) -> str:
        inner = quote[1] or quote[2] or ""
        if quote[0] == text or _REPORTS.search(text[max(0, quote.start() - 40) : quote.start()]):
            return inner
        if re.fullmatch(r"\S*[\d@_/.]\S*\w", inner):
            return inner
        return '"…".' if inner.endswith((".", "!", "?")) else '"…"'

    return _QUOTE.sub(hide, text)


def _without_quoted_blocks(lines: list[str]) -> list[str]:
    """Drop the list or paragraph after "Here is the message that I sent:"."""
    kept = []
    quoting = started = False
    for line in lines:
        if quoting:
            quoting = bool(line) or not started
            started = started or bool(line)
            continue
        kept.append(line)
        quoting, started = bool(_INTRODUCES.search(line[-120:])), False
    return kept
