import httpx

from cloudenv import reference_actions
from cloudenv.server.local import local_server
from cloudenv.server.settings import Settings, read_settings


def test_the_token_guards_the_page_and_the_reference_solutions():
    with local_server(Settings(token="t")) as url, httpx.Client(base_url=url, trust_env=False) as http:
        bearer = {"Authorization": "Bearer t"}
        reset = http.post("/reset", json={"task_id": "easy-task-1", "view": "blind"}, headers=bearer)
        named = {"episode_id": reset.json()["episode_id"]}
        assert http.get("/").status_code == http.post("/viewer/reference", json=named).status_code == 401
        http.headers.update(bearer)
        assert http.get("/").headers["Content-Security-Policy"].startswith("default-src 'none'")
        assert http.post("/viewer/reference", json=named).json()[0]["service"]
        assert http.post("/viewer/step", json=named | {"action": {}}).status_code == 409
        assert "Unknown service" in http.get("/viewer/operations?service=s4").json()["detail"]


def test_the_reference_goes_on_from_where_the_episode_stands():
    first, *rest = reference_actions("hard-task-1")
    with local_server() as url, httpx.Client(base_url=url, trust_env=False) as http:
        named = {
            "episode_id": http.post("/viewer/start", json={"task_id": "hard-task-1"}).json()["episode_id"]
        }
        http.post("/viewer/step", json=named | {"action": first})
        assert http.post("/viewer/reference", json=named).json() == rest


def test_the_viewer_can_be_turned_off(monkeypatch):
    monkeypatch.setenv("CLOUDENV_VIEWER", "0")
    with local_server(read_settings()) as url, httpx.Client(base_url=url, trust_env=False) as http:
        named = {"episode_id": http.post("/reset", json={"task_id": "sandbox"}).json()["episode_id"]}
        assert http.get("/").status_code == http.post("/viewer/reference", json=named).status_code == 404
