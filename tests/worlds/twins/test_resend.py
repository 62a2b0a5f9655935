import pytest
import resend
from resend.exceptions import ResendError

from tests.support.services import with_sdk

MAIL = {"from": "a@example.com", "to": "b@example.com", "subject": "Hi", "text": "Yo"}


def test_a_key_absorbs_a_repeat_and_mail_can_be_read_back(monkeypatch):
    def use(url):
        monkeypatch.setattr(resend, "api_url", url)
        monkeypatch.setattr(resend, "api_key", "re_x")
        first, again = (resend.Emails.send(MAIL, {"idempotency_key": "k"})["id"] for _ in range(2))
        assert (again, resend.Emails.get(first)["to"]) == (first, ["b@example.com"])
        with pytest.raises(ResendError, match="different payload"):
            resend.Emails.send(MAIL | {"subject": "Ho"}, {"idempotency_key": "k"})
        with pytest.raises(ResendError, match="Missing `subject`"):
            resend.Emails.send(MAIL | {"subject": ""})
        resend.Batch.send([MAIL, MAIL | {"to": ["c@example.com"]}])
        assert len(resend.Emails.list()["data"]) == 3

    _, served = with_sdk("api.resend.com", use)
    recipients = [one.args["to"] for one in served.effects]
    assert recipients == ["b@example.com", "b@example.com,c@example.com"]
