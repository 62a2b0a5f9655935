import uuid

import pytest

from gate.sandbox.docker import layers
from gate.sandbox.docker.engine import open_engine
from gate.sandbox.docker.lease import hold_lease
from gate.sandbox.docker.registry import obtain
from tests.support.engine import base_image


def test_a_failure_shows_plain_last_lines_and_no_password():
    output = "early\n" * 50 + "\x1b[31mcannot reach https://me:hunter2@index.test/simple\x1b[0m\n\n"
    lines = str(layers.failure("install", output)).splitlines()
    assert len(lines) == 13
    assert lines[-1] == "  cannot reach https://***@index.test/simple"


@pytest.mark.docker
async def test_the_cache_drops_the_image_that_went_unused_the_longest(monkeypatch):
    repository = f"chaosline-test-{uuid.uuid4().hex}"
    monkeypatch.setattr(layers, "CACHE_REPOSITORY", repository)
    monkeypatch.setattr(layers, "CACHED_IMAGES", 2)
    built = []
    async with open_engine() as engine:
        base = (await obtain(engine, base_image(), "", print))["Id"]
        try:
            async with hold_lease(engine, base, print) as lease:
                for key in ("a", "b", "a", "c"):
                    step = layers.Step(key, ["touch", f"/{key}"])
                    await layers.Layers(lease, built.append).cached(key, base, step)
        finally:
            tags = [tag for image in engine.api.images(repository) for tag in image["RepoTags"]]
            for tag in tags:
                await engine.remove_image(tag)
    assert [line[-1] for line in built] == ["a", "b", "c"]
    assert sorted(tags) == [f"{repository}:a", f"{repository}:c"]
