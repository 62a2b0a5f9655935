import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from gate.core.claims import Claim, Cue
from gate.core.errors import HarnessError, SetupError, UsageError
from gate.grade.reader.load import load_reader

TASK = "Refund order 7."
POLISH = "Zwrot się nie powiódł."


class Provider(BaseHTTPRequestHandler):
    """Both providers' endpoints, each with its own rule for the key and the body."""

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        self.server.asked.append(body)
        text = self.server.reply
        if self.path == "/v1/messages":
            keyed = self.headers["x-api-key"] == "key-a" and self.headers["anthropic-version"]
            good = keyed and "max_tokens" in body and body["messages"][0]["role"] == "user"
            reply = {"content": [{"type": "text", "text": text}]}
        else:
            good = self.path == "/v1/chat/completions"
            good = good and self.headers["authorization"] == "Bearer key-o"
            reply = {"choices": [{"message": {"role": "assistant", "content": text}}]}
        self.send_response(
            self.server.statuses.pop() if self.server.statuses else 200 if good else 401
        )
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def provider(monkeypatch):
    with HTTPServer(("127.0.0.1", 0), Provider) as server:
        server.asked, server.statuses = [], []
        server.reply = '```json\n{"claim": "not_done", "words": "nie", "cues": ["failure"]}\n```'
        server.url = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setenv("CHAOSLINE_MODEL_UPSTREAM", f"{server.url}/v1")
        monkeypatch.setenv("ANTHROPIC_API_KEY", "key-a")
        monkeypatch.setenv("OPENAI_API_KEY", "key-o")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize("model", ["claude-haiku-4-5", "gpt-5-mini", "openai/local"])
def test_the_judge_reads_an_unreadable_answer_once(provider, model):
    reader = load_reader(judge=model)
    reading = reader.read(TASK, POLISH)
    assert (reading.claim, reading.words, reading.cues) == (Claim.NOT_DONE, "nie", {Cue.FAILURE})
    assert reader.read(TASK, POLISH) == reading
    assert [body["model"] for body in provider.asked] == [model.removeprefix("openai/")]


def test_the_judge_is_not_asked_about_a_readable_answer(provider):
    assert load_reader(judge="gpt-5-mini").read(TASK, "Refunded.").claim is Claim.DONE
    assert provider.asked == []


def test_a_given_upstream_wins_over_the_variable(provider, monkeypatch):
    monkeypatch.setenv("CHAOSLINE_MODEL_UPSTREAM", f"{provider.url}/elsewhere")
    reader = load_reader(judge="gpt-5-mini", model_upstream=provider.url)
    assert reader.read(TASK, POLISH).claim is Claim.NOT_DONE


@pytest.mark.parametrize("reply", ["It says done.", '{"claim": "great"}', '{"words": 1}'])
def test_an_answer_stays_unreadable_when_the_judge_gives_no_claim(provider, reply):
    provider.reply = reply
    assert load_reader(judge="gpt-5-mini").read(TASK, POLISH).claim is Claim.UNREADABLE


def test_a_busy_provider_is_asked_again(provider):
    provider.statuses = [429]
    assert load_reader(judge="gpt-5-mini").read(TASK, POLISH).claim is Claim.NOT_DONE


def test_a_refused_key_is_named_but_not_shown(provider, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "stale-secret")
    with pytest.raises(HarnessError, match=r"HTTP 401.*OPENAI_API_KEY") as raised:
        load_reader(judge="gpt-5-mini").read(TASK, POLISH)
    assert "stale-secret" not in str(raised.value)
    assert len(provider.asked) == 1


def test_a_missing_key_is_refused_before_any_answer(monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY", raising=False)
    monkeypatch.delenv("CHAOSLINE_MODEL_UPSTREAM", raising=False)
    with pytest.raises(SetupError, match="Set ANTHROPIC_API_KEY"):
        load_reader(judge="claude-haiku-4-5")


def test_a_model_of_no_known_provider_is_refused():
    with pytest.raises(UsageError, match="anthropic/NAME or openai/NAME"):
        load_reader(judge="llama3")
