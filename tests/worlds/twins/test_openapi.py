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


SHOP = """\
openapi: 3.0.3
servers: [{url: "https://{region}.example.com/{version}", variables: {version: {default: v2}}}]
paths:
  /orders/{orderId}:
    get:
      responses:
        2XX:
          content:
            application/xml: {}
            application/json:
              schema: {properties: {data: {$ref: "#/Order"}, error: {type: object}}}
  /orders/{orderId}/cancel: {post: {responses: {202: {}}}}
  /orders:
    get:
      responses:
        200:
          content:
            application/json:
              schema:
                properties:
                  items: {type: array, items: {$ref: "#/Order"}}
                  meta: {properties: {next: {type: string, example: abc}, total: {type: integer}}}
Order:
  properties:
    orderId: {type: integer}
    state: {type: string, enum: [OPEN, CANCELED]}
    total_cents: {type: integer}
    refunded: {type: boolean}
    refunded_at: {anyOf: [{type: "null"}, {type: string, format: date-time}]}
"""


async def test_a_made_up_record_tells_of_no_event_until_a_write_and_a_page_is_the_last(tmp_path):
    (tmp_path / "api.yaml").write_text(SHOP)
    order = {"orderId": 7, "state": "OPEN", "total_cents": 10_000}
    order |= {"refunded": False, "refunded_at": None}
    async with serving(HOST, workspace=tmp_path, openapi="api.yaml") as api:
        assert await api.ask("GET", "/v2/orders/7") == (200, {"data": order, "error": None})
        assert (await api.ask("POST", "/v2/orders/7/cancel"))[0] == 202
        page = {"items": [order | {"state": "CANCELED"}], "meta": {"next": None, "total": 1}}
        assert await api.ask("GET", "/v2/orders") == (200, page)


async def test_a_flag_is_set_under_the_specs_own_spelling_of_cancelled(tmp_path):
    (tmp_path / "api.yaml").write_text(SHOP.replace("refunded: {", "canceled: {"))
    async with serving(HOST, workspace=tmp_path, openapi="api.yaml") as api:
        await api.ask("POST", "/v2/orders/7/cancel")
        assert (await api.ask("GET", "/v2/orders/7"))[1]["data"]["canceled"] is True


async def test_the_field_by_which_a_path_names_a_record_holds_its_id(tmp_path):
    text = SPEC.replace("{id}", "{refund_number}").replace("{id: {type", "{number: {type")
    (tmp_path / "api.yaml").write_text(text)
    async with serving(HOST, workspace=tmp_path, openapi="api.yaml") as api:
        _, made = await api.ask("POST", "/api/refunds", json={"order": "7"})
        assert await api.ask("GET", f"/api/refunds/{made['number']}") == (200, made)
