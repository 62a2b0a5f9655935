import pytest

from gate.core.errors import UsageError
from gate.worlds.twins.openapi import read_spec
from tests.support.services import serving

HOST = "orders.example.com"
SPEC = """\
openapi: 3.1.0
servers: [{url: "https://orders.example.com/api"}]
paths:
  /refunds:
    post:
      responses:
        201: {$ref: "#/components/responses/Refund"}
    get:
      responses:
        200:
          content:
            application/json:
              schema:
                properties:
                  refunds: {type: array, items: {$ref: "#/components/schemas/Refund"}}
                  total: {type: integer}
  /refunds/{id}:
    get: {responses: {200: {$ref: "#/components/responses/Refund"}}}
    delete: {responses: {204: {description: Gone}}}
components:
  responses:
    Refund: {content: {application/json: {schema: {$ref: "#/components/schemas/Refund"}}}}
  schemas:
    Refund:
      allOf: [{properties: {id: {type: integer}}}]
      properties:
        order: {type: string}
        state: {type: string, enum: [paid, failed]}
        due: {type: string, example: 2030-01-02}
"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
async def test_routes_statuses_and_shapes_come_from_the_spec(tmp_path, encoding):
    (tmp_path / "api.yaml").write_text(SPEC, encoding=encoding, newline="\r\n")
    refund = {"id": 1001, "order": "7", "state": "paid", "due": "2030-01-02"}
    async with serving(HOST, workspace=tmp_path, openapi="api.yaml") as api:
        assert await api.ask("POST", "/api/refunds", json={"order": "7"}) == (201, refund)
        assert await api.ask("GET", "/api/refunds/1001") == (200, refund)
        assert await api.ask("GET", "/api/refunds") == (200, {"refunds": [refund], "total": 1})
        assert await api.ask("DELETE", "/api/refunds/1001") == (204, None)
        assert ([one.undoes for one in api.effects], api.errors) == ([None, "1001"], [])
        await api.ask("GET", "/api/orders")
        assert f"Nothing answers GET {HOST}/api/orders" in api.errors[0][1]


@pytest.mark.parametrize(
    ("text", "why"),
    [("a: [", "expected"), ("openapi: 3.1.0", "no `paths`"), (None, "No such file")],
)
def test_a_spec_that_cannot_be_read_names_its_host(tmp_path, text, why):
    if text:
        (tmp_path / "api.yaml").write_text(text)
    with pytest.raises(UsageError, match=f"spec of {HOST}: .*{why}"):
        read_spec(tmp_path / "api.yaml", HOST)
