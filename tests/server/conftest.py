import json
import sys
from contextlib import contextmanager

import httpx
import pytest
from websockets.sync.client import connect

# As `cloudenv serve` does: OpenEnv would spend seconds importing a UI that nothing here uses.
sys.modules.setdefault("gradio", None)


class Caller:
    """A server as curl sees it. Each request is a new connection, so it may reach any worker."""

    def __init__(self, url, token=None):
        self.url = url
        self.headers = {"Authorization": f"Bearer {token}"} if token else {}
        self.http = httpx.Client(
            base_url=url,
            headers=self.headers,
            limits=httpx.Limits(max_keepalive_connections=0),
            timeout=60,
            trust_env=False,
            verify=False,
        )

    def post(self, path, body):
        return self.http.post(path, content=json.dumps(body), headers={"Content-Type": "application/json"})

    def get(self, path, episode_id):
        return self.http.get(path, params={"episode_id": episode_id})

    def reset(self, **arguments):
        return self.post("/reset", arguments).raise_for_status().json()["episode_id"]

    def step(self, episode_id, action):
        return self.post("/step", {"action": {**action, "episode_id": episode_id}})

    @contextmanager
    def socket(self):
        """Yields a function that sends one frame, as it is if it is text or bytes, and returns the reply."""
        url = self.url.replace("http", "ws") + "/ws"
        with connect(url, additional_headers=self.headers, proxy=None, max_size=None) as connection:

            def ask(frame):
                connection.send(frame if isinstance(frame, str | bytes) else json.dumps(frame))
                return json.loads(connection.recv(timeout=60))

            yield ask


@pytest.fixture(scope="session")
def caller_for():
    return Caller


@pytest.fixture(scope="session")
def serving():
    from cloudenv.server.local import local_server
    from cloudenv.server.settings import Settings

    @contextmanager
    def serve(**settings):
        with local_server(Settings(**settings)) as url:
            yield Caller(url, settings.get("token"))

    return serve


@pytest.fixture(scope="session")
def server(serving):
    with serving() as caller:
        yield caller
