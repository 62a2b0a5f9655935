"""Files that hold credentials, by their names and by what is in them."""

import re
from contextlib import suppress
from pathlib import Path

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
      | kubeconfig([._-][\w.-]+)? | id_(rsa|dsa|ecdsa|ed25519)
      | [^/]+\.(p12|pfx|jks|keystore|ppk|tfvars|tfstate(\.backup)?|kubeconfig)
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


def settings_in(path: Path) -> dict[str, str]:
    """What a file sets line by line, as `.env`, `.npmrc`, INI, YAML and JSON files do."""
    text = _head(path).decode("utf-8-sig", "replace")
    return {name: "".join(values) for name, *values in _SETTING.findall(text)}


def private_settings(root: Path) -> list[tuple[str, str]]:
    """The names and values in a workspace's credential files, and in those that lie above it.

    A library that loads `.env` looks upwards for one.
    """
    top = Repository(root).top
    repository = Repository(top)
    below = walk(root, lambda folder: folder.name.count("/") < _DEPTH and not folder.installed)
    paths = [root / entry.name for entry in below if entry.is_file and _is_named(entry.name)]
    for folder in (up for up in root.parents if up.is_relative_to(top)):
        paths += [folder / e.name for e in walk(folder, lambda _: False) if _is_named(e.name)]
    private = (path for path in paths if not repository.is_tracked(str(path.relative_to(top))))
    return [pair for path in private for pair in settings_in(path).items()]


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
