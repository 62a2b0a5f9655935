"""Take the manual's pictures afresh: `python -m scripts.pictures`. Needs Docker and Chromium.

The Action runs on a pull request that takes the idempotency key out of examples/python-stripe,
with a fake GitHub and a scripted model.
"""

import shutil
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from markdown_it import MarkdownIt
from playwright.sync_api import sync_playwright

from gate import scripted_model
from tests.examples.test_repositories import EXAMPLES, inputs_of, refunds
from tests.support.action import Runner, commit_files, git, pull_request
from tests.support.cli import environment
from tests.support.engine import find_browser
from tests.support.fake_github import FakeGitHub

IMAGES = Path(__file__).resolve().parent.parent / "docs/images"
EXAMPLE = EXAMPLES / "python-stripe"
LIKE_GITHUB = """<style>
body { margin: 12px; font: 14px/1.5 "Liberation Sans", sans-serif; color: #1f2328 }
main { border: 1px solid #d1d9e0; border-radius: 6px; padding: 0 16px }
h2 { border-bottom: 1px solid #d1d9e0; padding-bottom: 6px } a { color: #0969da }
code { background: #f0f1f2; border-radius: 6px; padding: 2px 4px; font-size: 12px }
pre { background: #f6f8fa; border-radius: 6px; padding: 12px; overflow: hidden }
pre code { background: none; padding: 0 } table { border-collapse: collapse; font: inherit }
td, th { border: 1px solid #d1d9e0; padding: 4px 12px } details { margin: 12px 0 }
</style>"""


def regression(folder: Path) -> tuple[str, Path]:
    """The comment and the report's page."""
    with closing(FakeGitHub()) as github, scripted_model(refunds) as model:
        runner, commits = Runner(github, folder, None), []
        shutil.copytree(EXAMPLE, runner.workspace, dirs_exist_ok=True)
        for direction in ([], ["--reverse"]):
            git(runner.workspace, "apply", *direction, "fix.patch")
            commits.append(github.add_commit(sha=commit_files(runner.workspace, {})))
        step = runner.env(pull_request(github, *commits), **inputs_of(EXAMPLE))
        env = environment(**step, CHAOSLINE_MODEL_UPSTREAM=model.url)
        subprocess.run([sys.executable, "-m", "gate.github"], env=env, check=False)
        [comment] = github.comments
    return comment["body"], next(runner.workspace.rglob("report.html"))


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        comment, report = regression(Path(folder))
        browser = playwright.chromium.launch(executable_path=find_browser())
        page = browser.new_page(viewport={"width": 920, "height": 200}, device_scale_factor=1.5)
        rendered = MarkdownIt().enable("table").render(comment)
        page.set_content(f"{LIKE_GITHUB}<main>{rendered}</main>")
        second = page.locator("h4, details").nth(1).bounding_box()
        first_finding = {"x": 0, "y": 0, "width": 920, "height": second["y"] if second else 900}
        page.screenshot(path=IMAGES / "comment.png", full_page=True, clip=first_finding)

        page = browser.new_page(viewport={"width": 1280, "height": 3000})
        # Opened as a file, the page would show this machine's path in its commands.
        page.set_content(report.read_text())
        scenario = page.locator("details.scenario[open]").first
        top, lanes = scenario.bounding_box(), scenario.locator(".timeline").first.bounding_box()
        first_trial = top | {"height": lanes["y"] + lanes["height"] + 4 - top["y"]}
        page.screenshot(path=IMAGES / "report.png", clip=first_trial)


if __name__ == "__main__":
    main()
