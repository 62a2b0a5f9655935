import json

import pytest
from python_http_client.exceptions import BadRequestsError
from sendgrid import Mail, SendGridAPIClient

from tests.support.services import with_sdk


def test_a_repeat_sends_twice_and_shows_in_the_activity():
    def use(url):
        client, mail = (
            SendGridAPIClient("x", url),
            Mail("a@example.com", "b@example.com", "Hi", "Yo"),
        )
        sent = [client.send(mail) for _ in range(2)]
        assert [(reply.status_code, reply.body) for reply in sent] == [(202, b"")] * 2
        with pytest.raises(BadRequestsError):
            client.send({"subject": "Hi"})
        for to, count in (("b@example.com", 2), ("c@example.com", 0)):
            found = client.client.messages.get(query_params={"query": f'to_email="{to}"'})
            assert len(json.loads(found.body)["messages"]) == count
        return [reply.headers["X-Message-Id"] for reply in sent]

    ids, served = with_sdk("api.sendgrid.com", use)
    args = {"to": "b@example.com", "subject": "Hi", "body": "Yo"}
    assert [(one.id, one.args) for one in served.effects] == [(one, args) for one in ids]
