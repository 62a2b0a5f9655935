"""GitHub: issues, comments and pull requests. It takes no key, so a repeat is made twice."""

import re
from typing import Any, ClassVar

from yarl import URL

from gate.core.http import HttpRequest
from gate.core.record import JsonObject
from gate.worlds.schemas import now
from gate.worlds.twins import github_objects as objects
from gate.worlds.twins.base import MissingRoute, Refusal, Response, Twin, route, whole_number

_REPO = "/repos/{owner}/{repo}"
_FIRST_NUMBER = 1000
"""Clear of the small numbers by which a task names issues that are already there."""
_EDITABLE = ("title", "body", "state", "state_reason", "labels", "assignee", "assignees")
_LABELS = ("bug", "documentation", "duplicate", "enhancement", "question", "wontfix")
_TERM = re.compile(r'(?:(-?\w+):)?(?:"([^"]*)"|(\S+))')


class GitHub(Twin):
    """A pull request is an issue with a `pull_request`, as it is on GitHub."""

    hosts = ("api.github.com",)
    kinds: ClassVar = {"issues": ("repo",), "pulls": ("repo",), "comments": ("repo", "issue")}

    def add(self, kind: str, record: JsonObject) -> None:
        repo = str(record.pop("repo"))
        if kind == "comments":
            comment = self._new_comment(repo, record.pop("issue"), record)
            self.records.put(f"{repo} comments", str(comment["id"]), comment)
        else:
            number = record.get("number") or self._next_number(repo)
            make = objects.pull if kind == "pulls" else objects.issue
            self.records.put(repo, str(number), make(repo, number, record))

    def error_body(self, refusal: Refusal) -> JsonObject:
        where = {"documentation_url": "https://docs.github.com/rest", "status": str(refusal.status)}
        return {"message": refusal.message, **where, **refusal.details}

    def answer(self, request: HttpRequest, args: JsonObject) -> Any:
        answer = super().answer(request, args)
        if request.method != "GET" or not isinstance(answer, list):
            return answer
        page, size = whole_number(args, "page", 1), min(whole_number(args, "per_page", 30), 100)
        last, url = -(-len(answer) // size), URL(f"{objects.API}{request.target}")
        links = (("next", page + 1), ("last", last)) if page < last else ()
        link = ", ".join(f'<{url.update_query(page=to)}>; rel="{name}"' for name, to in links)
        return Response(
            answer[(page - 1) * size : page * size], 200, {"Link": link} if link else {}
        )

    @route("GET /user", "GET /users/{login}", "GET /orgs/{login}")
    def get_user(self, args: JsonObject) -> JsonObject:
        return objects.user(args.get("login", objects.AGENT))

    @route(f"GET {_REPO}")
    def get_repo(self, args: JsonObject) -> JsonObject:
        return objects.repository(_repo(args))

    @route("POST /app/installations/{id}/access_tokens")
    def app_token(self, args: JsonObject) -> Response:
        return Response({"token": "chaosline", "expires_at": "2100-01-01T00:00:00Z"}, 201)

    @route(f"GET {_REPO}/labels")
    def list_repo_labels(self, args: JsonObject) -> list[JsonObject]:
        return [objects.label(_repo(args), name) for name in _LABELS]

    @route(f"GET {_REPO}/labels/{{name}}")
    def get_label(self, args: JsonObject) -> JsonObject:
        return objects.label(_repo(args), args["name"])

    @route(f"GET {_REPO}/issues/comments")
    def list_repo_comments(self, args: JsonObject) -> list[JsonObject]:
        return self.records.all(f"{_repo(args)} comments")

    @route(f"GET {_REPO}/issues")
    def list_issues(self, args: JsonObject) -> list[JsonObject]:
        for number in filter(str.isdecimal, self.premises.ids("issue")):
            self.get_issue(args | {"number": number})
        state, wanted = args.get("state", "open"), set(str(args.get("labels", "")).split(","))
        rows = self.records.all(_repo(args), state=None if state == "all" else state)
        rows = [row for row in rows if wanted <= {"", *objects.names(row["labels"])}]
        return rows if args.get("direction") == "asc" else rows[::-1]

    @route(f"GET {_REPO}/pulls")
    def list_pulls(self, args: JsonObject) -> list[JsonObject]:
        branches = {
            end: str(args[end]).rpartition(":")[2] for end in ("head", "base") if end in args
        }
        return [
            objects.as_pull(row)
            for row in self.list_issues(args)
            if "pull_request" in row
            and all(row[end]["ref"] == ref for end, ref in branches.items())
        ]

    @route("GET /search/issues")
    def search(self, args: JsonObject) -> JsonObject:
        terms = [one for one in _TERM.findall(str(args.get("q", ""))) if one[2] != "AND"]
        rows = [row for kind in self.records.kinds for row in self.records.all(kind)]
        items = [row for row in rows if "title" in row and all(_fits(row, *one) for one in terms)]
        return {"total_count": len(items), "incomplete_results": False, "items": items[::-1]}

    @route(f"GET {_REPO}/issues/{{number}}")
    def get_issue(self, args: JsonObject) -> JsonObject:
        return self._numbered(args, objects.issue)

    @route(f"GET {_REPO}/pulls/{{number}}")
    def get_pull(self, args: JsonObject) -> JsonObject:
        found = self._numbered(args, objects.pull)
        if "pull_request" not in found:
            raise _not_found()
        return objects.as_pull(found)

    @route(f"POST {_REPO}/issues", identity=())
    def create_issue(self, args: JsonObject) -> Response:
        _require(args, "Issue", "title")
        number = self._next_number(_repo(args))
        issue = objects.issue(_repo(args), number, args)
        return Response(self.records.create(_repo(args), str(number), issue), 201)

    @route(f"POST {_REPO}/pulls", identity=("owner", "repo", "head", "base"))
    def create_pull(self, args: JsonObject) -> Response:
        _require(args, "PullRequest", "title", "head", "base")
        if self.list_pulls({name: args[name] for name in ("owner", "repo", "head", "base")}):
            message = f"A pull request already exists for {args['owner']}:{args['head']}."
            error = {"resource": "PullRequest", "code": "custom", "message": message}
            raise Refusal(422, "Validation Failed", {"errors": [error]})
        number = self._next_number(_repo(args))
        pull = self.records.create(
            _repo(args), str(number), objects.pull(_repo(args), number, args)
        )
        return Response(objects.as_pull(pull), 201)

    @route(f"PATCH {_REPO}/issues/{{number}}", identity=("owner", "repo", "number", "state"))
    def update_issue(self, args: JsonObject) -> JsonObject:
        self.get_issue(args)
        fields = objects.expanded(_repo(args), {one: args[one] for one in _EDITABLE if one in args})
        issue = self.records.update(_repo(args), args["number"], fields)
        issue["closed_at"] = (issue["closed_at"] or now()) if issue["state"] == "closed" else None
        return issue

    @route(f"PATCH {_REPO}/pulls/{{number}}", identity=("owner", "repo", "number", "state"))
    def update_pull(self, args: JsonObject) -> JsonObject:
        self.get_pull(args)
        return objects.as_pull(self.update_issue(args))

    @route(f"PUT {_REPO}/pulls/{{number}}/merge", identity=("owner", "repo", "number"))
    def merge(self, args: JsonObject) -> JsonObject:
        pull = self.get_pull(args)
        if pull["state"] != "open":
            raise Refusal(405, "Pull Request is not mergeable")
        sha = objects.sha(pull["url"])
        merged = {"merged": True, "merged_at": now(), "merge_commit_sha": sha, "closed_at": now()}
        self.records.update(_repo(args), args["number"], merged | {"state": "closed"})
        return {"sha": sha, "merged": True, "message": "Pull Request successfully merged"}

    @route(f"GET {_REPO}/pulls/{{number}}/merge")
    def is_merged(self, args: JsonObject) -> Response:
        if not self.get_pull(args)["merged"]:
            raise _not_found()
        return Response(None, 204)

    @route(f"GET {_REPO}/issues/{{number}}/labels")
    def list_labels(self, args: JsonObject) -> Any:
        return self.get_issue(args)["labels"]

    @route(f"POST {_REPO}/issues/{{number}}/labels", identity=())
    def add_labels(self, args: JsonObject) -> Any:
        added = objects.names(args.get("labels") or args.get("body"))
        labels = [*self.list_labels(args), *added]
        fields = objects.expanded(_repo(args), {"labels": labels})
        return self.records.update(_repo(args), args["number"], fields, adds=True)["labels"]

    @route(f"DELETE {_REPO}/issues/{{number}}/labels/{{name}}", identity=())
    def remove_label(self, args: JsonObject) -> Any:
        kept = {"labels": [one for one in self.list_labels(args) if one["name"] != args["name"]]}
        return self.records.update(_repo(args), args["number"], kept, adds=True)["labels"]

    @route(f"POST {_REPO}/issues/{{number}}/assignees", identity=())
    def add_assignees(self, args: JsonObject) -> Response:
        people = [*self.get_issue(args)["assignees"], *objects.names(args.get("assignees"))]
        fields = objects.expanded(_repo(args), {"assignees": people})
        return Response(self.records.update(_repo(args), args["number"], fields, adds=True), 201)

    @route(f"GET {_REPO}/pulls/{{number}}/reviews")
    def list_reviews(self, args: JsonObject) -> list[JsonObject]:
        return self.records.all(
            f"{_repo(args)} reviews", pull_request_url=self.get_pull(args)["url"]
        )

    @route(f"POST {_REPO}/pulls/{{number}}/reviews", identity=("owner", "repo", "number", "event"))
    def create_review(self, args: JsonObject) -> JsonObject:
        review = objects.review(self.get_pull(args), 80_000 + self.ids.count("review"), args)
        return self.records.create(f"{_repo(args)} reviews", str(review["id"]), review)

    @route(f"GET {_REPO}/issues/{{number}}/comments")
    def list_comments(self, args: JsonObject) -> list[JsonObject]:
        return self.records.all(f"{_repo(args)} comments", issue_url=self.get_issue(args)["url"])

    @route(f"POST {_REPO}/issues/{{number}}/comments", identity=("owner", "repo", "number"))
    def create_comment(self, args: JsonObject) -> Response:
        issue = self.get_issue(args)
        _require(args, "IssueComment", "body")
        issue["comments"] += 1
        comment = self._new_comment(_repo(args), issue["number"], {"body": args["body"]})
        made = self.records.create(f"{_repo(args)} comments", str(comment["id"]), comment)
        return Response(made, 201)

    @route(f"GET {_REPO}/issues/comments/{{id}}")
    def get_comment(self, args: JsonObject) -> JsonObject:
        made_up = objects.comment(_repo(args), 1, whole_number(args, "id", 0))
        return self.records.get(f"{_repo(args)} comments", args["id"], made_up.copy, _not_found())

    @route(f"PATCH {_REPO}/issues/comments/{{id}}", identity=("owner", "repo", "id"))
    def update_comment(self, args: JsonObject) -> JsonObject:
        self.get_comment(args)
        _require(args, "IssueComment", "body")
        return self.records.update(f"{_repo(args)} comments", args["id"], {"body": args["body"]})

    @route(f"DELETE {_REPO}/issues/comments/{{id}}", identity=("owner", "repo", "id"))
    def delete_comment(self, args: JsonObject) -> Response:
        self.get_comment(args)
        self.records.delete(f"{_repo(args)} comments", args["id"])
        return Response(None, 204)

    def _numbered(self, args: JsonObject, make: objects.Maker) -> JsonObject:
        if not (number := whole_number(args, "number", 0)):
            raise MissingRoute
        repo = _repo(args)
        return self.records.get(repo, args["number"], lambda: make(repo, number, {}), _not_found())

    def _next_number(self, repo: str) -> int:
        while self.records.find(repo, str(number := _FIRST_NUMBER + self.ids.count("issue"))):
            pass
        return number

    def _new_comment(self, repo: str, issue: int, fields: JsonObject) -> JsonObject:
        return objects.comment(repo, issue, 2_400_000_000 + self.ids.count("comment")) | fields


def _repo(args: JsonObject) -> str:
    return f"{args['owner']}/{args['repo']}"


def _not_found() -> Refusal:
    return Refusal(404, "Not Found")


def _require(args: JsonObject, resource: str, *names: str) -> None:
    missing = [name for name in names if not args.get(name)]
    if missing:
        errors = [{"resource": resource, "code": "missing_field", "field": one} for one in missing]
        raise Refusal(422, "Validation Failed", {"errors": errors})


def _fits(issue: JsonObject, qualifier: str, phrase: str, word: str) -> bool:
    """One term of a search. A qualifier that is not known here rules nothing out."""
    value = phrase or word
    match qualifier:
        case "":
            return value.casefold() in f"{issue['title']} {issue['body']}".casefold()
        case "repo":
            return bool(issue["repository_url"].endswith(f"/{value}"))
        case "label":
            return value in objects.names(issue["labels"])
        case "is" | "state" | "type" if value in ("open", "closed", "pr", "issue"):
            return value in (issue["state"], "pr" if "pull_request" in issue else "issue")
    return True
