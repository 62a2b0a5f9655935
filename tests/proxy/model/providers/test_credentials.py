import json

import pytest
from aiohttp import web
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from gate.core.trace import Error
from tests.support.model import model_proxy, serve

VERTEX = "/v1/projects/shop/locations/us-east5/publishers/google/models/g:generateContent"
TOKEN = "ya29.a-real-access-token"


def service_account(token_uri):
    key = rsa.generate_private_key(65537, 2048).private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    fields = {"type": "service_account", "client_email": "ci@shop.test", "token_uri": token_uri}
    return json.dumps({**fields, "private_key": key.decode()})


async def test_a_google_accounts_token_is_made_once_and_never_reaches_the_agent(tmp_path):
    seen = []

    async def google(request):
        seen.append((request.path, request.headers.get("authorization")))
        if request.path == "/token":
            return web.json_response({"access_token": TOKEN, "expires_in": 3600})
        return web.json_response({"error": {"message": f"Bad request by {TOKEN}"}}, status=400)

    async with serve(google) as url:
        (tmp_path / "account.json").write_text(service_account(f"{url}/token"))
        environ = {"GOOGLE_APPLICATION_CREDENTIALS": str(tmp_path / "account.json")}
        async with model_proxy(url, environ=environ) as proxy:
            answers = [await proxy.post(VERTEX) for _ in range(2)]
    assert seen == [("/token", None), *[(VERTEX, f"Bearer {TOKEN}")] * 2]
    assert "Bad request by" in answers[0][1] and TOKEN not in f"{answers} {proxy.exchanges}"


@pytest.mark.parametrize(
    ("path", "environ", "said"),
    [
        (VERTEX, {"GOOGLE_APPLICATION_CREDENTIALS": "/no/such.json"}, "gave no token"),
        ("/model/m/converse", {"AWS_ACCESS_KEY_ID": "AKIA"}, "without AWS_SECRET_ACCESS_KEY"),
        ("/v1/responses", {"OPENAI_API_KEY": "sk-…"}, "Copy the key again"),
    ],
)
async def test_a_credential_that_cannot_be_used_is_a_setup_error(model, path, environ, said):
    async with model_proxy(model.url, environ=environ) as proxy:
        await proxy.post(path)
    [error] = proxy.events(Error)
    assert error.source == "setup" and said in error.message and not model.requests
