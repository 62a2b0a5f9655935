"""PyGithub follows the addresses in replies, so it is tested only inside a container."""

from tests.support.services import serving

HOST = "api.github.com"
ISSUES, PULLS = "/repos/acme/shop/issues", "/repos/acme/shop/pulls"


async def test_a_repeat_opens_two_issues_which_are_paged_and_searched():
    async with serving(HOST) as github:
        issue = {"title": "Late order", "labels": ["bug"]}
        made = [await github.ask("POST", ISSUES, json=issue) for _ in range(2)]
        numbers = [body["number"] for _, body in made]
        assert [status for status, _ in made] == [201, 201]
        assert [one.id for one in github.effects] == [*map(str, numbers)]
        page = await github.client.get(f"{ISSUES}?per_page=1&labels=bug")
        assert [one["number"] for one in await page.json()] == numbers[1:]
        assert page.links["next"]["url"].query["page"] == "2"
        for query, count in (('repo:acme/shop is:open "late order" in:title', 2), ("is:pr", 0)):
            _, found = await github.ask("GET", "/search/issues", params={"q": query})
            assert found["total_count"] == count
        status, refused = await github.ask("POST", ISSUES, json={})
        assert (status, refused["errors"][0]["field"]) == (422, "title")


async def test_an_unseen_issue_takes_comments_and_labels_and_closes_once():
    async with serving(HOST) as github:
        _, comment = await github.ask("POST", f"{ISSUES}/7/comments", json={"body": "Done"})
        assert (await github.ask("GET", f"{ISSUES}/7/comments"))[1] == [comment]
        for labels in (["a"], ["a"], {"labels": ["b"]}):
            _, now = await github.ask("POST", f"{ISSUES}/7/labels", json=labels)
        assert [label["name"] for label in now] == ["a", "b"]
        for _ in range(2):
            await github.ask("PATCH", f"{ISSUES}/7", json={"state": "closed"})
        assert await github.ask("GET", ISSUES) == (200, [])
        assert await github.ask("DELETE", f"{ISSUES}/comments/{comment['id']}") == (204, None)
        undone = [one.undoes or one.replaces for one in github.effects]
        assert undone == [None, None, None, None, str(comment["id"])]


async def test_a_branch_has_one_open_pull_request_which_merges_once():
    async with serving(HOST) as github:
        pull = {"title": "Fix", "head": "fix", "base": "main"}
        (_, made), (again, _) = [await github.ask("POST", PULLS, json=pull) for _ in range(2)]
        assert (again, await github.ask("GET", f"{PULLS}?head=acme:fix")) == (422, (200, [made]))
        merges = [await github.ask("PUT", f"{PULLS}/{made['number']}/merge") for _ in range(2)]
        assert ([status for status, _ in merges], len(github.effects)) == ([200, 405], 2)


async def test_the_setup_gives_issues_and_their_comments():
    where = {"repo": "acme/shop"}
    setup = {
        "issues": [where | {"number": 7, "title": "Late"}],
        "comments": [where | {"issue": 7, "body": "Any news?"}],
    }
    async with serving(HOST, setup=setup) as github:
        assert (await github.ask("GET", f"{ISSUES}/7"))[1]["title"] == "Late"
        assert (await github.ask("GET", f"{ISSUES}/7/comments"))[1][0]["body"] == "Any news?"
        assert github.effects == []


async def test_an_issue_of_the_task_is_listed_assigned_and_unlabelled():
    async with serving(HOST, task="Triage issue #7.") as github:
        assert [one["number"] for one in (await github.ask("GET", ISSUES))[1]] == [7]
        await github.ask("PATCH", f"{ISSUES}/7", json={"labels": ["a", "b"], "assignee": "sam"})
        for _ in range(2):
            await github.ask("POST", f"{ISSUES}/7/assignees", json={"assignees": ["dana"]})
        await github.ask("DELETE", f"{ISSUES}/7/labels/a")
        _, issue = await github.ask("GET", f"{ISSUES}/7")
        assert [one["login"] for one in issue["assignees"]] == ["sam", "dana"]
        assert ([one["name"] for one in issue["labels"]], len(github.effects)) == (["b"], 3)


async def test_a_review_is_read_back():
    async with serving(HOST) as github:
        _, review = await github.ask("POST", f"{PULLS}/7/reviews", json={"event": "APPROVE"})
        assert (await github.ask("GET", f"{PULLS}/7/reviews"))[1] == [review]
        assert review["state"] == "APPROVED"


async def test_a_second_try_after_a_look_is_not_taken_for_the_sdks():
    lost, sdk = {"kind": "timeout", "target": f"POST {HOST}{ISSUES}"}, {"User-Agent": "PyGithub"}
    async with serving(HOST, lost) as github:
        for method in ("POST", "POST", "GET", "POST"):
            await github.ask(method, ISSUES, headers=sdk)
        assert [bool(call.retry_fix) for call in github.calls] == [False, True, False, False]
