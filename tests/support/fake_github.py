"""One repository's REST API on loopback, with GitHub's paging, permissions and size limits."""

import hashlib
import io
import itertools
import json
import secrets
import tarfile
from urllib.parse import urlencode

from tests.support.fake_artifacts import FakeArtifacts
from tests.support.fake_http import FakeServer, Reply

REPO = {"id": 1, "full_name": "acme/shop", "default_branch": "main", "private": False}
FORK = {"id": 2, "full_name": "visitor/shop", "default_branch": "main", "private": False}
BOT = "github-actions[bot]"
USUAL = {"contents": "read", "actions": "read", "pull-requests": "write"}
READ_ONLY = dict.fromkeys(USUAL, "read")


class FakeGitHub:
    def __init__(self):
        self.api, self.artifacts = FakeServer(), FakeArtifacts()
        # The prefix of GitHub Enterprise Server shows up any address that was built without it.
        self.url = f"{self.api.origin}/api/v3"
        self.comments, self.pulls, self.runs = [], {}, {}
        self.commits, self.trees, self.branches = {}, {}, {}
        self._tokens = {}
        self._ids = itertools.count(100)
        self.api.route("GET /api/v3/user", self._user)
        for pattern, scope, handler in (
            (r"GET issues/(\d+)/comments", "pull-requests", self._list_comments),
            (r"POST issues/(\d+)/comments", "pull-requests", self._post_comment),
            (r"PATCH issues/comments/(\d+)", "pull-requests", self._edit_comment),
            (r"DELETE issues/comments/(\d+)", "pull-requests", self._delete_comment),
            (r"GET pulls", "pull-requests", self._list_pulls),
            (r"GET actions/artifacts", "actions", self._list_artifacts),
            (r"GET actions/runs/(\d+)/artifacts", "actions", self._list_artifacts),
            (r"GET actions/artifacts/(\d+)/zip", "actions", self._download),
            (r"GET actions/runs", "actions", self._list_runs),
            (r"GET actions/runs/(\d+)", "actions", lambda _, id_: _get(self.runs, int(id_))),
            (r"GET commits", "contents", self._list_commits),
            (r"GET tarball/(\w+)", "contents", self._tarball),
            (r"GET git/ref/heads/(.+)", "contents", self._get_ref),
            (r"GET git/commits/(\w+)", "contents", lambda _, sha: _get(self.commits, sha)),
            (r"POST git/trees", "contents", self._post_tree),
            (r"POST git/commits", "contents", self._post_commit),
            (r"POST git/refs", "contents", self._post_ref),
            (r"PATCH git/refs/heads/(.+)", "contents", self._move_ref),
        ):
            whole = pattern.replace(" ", f" /api/v3/repos/{REPO['full_name']}/")
            self.api.route(whole, self._guarded(scope, handler))

    def close(self):
        self.api.close()
        self.artifacts.close()

    def token(self, permissions=USUAL, login=BOT):
        """Like a `permissions:` block, it may do nothing that `permissions` omits."""
        token = f"ghs_{secrets.token_hex(12)}"
        self._tokens[token] = (permissions, login)
        return token

    def add_commit(self, files=(), parents=(), sha=None, message="Change"):
        tree = self._store_tree(dict(files))
        sha = sha or _digest([tree, list(parents), message, next(self._ids)])
        self.commits[sha] = {
            "sha": sha,
            "message": message,
            "tree": {"sha": tree},
            "parents": [{"sha": parent} for parent in parents],
        }
        return sha

    def add_run(self, sha, event="push", branch="main", repo=REPO):
        run = {"id": next(self._ids), "event": event, "head_sha": sha, "head_branch": branch}
        run |= {"run_attempt": 1, "repository": REPO, "head_repository": repo, "pull_requests": []}
        self.runs[run["id"]] = run
        return run

    def add_pull(self, number, head_sha, base_sha, repo=REPO, branch="change"):
        self.pulls[number] = {
            "number": number,
            "state": "open",
            "head": {"sha": head_sha, "ref": branch, "repo": repo},
            "base": {"sha": base_sha, "ref": "main", "repo": REPO},
        }
        return self.pulls[number]

    def add_comment(self, number, body, login):
        user = {"login": login, "type": "Bot" if login.endswith("[bot]") else "User"}
        self.comments.append({"id": next(self._ids), "pull": number, "body": body, "user": user})
        return self.comments[-1]

    def files_on(self, branch):
        return self.trees[self.commits[self.branches[branch]]["tree"]["sha"]]

    def _guarded(self, scope, handler):
        def guarded(request, *groups):
            granted = self._grant(request)[0].get(scope)
            if granted != "write" and (granted, request.method) != ("read", "GET"):
                raise _refusal(403, "Resource not accessible by integration")
            return handler(request, *groups)

        return guarded

    def _grant(self, request):
        if request.token not in self._tokens:
            raise _refusal(401, "Bad credentials")
        return self._tokens[request.token]

    def _user(self, request):
        login = self._grant(request)[1]
        if login.endswith("[bot]"):
            raise _refusal(403, "Resource not accessible by integration")
        return {"login": login}

    def _paged(self, request, items, key=None):
        size = min(int(request.query.get("per_page", 30)), 100)
        page = int(request.query.get("page", 1))
        shown, headers = items[(page - 1) * size : page * size], {}
        if page * size < len(items):
            query = urlencode({**request.query, "page": page + 1})
            headers["Link"] = f'<{self.api.origin}{request.path}?{query}>; rel="next"'
        return Reply(200, {"total_count": len(items), key: shown} if key else shown, headers)

    def _list_comments(self, request, number):
        _get(self.pulls, int(number))
        return self._paged(request, [c for c in self.comments if c["pull"] == int(number)])

    def _post_comment(self, request, number):
        _get(self.pulls, int(number))
        return Reply(201, self.add_comment(int(number), _body(request), self._grant(request)[1]))

    def _edit_comment(self, request, id_):
        comment = _get({comment["id"]: comment for comment in self.comments}, int(id_))
        comment["body"] = _body(request)
        return comment

    def _delete_comment(self, _, id_):
        self.comments.remove(_get({comment["id"]: comment for comment in self.comments}, int(id_)))
        return Reply(204)

    def _list_pulls(self, request):
        def fits(pull):
            label = f"{pull['head']['repo']['full_name'].split('/')[0]}:{pull['head']['ref']}"
            state = request.query.get("state", "open")
            return request.query.get("head", label) == label and state in ("all", pull["state"])

        return self._paged(request, list(filter(fits, self.pulls.values())))

    def _list_artifacts(self, request, run_id=None):
        listed = [
            self._describe(artifact)
            for artifact in reversed(self.artifacts.stored)
            if run_id in (None, str(artifact.run_id))
            and request.query.get("name", artifact.name) == artifact.name
        ]
        return self._paged(request, listed, "artifacts")

    def _describe(self, artifact):
        run = self.runs[artifact.run_id]
        return {
            "id": artifact.id,
            "name": artifact.name,
            "size_in_bytes": len(artifact.data),
            "expired": artifact.expired,
            "workflow_run": {
                **{key: run[key] for key in ("id", "head_sha", "head_branch")},
                "repository_id": REPO["id"],
                "head_repository_id": run["head_repository"]["id"],
            },
        }

    def _download(self, _, id_):
        artifact = _get({artifact.id: artifact for artifact in self.artifacts.stored}, int(id_))
        if artifact.expired:
            raise _refusal(410, "Artifact has expired")
        return Reply(302, headers={"Location": self.artifacts.signed_url(artifact.data)})

    def _list_runs(self, request):
        filters = {"head_sha": "head_sha", "event": "event", "branch": "head_branch"}
        runs = [
            run
            for run in reversed(self.runs.values())
            if all(request.query.get(name, run[key]) == run[key] for name, key in filters.items())
        ]
        return self._paged(request, runs[:1000], "workflow_runs")

    def _list_commits(self, request):
        return self._paged(request, [self.commits[s] for s in self._history(request.query["sha"])])

    def _history(self, sha):
        line = [_get(self.commits, sha)["sha"]]
        for known in line:
            line += [p["sha"] for p in self.commits[known]["parents"] if p["sha"] not in line]
        return line

    def _tarball(self, _, sha):
        buffer = io.BytesIO()
        with tarfile.open(fileobj=buffer, mode="w:gz") as tar:
            for path, text in self.trees[_get(self.commits, sha)["tree"]["sha"]].items():
                member = tarfile.TarInfo(f"acme-shop-{sha[:7]}/{path}")
                member.size = len(text.encode())
                tar.addfile(member, io.BytesIO(text.encode()))
        return Reply(302, headers={"Location": self.artifacts.signed_url(buffer.getvalue())})

    def _store_tree(self, files):
        sha = _digest(files)
        self.trees[sha] = files
        return sha

    def _get_ref(self, _, branch):
        return {"ref": f"refs/heads/{branch}", "object": {"sha": _get(self.branches, branch)}}

    def _post_tree(self, request):
        base = request.json.get("base_tree")
        files = {entry["path"]: entry["content"] for entry in request.json["tree"]}
        kept = _get(self.trees, base) if base else {}
        return Reply(201, {"sha": self._store_tree(kept | files)})

    def _post_commit(self, request):
        given = request.json
        files = _get(self.trees, given["tree"])
        sha = self.add_commit(files, given["parents"], message=given["message"])
        return Reply(201, self.commits[sha])

    def _post_ref(self, request):
        branch = request.json["ref"].removeprefix("refs/heads/")
        if branch in self.branches:
            raise _refusal(422, "Reference already exists")
        self.branches[branch] = request.json["sha"]
        return Reply(201, self._get_ref(request, branch))

    def _move_ref(self, request, branch):
        forward = _get(self.branches, branch) in self._history(request.json["sha"])
        if not (forward or request.json.get("force")):
            raise _refusal(422, "Update is not a fast forward")
        self.branches[branch] = request.json["sha"]
        return self._get_ref(request, branch)


def _body(request):
    if len(request.json["body"]) > 65_536:
        raise _refusal(422, "Body is too long (maximum is 65536 characters)")
    return request.json["body"]


def _get(mapping, key):
    if key not in mapping:
        raise _refusal(404, "Not Found")
    return mapping[key]


def _refusal(status, message):
    return Reply(status, {"message": message})


def _digest(value):
    return hashlib.sha1(json.dumps(value, sort_keys=True).encode()).hexdigest()
