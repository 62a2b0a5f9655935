import subprocess

import pytest

from gate.sandbox.detect.commands import Commands
from gate.sandbox.workspace.credentials import private_settings
from gate.sandbox.workspace.left_out import advice_for
from gate.sandbox.workspace.selection import dockerignore, select
from tests.support.cells import write_tree

KEY = "-----BEGIN RSA PRIVATE KEY-----\n" + "A" * 64
CREDENTIALS = {
    ".env": "\ufeffSHOP_KEY=1\r\nexport DATABASE_URL='x'\r\n# OLD=1\r\n",
    ".env.production": "",
    "bot/.env.local": "",
    ".npmrc": "",
    ".aws/credentials": "",
    "gha-creds-4f2a.json": "",
    "kubeconfig": "",
    "secrets/db_password": "",
    "openai.key": "",
    "client_secret_12.json": "",
    "infra/terraform.tfstate": "",
    "deploy.pem": KEY,
    "my-project-4f2a.json": '{"private_key": "' + KEY.replace("\n", "\\n") + '"}',
}
HARMLESS = {
    ".env.example": "",
    "dist/agent.js": f"const header = {KEY!r}",
    "dist/credentials.js": "",
    "dist/tokens.json": "",
    "credentials/__init__.py": "",
    "tokenizer.json": "",
    "ca.pem": "-----BEGIN CERTIFICATE-----",
}


def selected(root, *command):
    named = Commands(root, [command]).files
    selection = select(root, dockerignore(root, None), named, with_node_modules=True)
    names = {entry.name for entry in selection.entries if entry.is_file} | selection.replaced.keys()
    return selection, names - {".gitignore", ".dockerignore"}


def track(root, *names):
    subprocess.run(["git", "init", "--quiet", root], check=True)
    subprocess.run(["git", "-C", root, "add", "--force", *names], check=True)


@pytest.mark.parametrize("how", ["ignored", "untracked"])
def test_credentials_stay_out_and_build_output_arrives(tmp_path, how):
    write_tree(tmp_path, {**CREDENTIALS, **HARMLESS, ".gitignore": "*" * (how == "ignored")})
    if how == "untracked":
        track(tmp_path, ".gitignore")
    assert selected(tmp_path)[1] == HARMLESS.keys()


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("config.local.json", '{"model": "small", "dbPassword": "SECRET"}'),
        ("config.yaml", "database: postgres://app:SECRET@db/shop"),
        ("local_settings.py", "STRIPE_API_KEY = 'SECRET'"),
        ("env.sh", "export JIRA_TOKEN=SECRET\n"),
        ("local.settings.json", '{"Storage": "AccountName=a;AccountKey=SECRET;"}'),
    ],
)
def test_an_ignored_file_of_settings_arrives_without_its_credentials(tmp_path, name, text):
    secret = "Zq8vK2mXw91LpT"
    write_tree(tmp_path, {name: text.replace("SECRET", secret), ".gitignore": "*"})
    expected = text.replace("SECRET", "chaosline-placeholder-1").encode()
    assert selected(tmp_path)[0].replaced == {name: expected}
    assert secret in dict(private_settings(tmp_path)).values()
    track(tmp_path, name)
    assert selected(tmp_path)[0].replaced == {}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("orders.json", '[{"idempotency_key": "refund-4471-v1", "token_count": 1234567890}]'),
        ("config.json", '{"apiKey": "${SHOP_API_KEY_2}", "password": "Enter your password"}'),
        ("dist/a.js", "const token = config_1.settings.token, secret = sha256_1digest(key);"),
        ("dist/b.js", "const token = import_auth2.default; let secret = encodedSecret64;"),
    ],
)
def test_other_ignored_files_arrive_as_they_are(tmp_path, name, text):
    selection, names = selected(write_tree(tmp_path, {name: text, ".gitignore": "*"}))
    assert (names, selection.replaced) == ({name}, {})


def test_what_the_team_commits_arrives_but_for_a_registry_login(tmp_path):
    npmrc = "save-exact=true\n//npm.test/:_authToken=abc\n"
    write_tree(tmp_path, {".env": "", "tests/key.pem": KEY, ".npmrc": npmrc, ".gitignore": "*"})
    track(tmp_path, ".")
    selection, names = selected(tmp_path)
    assert names == {".env", "tests/key.pem", ".npmrc"}
    assert selection.replaced == {".npmrc": b"save-exact=true\n"}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_dockerignore_is_honoured_with_its_exceptions(tmp_path, encoding):
    patterns = "data\r\n!data/keep.csv\r\n# all logs\r\n**/*.log\r\n/notes.txt\r\n".encode(encoding)
    files = ("data/a.csv", "data/keep.csv", "a/b/c.log", "notes.txt", "a/notes.txt")
    write_tree(tmp_path, {**dict.fromkeys(files, ""), ".dockerignore": patterns})
    assert selected(tmp_path)[1] == {"data/keep.csv", "a/notes.txt"}


@pytest.mark.parametrize("command", ["node --env-file=.env dist/a.js", "npm start"])
def test_the_program_arrives_with_its_folder_and_an_empty_env_file(tmp_path, command):
    package = '{"scripts": {"start": "node --env-file=.env dist/a.js"}}'
    files = dict.fromkeys(("dist/a.js", "dist/lib/b.js", "dist/c.log", "docs/d", ".env"), "A=1")
    ignored = "dist\ndocs\n**/*.log\n.env"
    write_tree(tmp_path, {**files, "package.json": package, ".dockerignore": ignored})
    selection, names = selected(tmp_path, *command.split())
    assert names == {"dist/a.js", "dist/lib/b.js", "package.json", ".env"}
    assert selection.replaced == {".env": b""}


@pytest.mark.parametrize(
    ("stderr", "advice"),
    [
        ("KeyError: 'SHOP_KEY'", "--env SHOP_KEY --env DATABASE_URL."),
        ("database_url\n  Field required", "--env DATABASE_URL"),
        ("No such file or directory: '/workspace/.env'", "--env SHOP_KEY"),
        ("No such file or directory: 'prompts/a.txt'", "add !prompts to .dockerignore"),
        ("No module named 'prompts'", "add !prompts to .dockerignore"),
        ("TypeError: process.env.A is undefined, with 3 prompts left", None),
    ],
)
def test_an_agent_that_misses_a_file_is_told_what_to_do(tmp_path, stderr, advice):
    files = {".env": CREDENTIALS[".env"], "prompts/a.txt": ""}
    write_tree(tmp_path, {**files, ".dockerignore": "prompts", ".gitignore": ".env"})
    found = advice_for(stderr, selected(tmp_path)[0].left_out)
    assert advice in found if advice else found is None
