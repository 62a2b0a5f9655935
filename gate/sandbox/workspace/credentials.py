"""Files that hold credentials, by their names and by what is in them."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from gate.core.secrets import PLACEHOLDER
from gate.sandbox.workspace.git import Repository
from gate.sandbox.workspace.listing import Entry, walk

_SNIFFED_BYTES = 64 << 10
_DEPTH = 4
_ENV_FILE = re.compile(r"(^|/)(\.env([._-][\w.-]+)?|[\w.-]+\.env|\.envrc|\.dev\.vars)$")
_TEMPLATE = re.compile(r"[._-](example|sample|template|dist|defaults)\b[^/]*$")
_NAMED = re.compile(
    r"""(^|/)(
        \.(aws|azure|ssh|gnupg|kube|docker|oci|secrets?) | \.config/(gcloud|gh)
      | \.(npmrc|pypirc|netrc|pgpass|git-credentials|dockercfg|s3cfg|boto|htpasswd|vault-token)
      | (secrets|credentials)/[^/.]+(\.txt)?
      | kubeconfig([._-][\w.-]+)? | id_(rsa|dsa|ecdsa|ed25519)
      | [^/]+\.(key|p12|pfx|jks|keystore|ppk|tfvars|tfstate(\.backup)?|kubeconfig)
      | ([\w.-]*[._-])?(credentials?|creds|secrets?|token|service[_-]?account|api[_-]?keys?)
        (([._-][\w.-]*)?\.(json|ya?ml|toml|ini|cfg|conf|txt|properties|pickle))?
    )$""",
    re.VERBOSE | re.IGNORECASE,
)
# google-github-actions/auth writes this into the workspace, where nothing ignores it.
_FROM_WORKFLOW = re.compile(r"(^|/)gha-(creds|kubeconfig)-[^/]*$")
_CODE = re.compile(r"\.([cm]?[jt]sx?|map|pyi?|html|css|md)$")
_CONTENT = re.compile(
    rb"-----BEGIN [A-Z ]*PRIVATE KEY-----(\s|\\n)+[A-Za-z0-9+/]{20}"
    rb"|(_auth(Token)?|aws_secret_access_key|client-key-data|npmAuthToken) *[=:] *[^\s$]"
    rb'|"(refresh_token|client_secret|auths)" *:'
    rb"|\b(gh[pousr]_|github_pat_|glpat-|npm_|xox[bp]-|[sr]k_live_|sk-ant-|sk-proj-)[\w-]{20}"
)
_SETTING = re.compile(
    r"""^[ \t{,]*(?:export[ \t]+)?["']?(?://\S*/:)?([A-Za-z_][\w.-]*)["']?[ \t]*[=:][ \t]*"""
    r"""(?:"([^"\n]*)"|'([^'\n]*)'|([^\s#]+))""",
    re.MULTILINE,
)
_SETTINGS_FILE = re.compile(r"(conf|setting|env|local|profile)[^/]*$", re.IGNORECASE)
_EMBEDDED = re.compile(
    rb"""(?:(?:password|passwd|secret|token|(?:api|access|account|secret)[_-]?key)
            ["']?[ \t]*[=:][ \t]*(?P<quote>["']?)(?=[\w+/=-]*\d)(?=[\w+/=-]*[a-z])
         | ://[^\s/:@"']*:(?=[^\s/"'$]+@)
         | \b(?=gh[pousr]_|github_pat_|glpat-|xox[bp]-|[sr]k_live_|sk-ant-|sk-proj-)
        )(?P<value>[^\s"'`@;,&<>(){}$]{10,})(?![\w(])""",
    re.VERBOSE | re.IGNORECASE,
)
_NPM_LOGIN = re.compile(rb"^.*(_auth|_password|:username|://[^/\s]+@).*\n?", re.MULTILINE)


def is_env_file(name: str) -> bool:
    return bool(_ENV_FILE.search(name))


def is_private(root: Path, entry: Entry, repository: Repository) -> bool:
    """Whether this is a credential that the team does not share through its repository."""
    name = entry.name
    if entry.installed or _TEMPLATE.search(name):
        return False
    if repository.control:
        unshared = not repository.is_tracked(name)
        return unshared and (bool(_FROM_WORKFLOW.search(name)) or _is_credential(root, entry))
    if _FROM_WORKFLOW.search(name):
        return True
    return _is_credential(root, entry) and repository.is_ignored(name)


def _is_credential(root: Path, entry: Entry) -> bool:
    name = entry.name
    if entry.is_folder:
        # A folder called `credentials` may as well be a package of code.
        return any(found[2].startswith(".") for found in _NAMED.finditer(name))
    if _is_named(name):
        return True
    is_setting = entry.is_file and entry.status.st_size <= _SNIFFED_BYTES and not _CODE.search(name)
    return is_setting and bool(_CONTENT.search(_head(root / name)))


def masked(root: Path, entry: Entry, repository: Repository) -> bytes | None:
    """An ignored file that holds credentials among other things, with a placeholder for each."""
    is_small = entry.is_file and not entry.installed and entry.status.st_size <= _SNIFFED_BYTES
    if not is_small or repository.is_tracked(entry.name):
        return None
    content, numbers = _head(root / entry.name), dict[bytes, int]()

    def replace(found: re.Match[bytes]) -> bytes:
        if found["quote"] == b"" and _CODE.search(entry.name):
            return found[0]  # In code, that is an expression.
        number = numbers.setdefault(found["value"], len(numbers) + 1)
        return found[0].removesuffix(found["value"]) + f"{PLACEHOLDER}-{number}".encode()

    changed = content if b"\0" in content else _EMBEDDED.sub(replace, content)
    return changed if numbers and repository.is_ignored(entry.name) else None


def settings_in(path: Path) -> dict[str, str]:
    """What a file sets line by line, as `.env`, `.npmrc`, INI, YAML and JSON files do."""
    text = _head(path).decode("utf-8-sig", "replace")
    return {name: "".join(values) for name, *values in _SETTING.findall(text)}


def private_settings(root: Path) -> Iterator[tuple[str, str]]:
    """The names and values in a workspace's credential files, and in those that lie above it.

    A library that loads `.env` looks upwards for one.
    """
    top = Repository(root).top
    repository = Repository(top)
    places = [(root, _DEPTH), *((up, 0) for up in root.parents if up.is_relative_to(top))]
    for folder, depth in places:
        for entry in walk(folder, partial(_is_within, depth)):
            path, named = folder / entry.name, _is_named(entry.name)
            is_likely = not entry.is_folder and (named or _SETTINGS_FILE.search(entry.name))
            if is_likely and not repository.is_tracked(path.relative_to(top).as_posix()):
                yield from settings_in(path).items() if named else ()
                for found in _EMBEDDED.finditer(_head(path)):
                    yield f"{path.name} secret", found["value"].decode(errors="replace")


def _is_within(depth: int, folder: Entry) -> bool:
    return folder.name.count("/") < depth and not folder.installed


def _is_named(name: str) -> bool:
    return is_env_file(name) or bool(_NAMED.search(name))


def without_logins(npmrc: bytes) -> bytes:
    return _NPM_LOGIN.sub(b"", npmrc)


def _head(path: Path) -> bytes:
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return file.read(_SNIFFED_BYTES)
    return b""
