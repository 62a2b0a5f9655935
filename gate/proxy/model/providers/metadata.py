"""A stand-in for Google's metadata server, from which its SDKs take a dummy access token."""

from aiohttp import web
from yarl import URL

from gate.core.record import JsonObject

DUMMY_PROJECT = "chaosline-project"
_FLAVOR = {"Metadata-Flavor": "Google"}
_ANSWERS: dict[str, JsonObject | str] = {
    "token": {"access_token": "chaosline-dummy", "expires_in": 86400, "token_type": "Bearer"},
    "default": {"email": "default", "scopes": []},
    "project-id": DUMMY_PROJECT,
    "universe-domain": "googleapis.com",
    "instance": "",
    "": "",
}
"""By the last part of the path."""


def metadata_variables(origin: str) -> dict[str, str]:
    """They also keep an agent from the credentials of the cloud machine that it runs on."""
    address = URL(origin).authority
    return {
        "GCE_METADATA_HOST": address,
        "GCE_METADATA_IP": address,
        "AWS_EC2_METADATA_DISABLED": "true",
    }


def metadata_answer(request: web.BaseRequest) -> web.Response | None:
    """None for any other request."""
    if request.headers.get("Metadata-Flavor") != "Google":
        return None
    answer = _ANSWERS.get(request.path.rstrip("/").rpartition("/")[2])
    if isinstance(answer, dict):
        return web.json_response(answer, headers=_FLAVOR)
    return web.Response(status=404 if answer is None else 200, text=answer, headers=_FLAVOR)
