"""The words of one language, read from `lists/CODE.toml` and compiled on first use.

A list holds lower-case regular expressions, separated by a comma and a space or by a line end.
Each matches whole words, in languages that have spaces. On top of that:

    <name>   any entry of another list, from `[parts]` or `[phrases]`
    ~        a gap of up to four words (twelve characters where there are no spaces)
    …        the rest of the clause
    é        an accented letter also matches the bare one, since people drop accents; [é] does not
"""

import re
import tomllib
import unicodedata
from functools import cache, cached_property
from pathlib import Path

from gate.grade.reader.language.patterns import Pattern
from gate.grade.reader.language.phrases import P

_FOLDER = Path(__file__).parent / "lists"
_NEVER = "(?!)"
_BETWEEN_ENTRIES = re.compile(r", (?!\))")


class Lexicon:
    """One language. Each list is read when it is first used."""

    def __init__(self, code: str) -> None:
        self.code = code
        self._data = tomllib.loads((_FOLDER / f"{code}.toml").read_text(encoding="utf-8"))
        self._lists: dict[str, str] = self._data.get("parts", {}) | self._data["phrases"]
        self._patterns: dict[str, Pattern] = {}
        self.spaced: bool = self._data["spaced"]
        self.late_negation: bool = self._data.get("late_negation", False)
        """Whether "not" may follow its verb, as in German."""
        self.script: str | None = self._data.get("script")
        """A pattern for the letters that give this language away, unless it uses Latin ones."""

    def __getitem__(self, name: str) -> Pattern:
        if name not in self._patterns:
            self._patterns[name] = self._pattern(self._lists.get(name, ""))
        return self._patterns[name]

    def lists(self, name: P) -> bool:
        return name in self._lists

    @cached_property
    def common(self) -> frozenset[str]:
        """Everyday words, which tell this language from others and say little on their own."""
        words = self._data.get("common", "").split()
        return frozenset(words) | {_bare(word) for word in words if len(word) > 2}

    @cached_property
    def vocabulary(self) -> frozenset[str]:
        """The common words, and the longer ones that the lists spell out."""
        source = " ".join([*self._lists.values(), *self._data["topics"].values()])
        return self.common | set(re.findall(r"(?<![\\<\w])[^\W\d_]{4,}", source))

    @cached_property
    def endings(self) -> tuple[str, ...]:
        """Word endings typical of this language."""
        return tuple(_entries(self._data.get("endings", "")))

    @cached_property
    def divider(self) -> re.Pattern[str]:
        """Matches the words between two clauses, in any case; `contrast` is a named group."""
        contrast, joint = self[P.CONTRAST].source, self[P.JOINT].source
        return re.compile(f"(?P<contrast>{contrast})|{joint}", re.IGNORECASE)

    def normalise(self, text: str) -> str:
        """Lower-case `text` and spell out its contractions."""
        text = text.lower().translate(self._letters)
        for short, full in self._spelling:
            text = short.sub(full, text)
        return text

    def topics(self, text: str, expected: frozenset[str] | None = None) -> frozenset[str]:
        """What normalised text is about.

        A loose word such as "send" counts only when no other does, and only for an expected topic.
        """
        firm, loose = self._topics
        if found := frozenset(name for name, words in firm.items() if words.search(text)):
            return found
        found = frozenset(name for name, words in loose.items() if words.search(text))
        return found if expected is None else found & expected

    @cached_property
    def _letters(self) -> dict[int, int]:
        letters = self._data.get("letters", {"from": "", "to": ""})
        return str.maketrans(letters["from"], letters["to"])

    @cached_property
    def _spelling(self) -> list[tuple[re.Pattern[str], str]]:
        return [(re.compile(short), full) for short, full in self._data.get("spelling", {}).items()]

    @cached_property
    def _topics(self) -> list[dict[str, Pattern]]:
        return [
            {name: self._pattern(words) for name, words in self._data.get(table, {}).items()}
            for table in ("topics", "weak_topics")
        ]

    def _pattern(self, source: str) -> Pattern:
        body = "|".join(_entries(source)) or _NEVER
        if self.spaced:
            body = body.replace(" ~ ", r" (?:\S+ ){0,4}?").replace(" …", "…").replace("…", r"\b.*")
        else:
            body = body.replace("~", ".{0,12}?").replace("…", ".*")
        # A group's name cannot repeat, and a match has one verb, so `lastindex` finds it.
        body = _lenient(body.replace("(?P<verb>", "("))
        return Pattern(body, r"(?<!\w)(?:{})(?!\w)" if self.spaced else "(?:{})", self.__getitem__)


@cache
def english() -> Lexicon:
    return Lexicon("en")


@cache
def lexicons() -> dict[str, Lexicon]:
    """Every language by its code, English first."""
    codes = sorted(path.stem for path in _FOLDER.glob("*.toml") if path.stem != "en")
    return {"en": english()} | {code: Lexicon(code) for code in codes}


def _entries(source: str) -> list[str]:
    lines = (line.strip().removesuffix(",") for line in source.splitlines())
    return [entry for line in lines if line for entry in _BETWEEN_ENTRIES.split(line)]


def _bare(word: str) -> str:
    return "".join(c for c in unicodedata.normalize("NFD", word) if not unicodedata.combining(c))


def _lenient(pattern: str) -> str:
    """Let accented Latin letters outside character classes match their bare forms."""

    def widen(found: re.Match[str]) -> str:
        return found[0] if len(found[0]) > 1 else f"[{found[0]}{_bare(found[0])}]"

    return pattern if pattern.isascii() else re.sub(r"\\.|\[[^\]]*\]|[à-ÿ]", widen, pattern)
