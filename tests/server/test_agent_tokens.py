"""What an agent can and cannot do with the token for its episode."""

import json

import httpx
import pytest
from websockets.exceptions import InvalidStatus

from cloudenv import reference_actions
from cloudenv.client import CloudEnv

TASK = "easy-task-1"
SKIP = {"service": "internal", "operation": "Skip"}
SUBMIT = {"service": "internal", "operation": "Submit"}
START = {"service": "internal", "operation": "InitializeEnvironment", "task_id": TASK}


@pytest.fixture(scope="module")
def harness(serving):
    with serving(token="s3cret") as caller:
        yield caller


@pytest.fixture
def start(harness, caller_for):
    def start(**options):
        reply = harness.post("/reset", {"task_id": "sandbox", "agent_token": True, **options}).json()
        return reply["episode_id"], caller_for(harness.url, reply["metadata"]["agent_token"])

    return start


def test_every_other_route_is_closed(harness, start):
    from cloudenv.server.viewer.routes import router as viewer

    id, agent = start()
    paths = {*harness.http.get("/openapi.json").json()["paths"], *(route.path for route in viewer.routes)}
    paths |= {"/docs", "/openapi.json", "/observation", "/added-later", "/trace/"}
    assert {"/reset", "/trace", "/state", "/grade", "/mcp", "/viewer/reference"} < paths
    with httpx.Client(base_url=harness.url, headers=agent.headers, trust_env=False, verify=False) as http:
        opened = {
            f"{method} {path}"
            for path in paths - {"/health"}
            for method in ("GET", "POST")
            if http.request(method, path, params={"episode_id": id}).status_code != 403
        }
    assert opened == {"GET /observation", "POST /step", "GET /credentials"}


def test_a_blind_agent_solves_its_task_and_learns_nothing_more(harness, start):
    id, agent = start(task_id=TASK, view="blind", episode_id="seed-0")
    replies = [agent.http.get("/observation").json()]
    replies += [agent.post("/step", {"action": action}).json() for action in reference_actions(TASK)]
    with agent.socket() as ask:
        replies += [ask({"type": "step", "data": SKIP})["data"], ask({"type": "observe"})["data"]]
    assert harness.get("/grade", id).json()["solved"]
    assert replies[0]["observation"]["objective"]
    assert {(each["reward"], each["observation"]["solved"], "metadata" in each) for each in replies} == {
        (0, False, False)
    }
    assert [secret for secret in (TASK, id) if secret in json.dumps(replies)] == []
    assert agent.post("/step", {"action": SUBMIT}).json()["observation"]["solved"]


def test_it_starts_no_episode_before_or_after_the_end(harness, start):
    id, agent = start()

    def error_of(reply):
        return reply["observation"]["operation_result"]["error"]["code"]

    with agent.socket() as ask:
        for frame in ({"type": "reset", "data": {}}, {"type": "state"}, {"type": "mcp", "data": {}}, "{"):
            assert ask(frame)["type"] == "error"
        assert error_of(ask({"type": "step", "data": START})["data"]) == "EpisodeRunning"
        ask({"type": "step", "data": SUBMIT})
        assert error_of(ask({"type": "step", "data": START})["data"]) == "EpisodeDone"
    assert error_of(agent.post("/step", {"action": START}).json()) == "EpisodeDone"
    state = harness.get("/state", id).json()
    assert (state["task_id"], state["step_count"], state["done"]) == ("sandbox", 2, True)


def test_it_reaches_no_other_episode(harness, start):
    (id, agent), (other, _) = start(), start()
    for name in (other, "no-such-episode", [other]):
        assert agent.step(name, SKIP).status_code == 403
    assert agent.post("/step", {"action": SKIP, "episode_id": other}).status_code == 403
    assert [agent.get(path, other).status_code for path in ("/observation", "/credentials")] == [403, 403]
    assert agent.step(id, SKIP).status_code == 200
    assert [harness.get("/state", name).json()["step_count"] for name in (id, other)] == [1, 0]


def test_its_aws_key_plays_the_episode_and_opens_no_route(harness, start, caller_for):
    id, agent = start()
    variables = agent.http.get("/credentials").json()
    key = variables["AWS_ACCESS_KEY_ID"]
    signed = f"AWS4-HMAC-SHA256 Credential={key}/20260615/us-east-1/s3/aws4_request, Signature=0"
    assert agent.http.get(variables["AWS_ENDPOINT_URL"], headers={"Authorization": signed}).status_code == 200
    assert harness.get("/state", id).json()["step_count"] == 1
    for token in (key, id, "cloudenv-agent-" + key):
        assert caller_for(harness.url, token).get("/observation", id).status_code == 401


def test_with_the_typed_client_it_outlives_the_agents_connection_but_not_the_episode(harness, caller_for):
    with CloudEnv(harness.url, token="s3cret").sync() as env:
        token = env.reset(task_id="sandbox", episode_id="again", agent_token=True).metadata["agent_token"]
        for steps in (0, 1):
            with CloudEnv(harness.url, token=token).sync() as agent:
                assert agent.observe().observation.step_count == steps
                agent.step(SKIP)
                for refused in (agent.reset, agent.state, agent.grade):
                    with pytest.raises(RuntimeError, match="agent's token"):
                        refused()
        assert env.state().step_count == 2
        assert env.reset(task_id="sandbox", episode_id="again").metadata is None
        stale = caller_for(harness.url, token)
        assert stale.post("/step", {"action": SKIP}).status_code == 401
        with pytest.raises(InvalidStatus, match="401"), stale.socket():
            pass


def test_an_open_server_issues_none(server):
    refusal = server.post("/reset", {"task_id": "sandbox", "agent_token": True})
    assert (refusal.status_code, "CLOUDENV_TOKEN" in refusal.json()["detail"]) == (409, True)


def test_it_cannot_test_a_guess_at_an_id_that_the_harness_chose(start):
    id, agent = start(episode_id="seed-7")
    for ask in (lambda name: agent.get("/observation", name), lambda name: agent.step(name, SKIP)):
        right, wrong = ask(id), ask("seed-8")
        assert (right.status_code, right.text) == (403, wrong.text)
