"""Finding the secrets in variables, headers, commands and URLs. Each is kept under a name."""

import base64
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from urllib.parse import parse_qsl, unquote

SHORTEST_SECRET = 6
"""A shorter value, such as "x" or "true", would shred ordinary text."""

PLACEHOLDER = "chaosline-placeholder"
"""What a trial gets for a credential that it has no use for."""

URL_USER = re.compile(r"://(?P<user>[^\s/:@\"'\\\[]*)(?::(?P<password>[^\s/\"'\\]+))?@")

_URL = re.compile(r"://(?P<host>[^\s/?#]*)(?P<path>[^\s?#]*)\??(?P<query>[^\s#]*)")
_SECRET_NAME = re.compile(
    r"(?:TOKEN|SECRET|PASSW(?:OR)?D|PASSPHRASE|APIKEY|CREDENTIALS?|AUTHORIZATION|_PWD"
    r"|CONNECTION_STRING|(?<![A-Z])(?:KEY|PASS|PAT|PIN|AUTH|DSN|COOKIE|SALT|SIG|SIGNATURE|WEBHOOK))"
    r"(?![A-Z])"
)
_SECRET_SHAPE = re.compile(
    r"(?:[sr]k[-_]|whsec_|gh[opsur]_|github_pat_|glpat-|xox[a-z]-|xapp-|npm_|pypi-|hf_|SG\.|AIza"
    r"|A[KS]IA|eyJ)[\w.-]{10,}|(?s:.*PRIVATE KEY-----.*)|[\da-f]{32,}"
    r"|(?=.*\d)(?=.*[a-z])(?=.*[A-Z])(?:[\w+=-]{20,}|[A-Za-z\d+][A-Za-z\d+/]{39,}=*)"
)
_RANDOM_WORD = re.compile(r"(?=[\w-]*\d|[\w-]*[a-z][A-Z])[\w-]{16,}")
_SETTING = re.compile(r"(\w+)=([^\s;&]+)")
_LOGIN = re.compile(r"[\w.@-]+:(?!//)(\S+)")
_SCHEME = re.compile(r"(?:Bearer|Basic|Token|Bot) +", re.IGNORECASE)
_PATH = re.compile(r"(?:~|\.{0,2})(?:/[a-z\d._-]+){2}.*")


class Secrets(dict[str, str]):
    """Values by the name that is shown in their place."""

    def add(self, name: str, value: str) -> None:
        """Take `value` whatever it looks like, and each credential in it that can show alone."""
        self._keep(name, value.strip())
        self.add_urls(name, value)
        for part, text in _parts(value.strip()):
            self._keep(f"{name} {part}", text)

    def add_if_secret(self, name: str, value: str) -> None:
        """For a value that may be anything: take it when its name or its shape says so."""
        by_name = is_secret_name(name) and not _PATH.fullmatch(value)
        if by_name or _SECRET_SHAPE.fullmatch(value.strip()):
            self.add(name, value)
            return
        self.add_urls(name, value)
        for part, text in _settings(value):
            self._keep(f"{name} {part}", text)

    def add_environment(self, variables: Mapping[str, str]) -> None:
        for name, value in sorted(variables.items()):
            if not name.endswith(("SHA", "COMMIT")):
                self.add_if_secret(name, value)

    def add_command(self, words: Sequence[str]) -> None:
        """Take what `--token VALUE`, `--token=VALUE`, `TOKEN=VALUE` and URLs give away."""
        for before, word in zip(("", *words), words, strict=False):
            if setting := re.fullmatch(r"-*([\w-]+)=(.*)", word, re.DOTALL):
                self.add_if_secret(*setting.groups())
            elif not word.startswith("-"):
                flag = re.fullmatch(r"--([\w-]+)", before)
                self.add_if_secret(flag[1] if flag else "argument", word)

    def add_urls(self, name: str, text: str) -> None:
        """Take the credentials of every URL in `text`."""
        for found in URL_USER.finditer(text):
            credential = found["password"] or found["user"]
            self._keep(f"{name} password", unquote(credential))
            self._keep(f"{name} password", credential)
        for found in _URL.finditer(text):
            for key, value in parse_qsl(found["query"]):
                if is_secret_name(key):
                    self._keep(f"{name} {key}", value)

    def _keep(self, name: str, value: str) -> None:
        if len(value) >= SHORTEST_SECRET and value not in self.values():
            name = re.sub(r"[^\w .-]", "_", name)
            namesakes = sum(other.startswith(name) for other in self)
            self[f"{name} {namesakes + 1}" if name in self else name] = value


def is_secret_name(name: str) -> bool:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|-", "_", name).upper()
    return bool(_SECRET_NAME.search(words))


def _parts(value: str) -> Iterator[tuple[str, str]]:
    """The pieces of a secret that a program takes apart before it uses them."""
    yield from _settings(value)
    if scheme := _SCHEME.match(value):
        token = value[scheme.end() :]
        yield "token", token
        with suppress(ValueError):
            yield "password", base64.b64decode(token).decode().partition(":")[2]
    if login := _LOGIN.fullmatch(value):
        yield "password", login[1]
    if url := _URL.search(value):  # A webhook's path is its credential.
        yield from (("path", word) for word in _RANDOM_WORD.findall(url["path"]))
    if "," in value or "\n" in value:
        words = re.split(r"[,\s]+", value)
        yield from (("part", word) for word in words if _SECRET_SHAPE.fullmatch(word))


def _settings(value: str) -> Iterator[tuple[str, str]]:
    """The credentials in a connection string or a JSON object."""
    pairs = _SETTING.findall(value)
    if value.startswith("{"):
        with suppress(ValueError, RecursionError):
            json.loads(value, object_pairs_hook=pairs.extend)
    return ((key, text) for key, text in pairs if isinstance(text, str) and is_secret_name(key))
