"""GitHub's objects, with every field that its clients insist on."""

import hashlib
import zlib
from collections.abc import Callable
from typing import Any

from gate.core.record import JsonObject
from gate.worlds.schemas import now

API = "https://api.github.com"
AGENT = "agent"
"""The login of whoever holds the token."""
Maker = Callable[[str, int, JsonObject], JsonObject]

_SITE = "https://github.com"
_REVIEW_STATES = {
    "APPROVE": "APPROVED",
    "REQUEST_CHANGES": "CHANGES_REQUESTED",
    "COMMENT": "COMMENTED",
}
_GIVEN = ("title", "body", "state", "labels", "assignee", "assignees")


def user(login: str) -> JsonObject:
    site = f"{_SITE}/{login}"
    return _at(f"users/{login}", site) | {
        "login": login,
        "name": login,
        "email": None,
        "type": "User",
        "avatar_url": f"{site}.png",
    }


def repository(repo: str) -> JsonObject:
    owner, _, name = repo.partition("/")
    return _at(f"repos/{repo}", f"{_SITE}/{repo}") | {
        **_dated("pushed_at"),
        "name": name,
        "full_name": repo,
        "owner": user(owner),
        "private": False,
        "fork": False,
        "archived": False,
        "has_issues": True,
        "description": None,
        "default_branch": "main",
        "clone_url": f"{_SITE}/{repo}.git",
        "git_url": f"git://github.com/{repo}.git",
        "ssh_url": f"git@github.com:{repo}.git",
    }


def issue(repo: str, number: int, fields: JsonObject) -> JsonObject:
    at = _at(f"repos/{repo}/issues/{number}", f"{_SITE}/{repo}/issues/{number}")
    return at | {
        **_dated(),
        **{f"{name}_url": f"{at['url']}/{name}" for name in ("comments", "events", "labels")},
        **dict.fromkeys(("body", "assignee", "milestone", "closed_at", "state_reason")),
        "repository_url": f"{API}/repos/{repo}",
        "number": number,
        "title": f"Issue {number}",
        "state": "open",
        "locked": False,
        "user": user(AGENT),
        "labels": [],
        "assignees": [],
        "comments": 0,
        **expanded(repo, {name: fields[name] for name in _GIVEN if name in fields}),
    }


def pull(repo: str, number: int, fields: JsonObject) -> JsonObject:
    """A pull request as the issues API shows it. `as_pull` gives its own form."""
    site = f"{_SITE}/{repo}/pull/{number}"
    links = {"html_url": site, "diff_url": f"{site}.diff", "patch_url": f"{site}.patch"}
    return issue(repo, number, fields) | {
        "html_url": site,
        "pull_request": {"url": f"{API}/repos/{repo}/pulls/{number}", **links},
        "head": _branch(repo, str(fields.get("head", f"change-{number}"))),
        "base": _branch(repo, str(fields.get("base", "main"))),
        "draft": bool(fields.get("draft")),
        **dict.fromkeys(("commits", "changed_files", "additions", "deletions"), 1),
        "mergeable": True,
        "mergeable_state": "clean",
        "merged_by": None,
        "merged": False,
        "merged_at": None,
        "merge_commit_sha": None,
        "requested_reviewers": [],
    }


def as_pull(record: JsonObject) -> JsonObject:
    fields = {name: value for name, value in record.items() if name != "pull_request"}
    return {**fields, **record["pull_request"], "issue_url": record["url"]}


def comment(repo: str, number: int, comment_id: int) -> JsonObject:
    site = f"{_SITE}/{repo}/issues/{number}#issuecomment-{comment_id}"
    return _at(f"repos/{repo}/issues/comments/{comment_id}", site) | {
        **_dated(),
        "id": comment_id,
        "issue_url": f"{API}/repos/{repo}/issues/{number}",
        "user": user(AGENT),
        "body": "",
    }


def review(pull: JsonObject, review_id: int, fields: JsonObject) -> JsonObject:
    return {
        "id": review_id,
        "user": user(AGENT),
        "body": fields.get("body", ""),
        "state": _REVIEW_STATES.get(str(fields.get("event")), "PENDING"),
        "html_url": f"{pull['html_url']}#pullrequestreview-{review_id}",
        "pull_request_url": pull["url"],
        "commit_id": pull["head"]["sha"],
        "submitted_at": now(),
    }


def expanded(repo: str, fields: JsonObject) -> JsonObject:
    """A request's fields, with whole objects for the labels and people that it names."""
    whole: JsonObject = {}
    if "labels" in fields:
        whole["labels"] = [label(repo, name) for name in names(fields["labels"])]
    if "assignees" in fields or "assignee" in fields:
        people = [*map(user, names(fields.get("assignees") or fields.get("assignee")))]
        whole |= {"assignees": people, "assignee": next(iter(people), None)}
    return fields | whole


def names(given: Any) -> list[str]:
    """Of labels or people, which a request gives as one name, a list of names, or objects."""
    listed = given if isinstance(given, list) else [given]
    named = (one.get("name") if isinstance(one, dict) else one for one in listed)
    return [*dict.fromkeys(map(str, filter(None, named)))]


def sha(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:40]


def label(repo: str, name: str) -> JsonObject:
    at = _at(f"repos/{repo}/labels/{name}", f"{_SITE}/{repo}/labels/{name}")
    return at | {"name": name, "color": "ededed", "default": False, "description": None}


def _branch(repo: str, name: str) -> JsonObject:
    owner, ref = repo.partition("/")[0], name.rpartition(":")[2]
    where = {"user": user(owner), "repo": repository(repo)}
    return {"label": f"{owner}:{ref}", "ref": ref, "sha": sha(f"{repo}/{ref}"), **where}


def _at(path: str, site: str) -> JsonObject:
    number = zlib.crc32(path.encode())
    return {"id": number, "node_id": f"N_{number:x}", "url": f"{API}/{path}", "html_url": site}


def _dated(*more: str) -> JsonObject:
    return dict.fromkeys(("created_at", "updated_at", *more), now())
