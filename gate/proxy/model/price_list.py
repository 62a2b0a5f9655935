"""The providers' list prices, checked against the data of Pydantic's genai-prices 0.4.0."""

from dataclasses import dataclass

from gate.proxy.model.apis.base import Tokens

SCRIPTED_MODEL = "chaosline-scripted"


@dataclass(frozen=True)
class Surcharge:
    """What a reply's prices are multiplied by when its prompt is longer than `after_tokens`."""

    after_tokens: int
    input: float = 2
    output: float = 1.5


@dataclass(frozen=True)
class Price:
    """Dollars for a million tokens. A cache price that is left out is the input price."""

    input: float
    output: float
    cache_read: float | None = None
    cache_write: float | None = None
    cache_write_1h: float | None = None
    long: Surcharge | None = None

    def of(self, tokens: Tokens) -> float:
        read = self.input if self.cache_read is None else self.cache_read
        write = self.input if self.cache_write is None else self.cache_write
        write_1h = write if self.cache_write_1h is None else self.cache_write_1h
        prompt = (
            (tokens.input, self.input),
            (tokens.cache_read, read),
            (tokens.cache_write, write),
            (tokens.cache_write_1h, write_1h),
        )
        sent, made = sum(count * price for count, price in prompt), tokens.output * self.output
        if self.long and sum(count for count, _ in prompt) > self.long.after_tokens:
            sent, made = sent * self.long.input, made * self.long.output
        return (sent + made) / 1e6


def _claude(sent: float, made: float, read: float, long: Surcharge | None = None) -> Price:
    return Price(sent, made, read, sent * 1.25, sent * 2, long)


def _gpt(sent: float, made: float, read: float, write: float | None = None) -> Price:
    return Price(sent, made, read, write, long=Surcharge(272_000))


_FAMILIES = {
    "claude-fable-5-2": _claude(8, 40, 0.2),
    "claude-fable-5-1": _claude(10, 50, 0.25),
    "claude-fable-5": _claude(10, 50, 1),
    "claude-opus-5-5": _claude(4, 20, 0.2),
    "claude-opus-5 claude-opus-4-8 claude-opus-4-7 claude-opus-4-6": _claude(5, 25, 0.5),
    "claude-opus-4-5": _claude(5, 25, 0.5),
    "claude-opus-4-1 claude-opus-4-0 claude-opus-4 claude-3-opus": _claude(15, 75, 1.5),
    "claude-sonnet-5-5": _claude(2, 10, 0.1),
    "claude-sonnet-5": _claude(2, 10, 0.2),
    "claude-sonnet-4-5": _claude(3, 15, 0.3, Surcharge(200_000)),
    "claude-sonnet-4-6 claude-sonnet-4-0 claude-sonnet-4": _claude(3, 15, 0.3),
    "claude-3-7-sonnet claude-3-5-sonnet": _claude(3, 15, 0.3),
    "claude-haiku-5-5": _claude(0.1, 0.5, 0.01, Surcharge(100_000, 5, 5)),
    "claude-haiku-4-5": _claude(1, 5, 0.1),
    "claude-3-5-haiku": _claude(0.8, 4, 0.08),
    "claude-3-haiku": Price(0.25, 1.25, 0.03, 0.3, 0.5),
    "gpt-6.3-astra gpt-6.2-astra": _gpt(8, 40, 0.4, 10),
    "gpt-6.2-sol gpt-6.1-sol": _gpt(2, 10, 0.1, 2.5),
    "gpt-6.1-terra": _gpt(1, 5, 0.05, 1.25),
    "gpt-6-astra": _gpt(10, 50, 1, 12.5),
    "gpt-6-sol": _gpt(2, 10, 0.2, 2.5),
    "gpt-6-luna": _gpt(0.1, 0.5, 0.01, 0.125),
    "gpt-5.6-sol": _gpt(5, 30, 0.5, 6.25),
    "gpt-5.6-terra": _gpt(2, 12, 0.2, 2.5),
    "gpt-5.6-luna": _gpt(0.2, 1.2, 0.02, 0.25),
    "gpt-5.5": _gpt(5, 30, 0.5),
    "gpt-5.4": _gpt(2.5, 15, 0.25),
    "gpt-5.4-mini": Price(0.75, 4.5, 0.075),
    "gpt-5.4-nano": Price(0.2, 1.25, 0.02),
    "gpt-5.3-codex gpt-5.2": Price(1.75, 14, 0.175),
    "gpt-5.1 gpt-5": Price(1.25, 10, 0.125),
    "gpt-5-pro": Price(15, 120),
    "gpt-5-mini": Price(0.25, 2, 0.025),
    "gpt-5-nano": Price(0.05, 0.4, 0.005),
    "gpt-4.1 o3": Price(2, 8, 0.5),
    "gpt-4.1-mini": Price(0.4, 1.6, 0.1),
    "gpt-4.1-nano": Price(0.1, 0.4, 0.025),
    "gpt-4o": Price(2.5, 10, 1.25),
    "gpt-4o-2024-05-13": Price(5, 15),
    "gpt-4o-mini": Price(0.15, 0.6, 0.075),
    "gpt-4-turbo": Price(10, 30),
    "gpt-4": Price(30, 60),
    "gpt-3.5-turbo": Price(0.5, 1.5),
    "o1": Price(15, 60, 7.5),
    "o3-mini": Price(1.1, 4.4, 0.55),
    "o4-mini": Price(1.1, 4.4, 0.275),
    "text-embedding-3-small": Price(0.02, 0),
    "text-embedding-3-large": Price(0.13, 0),
    "text-embedding-ada-002": Price(0.1, 0),
    SCRIPTED_MODEL: Price(0, 0),
}
LISTED = {name: price for names, price in _FAMILIES.items() for name in names.split()}
