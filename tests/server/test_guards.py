import socket
from urllib.parse import urlsplit

import pytest
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from cloudenv import CloudEnvError
from cloudenv.client import CloudEnv
from cloudenv.server.settings import MAX_MESSAGE_BYTES, read_settings

SKIP = {"service": "internal", "operation": "Skip"}
MALFORMED_FRAMES = {
    "INVALID_JSON": ["", "{", b"\xff", "[" * 100_000, "9" * 5000],
    "UNKNOWN_TYPE": [{}, {"type": "dance"}, {"type": []}, {"type": "\ud800"}],
    "VALIDATION_ERROR": [
        "[]",
        "null",
        {"type": "step"},
        {"type": "step", "data": "\ud800"},
    ],
}


def test_a_malformed_frame_costs_neither_the_episode_nor_a_step(server):
    with server.socket() as ask:
        ask({"type": "reset", "data": {"task_id": "sandbox"}})
        for code, frames in MALFORMED_FRAMES.items():
            assert [ask(frame)["data"]["code"] for frame in frames] == [code] * len(frames)
        assert (
            "Bad reset" in ask({"type": "reset", "data": {"session_id": "x", "self": 1}})["data"]["message"]
        )
        assert ask({"type": "step", "data": SKIP})["data"]["observation"]["step_count"] == 1


@pytest.mark.parametrize(
    "body", [b"", b"{", b"[]", b"\xff", b"[" * 100_000, b'{"action": NaN}', b'{"\\ud800": 1}']
)
def test_a_malformed_body_gets_one_line(server, body):
    reply = server.http.post("/step", content=body, headers={"Content-Type": "application/json"})
    assert reply.status_code in (400, 422)
    assert 0 < len(reply.json()["detail"]) < 500


def test_a_body_that_is_not_declared_as_json_says_so(server):
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    assert "Content-Type" in server.http.post("/reset", content="{}", headers=form).json()["detail"]


def test_an_oversized_body_is_refused_before_it_is_sent(server):
    with socket.create_connection(("127.0.0.1", urlsplit(server.url).port), timeout=30) as connection:
        connection.sendall(
            b"POST /step HTTP/1.1\r\nHost: x\r\nContent-Length: %d\r\n\r\n" % (MAX_MESSAGE_BYTES + 1)
        )
        assert connection.recv(100).startswith(b"HTTP/1.1 413")


def test_an_oversized_body_of_unstated_length_is_refused(server):
    assert server.http.post("/step", content=iter([b" " * MAX_MESSAGE_BYTES, b"{}"])).status_code == 413


def test_an_oversized_frame_closes_its_connection_with_a_clear_error(server):
    with CloudEnv(server.url).sync() as env, pytest.raises(ConnectionError, match="too large"):
        env.step({"reasoning": "x" * MAX_MESSAGE_BYTES})


def test_a_client_that_drops_in_mid_step_leaves_no_traceback(serving, caplog):
    with serving() as server, connect(server.url.replace("http", "ws") + "/ws", proxy=None) as connection:
        connection.send('{"type": "reset", "data": {"task_id": "hard-task-1"}}')
        connection.socket.shutdown(socket.SHUT_RDWR)
    assert [record.message for record in caplog.records if record.name.startswith("uvicorn")] == []


def test_the_token_guards_everything_but_health(serving, caller_for):
    with serving(token="s3cret") as trusted:
        paths = {*trusted.http.get("/openapi.json").json()["paths"], "/", "/docs", "/openapi.json"}
        assert {"/reset", "/trace", "/health"} < paths
        for stranger in (caller_for(trusted.url), caller_for(trusted.url, "s3cre")):
            assert {path for path in paths if stranger.http.get(path).status_code != 401} == {"/health"}
            with pytest.raises(InvalidStatus, match="401"), stranger.socket():
                pass
        assert stranger.http.get("/tasks", auth=("anyone", "s3cret")).status_code == 200
        assert stranger.http.get("/tasks", auth=("s3cret", "")).status_code == 401
        with CloudEnv(trusted.url, token="s3cret").sync() as env:
            assert env.reset(task_id="sandbox").observation.task_id == "sandbox"


def test_settings_come_from_flags_and_then_from_the_environment(monkeypatch):
    monkeypatch.setenv("CLOUDENV_MAX_EPISODES", "7")
    monkeypatch.setenv("CLOUDENV_IDLE_TIMEOUT", "5")
    settings = read_settings(max_episodes=None, idle_timeout=9)
    assert (settings.max_episodes, settings.idle_timeout) == (7, 9)


def test_an_empty_token_does_not_leave_the_server_open(monkeypatch):
    monkeypatch.setenv("CLOUDENV_TOKEN", "")
    with pytest.raises(CloudEnvError, match="token"):
        read_settings()
