"""What an answer quotes: mails, drafts, reviews. None of it is the agent's own claim."""

import re

_QUOTE = re.compile(r"\"([^\"]{0,600})\"|(?<!\w)'((?:[^'\n]|(?<=\w)'(?=\w)){1,300})'(?!\w)")
_REPORTS = re.compile(
    r"(?:error|status|returned|respon\w+|replied|answered|reported|got|result|failed with|"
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


def hide_quotes(text: str) -> str:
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


def without_quoted_blocks(lines: list[str]) -> list[str]:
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
