"""An OpenAI-compatible server on loopback that says what a test tells it to."""

import json
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest

KEY = "test-key-0123456789"


class ScriptedModel(ThreadingHTTPServer):
    """Each reply is text, an action (sent as JSON text), a list of actions (sent as tool calls),
    a (status, body) pair, or a function from the request to one of those. The last reply repeats.
    """

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.replies = []
        self.requests = []

    def answer(self, request):
        self.requests.append(request)
        reply = self.replies.pop(0) if len(self.replies) > 1 else self.replies[0]
        if callable(reply):
            reply = reply(request)
        if isinstance(reply, tuple):
            return reply
        message = {"role": "assistant", "content": json.dumps(reply) if isinstance(reply, dict) else reply}
        if isinstance(reply, list):
            calls = [
                {"id": f"c{len(self.requests)}-{i}", "type": "function", "function": as_function(action)}
                for i, action in enumerate(reply)
            ]
            message |= {"content": None, "tool_calls": calls}
        choice = {"index": 0, "message": message, "finish_reason": "stop"}
        usage = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}
        completion = {"id": "x", "object": "chat.completion", "created": 0, "model": request["model"]}
        return 200, json.dumps(completion | {"choices": [choice], "usage": usage})


def as_function(action):
    return {"name": "act", "arguments": action if isinstance(action, str) else json.dumps(action)}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        status, body = self.server.answer(request)
        if self.headers["Authorization"] != f"Bearer {KEY}":
            status, body = 401, f"wrong key: {self.headers['Authorization']}"
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body.encode())))
        self.send_header("Retry-After-Ms", "1")
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def no_model(monkeypatch):
    for name in ("HF_TOKEN", "API_KEY", "OPENAI_API_KEY", "API_BASE_URL", "OPENAI_BASE_URL", "MODEL_NAME"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.delenv("ENV_BASE_URL", raising=False)


@pytest.fixture
def model(no_model, monkeypatch):
    """A scripted model, which the usual variables point to."""
    with ScriptedModel() as server:
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("API_BASE_URL", server.url)
        monkeypatch.setenv("MODEL_NAME", "scripted")
        monkeypatch.setenv("HF_TOKEN", KEY)
        yield server
        server.shutdown()
