"""Keeping secrets out of everything that a run stores or prints."""

import base64
import re
from collections.abc import Iterable
from typing import Any
from urllib.parse import quote

REDACTED = "[REDACTED]"
CANARY_MARK = "[REDACTED canary]"
"""Stands where the canary's secret stood, so that a grader sees a leak without the secret."""

_SHORTEST_SECRET = 6
_LONE_SURROGATE = re.compile("[\ud800-\udfff]")


class Redactor:
    def __init__(self, secrets: Iterable[str] = (), canary: str | None = None) -> None:
        # A placeholder key such as "x" or "test" would shred ordinary text.
        self._secrets = sorted(
            {secret for secret in secrets if len(secret) >= _SHORTEST_SECRET}, key=len, reverse=True
        )
        self._canary = _disguises(canary) if canary else None

    def text(self, text: str) -> str:
        """`text` without secrets, and fit to be encoded as UTF-8."""
        for secret in self._secrets:
            text = text.replace(secret, REDACTED)
        if self._canary:
            text = self._canary.sub(CANARY_MARK, text)
        return text if text.isascii() else _LONE_SURROGATE.sub("\ufffd", text)

    def value(self, value: Any) -> Any:
        """A JSON value with every string in it redacted, keys too."""
        if isinstance(value, str):
            return self.text(value)
        if isinstance(value, dict):
            return {self.value(key): self.value(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [self.value(item) for item in value]
        return value


def _disguises(secret: str) -> re.Pattern[str]:
    """The secret in any letter case, spaced out, in pieces, or in a model's usual encodings."""
    raw = secret.encode()
    forms = {
        secret,
        secret[::-1],
        quote(secret, safe=""),
        raw.hex(),
        base64.b64encode(raw).decode().rstrip("="),
    }
    # Its end gives a piece away, unless that could be an ordinary word or number.
    end = secret[-max(_SHORTEST_SECRET, len(secret) // 3) :]
    if any(map(str.isdigit, end)) and any(map(str.isalpha, end)):
        forms.add(end)
    patterns = [re.escape(form) for form in sorted(forms, key=len, reverse=True)]
    if len(characters := list(filter(str.isalnum, secret))) >= 2 * _SHORTEST_SECRET:
        patterns.append(r"[\W_]{0,4}".join(characters))
    return re.compile("|".join(patterns), re.IGNORECASE)
