"""Uses every function, class, argument, flag, route and import path that a release has documented.

Nothing else of cloudenv's is used here, and record.py runs this file against the release itself. Add to it
when the docs gain something. To change or remove a line is to break someone's program.
"""

import asyncio
import importlib
import inspect
import json
import os
import re
import runpy
import subprocess
import sys
from functools import partial
from pathlib import Path

import httpx
import networkx as nx
import pytest
import yaml

import cloudenv
from cloudenv import CloudAction, CloudEnvError, CloudObservation, Episode, Grade, Limits, TaskError

ROOT = Path(cloudenv.__file__).parents[1]
EXAMPLES = ROOT / "examples"
CLOUDENV = [sys.executable, "-m", "cloudenv"]
TASK = "medium-task-1"
LOOK = {"service": "sqs", "operation": "ListQueues"}
SUBMIT = {"service": "internal", "operation": "Submit"}
INITIALIZE = {"service": "internal", "operation": "InitializeEnvironment", "task_id": "easy-task-2"}
OPTIONS = {"seed": 1, "split": "test", "view": "blind", "reward_mode": "delta", "max_steps": 9}
GRADE = "score solved terms weights violations"
OBSERVATION = """task_id episode_id step_count max_steps objective operation_result reward reward_terms done
    solved violations current_pipeline_state fleet"""
ACTION = """service operation payload region principal_arn instance_id intent reasoning task_id episode_id
    action_type target_id resource_id new_type"""
WRITTEN = """easy-task-1 easy-task-2 medium-task-1 hard-task-1 hard-task-2 unused-volumes waste-cleanup
    rightsize sla-rightsizing spot-migration fleet-strategy full-optimization fleet-review reserved-planning"""


def lacking(holder, names):
    """Those of the names that are not among its keys, items or fields."""
    return set(names.split()) - set(holder.model_dump() if hasattr(holder, "model_dump") else holder)


def fix():
    return cloudenv.reference_actions(TASK)


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("CLOUDENV_TOKEN", raising=False)


@pytest.fixture
def trace():
    with Episode(TASK, seed=3) as episode, episode.recording("run.jsonl"):
        for action in [LOOK, *fix()]:
            episode.step(action)
    return Path("run.jsonl")


@pytest.fixture
def script(monkeypatch, capsys):
    def run(path, *arguments):
        monkeypatch.setattr(sys, "argv", [str(path), *map(str, arguments)])
        try:
            runpy.run_path(str(path), run_name="__main__")
        except SystemExit as stopped:
            assert not stopped.code
        return capsys.readouterr().out

    return run


def test_an_episode():
    with Episode(TASK, seed=0, episode_id="mine", end_on_solve=True, keep_history=True) as episode:
        first = episode.observation
        assert isinstance(first, CloudObservation) and not lacking(first, OBSERVATION)
        assert (first.episode_id, first.operation_result, first.max_steps) == ("mine", None, 50)
        state = first.current_pipeline_state
        assert not lacking(state, "nodes edges valid_ratio monthly_cost")
        assert not lacking(state.nodes[0], "id service name arn config monthly_cost")
        assert not lacking(state.edges[1], "source target action delivers valid reason")
        assert "not authorized to perform: sqs:SendMessage" in state.edges[1].reason
        assert isinstance(episode.graph(), nx.MultiDiGraph) and "lambda:processor" in episode.graph()
        assert episode.graph().number_of_edges() == len(state.edges)

        seen = episode.step(CloudAction(**LOOK))
        assert not lacking(seen.operation_result, "service operation status result error")
        assert not lacking(seen.reward_terms, "valid_ratio combined_delta step_factor penalty total")
        assert [(action, observation) for action, observation in episode.history] == [(LOOK, seen)]
        twin = episode.fork()
        assert [twin.step(action) for action in fix()][-1].done
        assert (episode.grade().score, twin.grade().score) == (0.01, 0.99)
        assert isinstance(twin.grade(), Grade) and not lacking(twin.grade(), GRADE)
        assert twin.step(LOOK).operation_result.error.code == "EpisodeDone"
        assert twin.step(INITIALIZE).task_id == "easy-task-2"

        harmed = episode.step({"service": "sqs", "operation": "DeleteQueue", "instance_id": "billing"})
        assert not lacking(harmed.violations[0], "kind resource message")
        assert episode.step(INITIALIZE).operation_result.error.message
        assert not episode.step({"service": "internal", "operation": "Skip"}).done
        assert episode.step(SUBMIT).done


def test_options_and_mistakes():
    assert not lacking(cloudenv.task_ids(), WRITTEN)
    aliases = [Episode(alias).observation.task_id for alias in ("task1", "task2", "task3")]
    assert aliases == ["waste-cleanup", "sla-rightsizing", "fleet-strategy"]
    with Episode(task="gen-repair-easy", keep_history=False, **OPTIONS) as episode:
        actions = cloudenv.reference_actions("gen-repair-easy", seed=1, split="test")
        seen = [episode.step(action) for action in [*actions, SUBMIT]]
        assert sum(each.reward for each in seen) == pytest.approx(0.98) and not episode.history
        assert (seen[0].current_pipeline_state, seen[0].violations, seen[0].reward_terms) == (None,) * 3
    with pytest.raises(CloudEnvError):
        Episode(TASK, view="all")
    with pytest.raises(TaskError):
        Episode("no-such-task")
    limits = Limits(action_bytes=999, action_depth=9, resources=0, stored_bytes=10**6, work=10**6)
    create = {"service": "sqs", "operation": "CreateQueue", "payload": {"QueueName": "q"}}
    assert Episode("sandbox", limits=limits).step(create).operation_result.error.code == "LimitExceeded"


def test_the_fields_of_an_action():
    assert not lacking(CloudAction.model_fields, ACTION)
    episode = Episode("easy-task-1")
    read = {"service": "s3", "instance_id": "reports", "payload": {"Key": "new"}, "region": "us-east-1"}
    write = read | {"operation": "put_object", "payload": {"Key": "new", "Body": {"base64": "aGk="}}}
    episode.step(write | {"intent": "Test", "reasoning": "To read it back"})
    assert episode.step(read | {"operation": "get-object"}).operation_result.result["Body"] == "hi"
    reader = {"operation": "GetObject", "principal_arn": "arn:aws:iam::123456789012:role/report-reader"}
    assert episode.step(read | reader).operation_result.error.code == "AccessDenied"


def test_a_fleet():
    from cloudenv.agents.analyst import briefing

    episode = Episode("waste-cleanup")
    assert "ebs-001" in briefing(episode.observation)
    fleet = episode.step({"action_type": "delete_volume", "target_id": "ebs-001"}).fleet
    assert fleet["savings_achieved"] == 50 and episode.observation.operation_result.result["calls"]
    tables = """instances volumes root_volumes databases database_snapshots caches streams tables nat_gateways
        addresses snapshots reservations other_resources current_monthly_spend resize_options spot_pricing
        ri_pricing unit_prices rules"""
    assert not lacking(fleet, tables)
    row = "critical tags sla_max_cpu dependencies dependents stateful uptime_days cpu_history_7d"
    assert not lacking(fleet["instances"][0], row)
    shorthands = """terminate delete_volume terminate_instance resize resize_instance convert_to_spot
        purchase_ri reserve skip submit"""
    episode = Episode("rightsize")
    instance = episode.observation.fleet["instances"][0]["instance_id"]
    for name in shorthands.split():
        twin = Episode("waste-cleanup") if name == "delete_volume" else episode.fork()
        action = {"action_type": name, "resource_id": "ebs-001" if name == "delete_volume" else instance}
        action |= {"new_type": "m5.large"} if name.startswith("resize") else {}
        assert twin.step(action).operation_result.error is None, name


def test_a_fleet_file_with_its_own_prices_and_load():
    Path("rates.csv").write_text("region;service;item;terms;usd\nus-east-1;ec2;m5.2xlarge;on-demand;0.5\n")
    rows = "".join(f"2026-01-{day:02}T00:00:00Z,{day}\n" for day in range(1, 21))
    Path("cpu.csv").write_text("timestamp,value\n" + rows, encoding="utf-16")
    instance = {"name": "api", "type": "m5.2xlarge", "cpu": {"csv": "cpu.csv"}, "sla_max_cpu": 70}
    fleet = {"levers": ["resize"], "families": ["m5"], "prices": "rates.csv", "instances": [instance]}
    task = {"format": 1, "id": "own", "difficulty": "easy", "max_steps": 9, "objective": "Save."}
    Path("own.yaml").write_text(yaml.safe_dump(task | {"rubric": "fleet-savings", "fleet": fleet}))
    assert Episode("own.yaml").observation.fleet["instances"][0]["monthly_cost"] == 360


def test_iam():
    from cloudenv.aws.support import supported
    from cloudenv.iam import (
        Policy,
        PolicyError,
        Principal,
        Request,
        context_keys,
        evaluate,
        request_context,
        requirements,
        simulate,
    )

    assert supported("sqs", "ListQueues") and not supported("s3", "WriteGetObjectResponse")
    queue = "arn:aws:sqs:us-east-1:123456789012:orders"
    deny = {"Statement": [{"Sid": "NoSends", "Effect": "Deny", "Action": "sqs:Send*", "Resource": queue}]}
    policy = Policy.parse(deny, source="policy p")
    request = Request(Principal.of_arn("arn:aws:iam::123456789012:role/app"), "sqs:SendMessage", queue)
    decision = evaluate(request, identity=[policy], resource=None, boundary=None, session=None)
    assert decision.verdict == "explicitDeny" and "identity-based policy" in decision.reason
    assert decision.statements[0].describe() == "statement 1 (NoSends) of policy p"
    with pytest.raises(PolicyError):
        Policy.parse({"Statement": [{"Effect": "Maybe"}]}, source="policy p")
    call = {"service": "s3", "operation": "ListObjectsV2", "params": {"Bucket": "b", "Prefix": "a/"}}
    needed = requirements(**call, region="us-east-1", account="123456789012")
    assert [tuple(pair) for pair in needed] == [("s3:ListBucket", "arn:aws:s3:::b")]
    assert "s3:prefix" in request_context(**call)
    asked = {
        "PolicyInputList": [json.dumps(deny)],
        "ActionNames": ["sqs:SendMessage"],
        "ResourceArns": [queue],
    }
    assert simulate(asked)["EvaluationResults"][0]["EvalDecision"] == "explicitDeny"
    deny["Statement"][0]["Condition"] = {"Bool": {"aws:SecureTransport": "false"}}
    assert "aws:SecureTransport" in str(context_keys([Policy.parse(deny, source="policy p")]))


def test_replay(trace, cli):
    header, step, *_ = map(json.loads, trace.read_text().splitlines())
    version = 2 if hasattr(cloudenv, "read_trace") else 1  # the two came in one release
    assert (header["format"], header["version"]) == ("cloudenv-trace", version)
    assert not lacking(header, "task seed options task_digest") | lacking(step, "step action observation")
    with cloudenv.replay(trace, step=1) as episode:
        episode.save("branch.jsonl")
    result = cli("replay", "branch.jsonl", "--json", "--out", "again.jsonl")
    keys = "events replayed matched differed skipped score replays bad_records details"
    assert (result.code, result.json["matched"], lacking(result.json, keys)) == (0, 1, set())
    assert Path("again.jsonl").read_text() == Path("branch.jsonl").read_text()

    Path("actions.json").write_text(json.dumps(fix()))
    assert cloudenv.replay("actions.json", task=TASK, seed=1, split="test").grade().score == 0.99
    flags = ["--task", TASK, "--seed", 1, "--split", "test"]
    assert cli("replay", "actions.json", *flags, "--json").json["score"] == 0.99
    assert cli("replay", "actions.json").code == 2
    log = EXAMPLES / "cloudtrail-fix.json"
    assert cli("replay", log, "--task", TASK, "--json").json["score"] == 0.99
    assert cli("report", log, *flags, "-o", "page.html").code == cli("report", trace).code == 0
    assert "<html" in Path("page.html").read_text() and Path("report.html").exists()

    trace.write_text(trace.read_text().replace('"reward": 0.99', '"reward": 0.5'))
    edited = cli("replay", trace)
    assert edited.code == 1 and "First difference: step 2" in edited.out
    with pytest.warns(UserWarning):
        cloudenv.replay(trace)


def test_graders_and_the_manifest(trace, script):
    manifest = yaml.safe_load((ROOT / "openenv.yaml").read_text())
    assert (manifest["app"], manifest["port"]) == ("cloudenv.server.app:app", 7860)
    assert manifest["action"]["class"] == "cloudenv.CloudAction"
    assert manifest["observation"]["class"] == "cloudenv.CloudObservation"
    assert not lacking([task["id"] for task in manifest["tasks"]], WRITTEN)
    for name in ("easy", "medium", "hard", "fleet"):
        grader = importlib.import_module(f"cloudenv.server.graders.{name}_grader")
        assert grader.grade(episode_or_trace_path=trace, task=TASK) == 0.99
        assert grader.grade(Episode(TASK)) == 0.01
        grade = json.loads(script(grader.__file__, trace, "--task", TASK))
        assert not lacking(grade, f"{GRADE} task_id seed split")


def test_the_commands_for_tasks(cli):
    assert TASK in cli("tasks").out and not lacking(
        [row["id"] for row in cli("tasks", "--json").json], WRITTEN
    )
    assert "faults" in cli("schema").out and cli("--help").code == 0
    Path("own.yaml").write_text(cli("export", "gen-repair-easy", "--seed", 7, "--split", "test").out)
    assert cli("run", "own.yaml", EXAMPLES / "thumbnails.yaml", "--json").json["mean_score"] == 0.99
    flags = ["--seed", 1, "--seeds", 1, "--split", "test"]
    assert cli("audit", "easy-task-2", *flags, "--workers", 1, "--json").json["passed"]
    assert not lacking(cli("transcripts", TASK, *flags, "--tools", "--no-analyst").json, "messages tools")


class Own:
    input_tokens, output_tokens = 7, 3

    def __init__(self, assignment):
        self.assignment = assignment

    def act(self, observation):
        from cloudenv.agents import SUBMIT, ProviderError

        assert (self.assignment.task_id, self.assignment.options.seed) == (observation.task_id, 0)
        if self.assignment.trial:
            raise ProviderError("down")
        return SUBMIT


def test_run(cli, monkeypatch):
    flags = [part for name, value in OPTIONS.items() for part in (f"--{name.replace('_', '-')}", value)]
    many = ["--seeds", 2, "--trials", 2, "--concurrency", 2, "--out", "out"]
    report = cli("run", "easy-task-1", *flags, *many, "--json").json
    assert not lacking(report, "episodes mean_score summary by_family by_difficulty")
    figures = "graded mean_score score_interval solve_rate pass_k violations steps input_tokens output_tokens"
    assert not lacking(report["summary"], figures) and report["summary"]["graded"] == 4
    assert not lacking(
        os.listdir("out"), "results.ndjson easy-task-1-seed1.jsonl easy-task-1-seed2-trial1.jsonl"
    )

    monkeypatch.syspath_prepend(EXAMPLES)
    for agent, task, score in [
        ("reference", "easy", 0.99),
        ("noop", "all", 0.01),
        ("random", TASK, 0.01),
        ("analyst", "unused-volumes", 0.99),
        ("own_agent:DenyRemover", "easy-task-1", 0.99),
    ]:
        assert cli("run", task, "--agent", agent, "--max-steps", 20, "--json").json["mean_score"] == score
    failed = cli("run", TASK, "--agent", f"{__name__}:Own", "--trials", 2, "--json")
    assert (failed.code, failed.json["summary"]["graded"], failed.json["summary"]["input_tokens"]) == (
        1,
        1,
        14,
    )
    # Starting these takes seconds, and their own tests do.
    assert "--workers and --ray cannot" in cli("run", TASK, "--workers", 2, "--ray", "auto").err


def test_a_run_from_python():
    from cloudenv.evaluation.play import Job
    from cloudenv.evaluation.runner import Run
    from cloudenv.evaluation.selection import assignments
    from cloudenv.evaluation.summary import summarise
    from cloudenv.models import Options

    assert len(assignments(["generated"], Options(), seeds=2)) >= 24
    jobs = [Job("reference", each) for each in assignments(["easy-task-1"], Options(), seeds=2)]
    assert summarise(Run(jobs).finish()).mean_score == 0.99
    pytest.importorskip("ray")
    from cloudenv.integrations.ray import on_ray

    inspect.signature(Run(jobs).finish).bind(partial(on_ray, address="auto"))
    inspect.signature(on_ray).bind_partial(address="auto")


def test_the_llm_agent(cli, model, script):
    model.replies = [fix()]
    flags = ["--base-url", model.url, "--model", "mine", "--tools", "--no-analyst", "--retries", 1]
    result = cli("run", TASK, "--agent", "llm", *flags, "--temperature", 0, "--max-tokens", 99, "--json")
    assert result.json["mean_score"] == 0.99 and model.requests[0]["model"] == "mine"
    model.replies = fix()
    start, step, end = script(ROOT / "inference.py", TASK).splitlines()
    assert start == f"[START] task={TASK} env=cloudenv model=scripted"
    assert re.fullmatch(r"\[STEP\] step=1 action=\{.*\} reward=0.99 done=true error=null", step)
    assert end == "[END] success=true steps=1 score=0.990 rewards=0.99"


def test_gymnasium(script):
    gymnasium = pytest.importorskip("gymnasium")
    assert script(EXAMPLES / "gymnasium_loop.py").endswith("score 0.99\n")
    with gymnasium.make("cloudenv.integrations.gymnasium:CloudEnv-v0", task=TASK, view="blind") as env:
        observation, info = env.reset(seed=7, options={"task": "easy-task-1", "max_steps": 1})
        assert (json.loads(observation)["task_id"], info["seed"]) == ("easy-task-1", 7)
        _, reward, terminated, truncated, info = env.step(LOOK)
        assert (reward, terminated, truncated, lacking(info, GRADE)) == (0, False, True, set())
        assert isinstance(env.unwrapped.episode, Episode)


def test_trl():
    from cloudenv.integrations.trl import CloudToolEnv, dataset_rows

    (row,) = dataset_rows([TASK], seeds=range(1))
    assert not lacking(row, "prompt task_id seed")
    env = partial(CloudToolEnv, view="blind")()
    env.reset(**row)
    env.act(**fix()[0])
    assert env.get_reward() == env.episode.grade().score == 0.99


def test_inspect():
    pytest.importorskip("inspect_ai")
    from cloudenv.integrations.inspect import cloudenv_task

    task = cloudenv_task(tasks=TASK, seed=1, seeds=2, split="test", view="blind", max_steps=9, analyst=False)
    assert len(task.dataset) == 2


def test_exec(cli):
    program = """if True:
        import boto3, os
        assert os.environ["AWS_ENDPOINT_URL"].startswith("http://127.0.0.1:") and os.environ["CLOUDENV_OBJECTIVE"]
        assert {"AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "AWS_DATA_PATH"} <= set(os.environ)
        boto3.client("sqs", endpoint_url=os.environ["AWS_ENDPOINT_URL"]).list_queues()
        open(os.environ["CLOUDENV_REPORT"], "w").write("I only looked.")
        raise SystemExit(3)
    """
    flags = ["--seed", 1, "--split", "test", "--max-steps", 9, "--out", "run.jsonl", "--json"]
    result = cli("exec", TASK, *flags, "--", sys.executable, "-c", program)
    assert result.code == 3 and not lacking(json.loads(result.out.splitlines()[-1]), GRADE)
    assert all(text in Path("run.jsonl").read_text() for text in ("ListQueues", "I only looked."))


def test_mcp():
    from mcp import ClientSession, StdioServerParameters
    from mcp.client.stdio import stdio_client

    flags = ["--seed", "1", "--split", "test", "--view", "blind", "--max-steps", "9", "--out", "run.jsonl"]
    server = StdioServerParameters(command=CLOUDENV[0], args=[*CLOUDENV[1:], "mcp", TASK, *flags])
    server.env = {"PYTHONPATH": str(ROOT)}
    root = {"region": "us-east-1", "principal_arn": "arn:aws:iam::123456789012:root", "reasoning": "Mend"}

    async def play():
        async with stdio_client(server, sys.__stderr__) as streams, ClientSession(*streams) as session:
            assert "processor" in (await session.initialize()).instructions
            for tool, arguments in [
                ("describe_operation", LOOK),
                ("describe_operation", {"service": "sqs"}),
                ("get_state", {}),
                ("call_aws", fix()[0] | root),
            ]:
                assert not (await session.call_tool(tool, arguments)).isError
            return (await session.call_tool("submit", {"reasoning": "Done."})).structuredContent

    assert asyncio.run(play())["score"] == 0.99 and Path("run.jsonl").exists()


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    traces = tmp_path_factory.mktemp("traces")
    flags = (
        "--host 127.0.0.1 --port 0 --workers 1 --max-episodes 9 --idle-timeout 99 --token word --no-viewer"
    )
    command = [*CLOUDENV, "serve", *flags.split(), "--traces", traces]
    with subprocess.Popen(command, cwd=ROOT, stderr=subprocess.PIPE, text=True) as server:
        try:
            yield (
                next(found[0] for line in server.stderr if (found := re.search(r"http://\S+", line))),
                traces,
            )
        finally:
            server.terminate()


def test_the_http_routes(served):
    url, traces = served
    with httpx.Client(base_url=url, timeout=60, trust_env=False) as http:
        assert (http.get("/health").status_code, http.get("/tasks").status_code) == (200, 401)
        http.headers["Authorization"] = "Bearer word"
        for route in ("/tasks", "/schema", "/metadata", "/docs", "/cloudenv/splits"):
            assert http.get(route).status_code == 200, route
        assert http.get("/").status_code == 404
        arguments = {
            "tasks": {},
            "num_tasks": {},
            "task": {"index": 0},
            "task_range": {"start": 0, "stop": 2},
        }
        for route, more in arguments.items():
            assert http.post(f"/cloudenv/{route}", json={"split": "test"} | more).status_code == 200, route

        reply = http.post("/reset", json={"task_id": TASK, "end_on_solve": False, **OPTIONS}).json()
        assert not lacking(reply, "observation reward done episode_id")
        episode = {"episode_id": reply["episode_id"]}
        assert http.post("/step", json={"action": fix()[0] | episode}).json()["reward"] == 0.98
        assert not lacking(
            http.get("/state", params=episode).json(), "episode_id step_count task_id done grade"
        )
        assert http.get("/grade", params=episode).json()["score"] == 0.99
        assert http.get("/credentials", params=episode).json()["AWS_ENDPOINT_URL"].startswith(url)
        assert http.get("/trace", params=episode).text == next(traces.glob(f"{TASK}-*.jsonl")).read_text()

        assert (
            http.post("/reset", json={"difficulty": "hard", "episode_id": "own"}).json()["episode_id"]
            == "own"
        )
        assert (
            http.post("/step", json={"action": INITIALIZE}).json()["observation"]["task_id"] == "easy-task-2"
        )
        for route, body, status in [
            ("/reset", {"view": "all"}, 422),
            ("/reset", {"task_id": "none"}, 404),
            ("/reset", {"episode_id": "own"}, 409),
            ("/step", {"action": LOOK}, 409),
        ]:
            refusal = http.post(route, json=body)
            assert (refusal.status_code, "detail" in refusal.json()) == (status, True)


def test_the_client(served, cli, model, script, monkeypatch):
    from cloudenv.client import CloudEnv

    url, _ = served

    async def play():
        async with CloudEnv(url, token="word") as env:
            assert (await env.reset(task_id=TASK, seed=0)).observation.objective
            result = await env.step(fix()[0])
            assert (result.observation.operation_result.status, result.reward) == ("success", 0.99)
            assert result.done and (await env.state()).task_id == TASK
            return await env.grade()

    assert asyncio.run(play()).score == 0.99
    monkeypatch.setenv("CLOUDENV_TOKEN", "word")
    assert cli("run", TASK, "--url", url, "--json").json["mean_score"] == 0.99
    monkeypatch.setenv("ENV_BASE_URL", url)
    model.replies = fix()
    assert "score=0.990" in script(ROOT / "inference.py", TASK)


def test_a_server_in_this_process(cli, monkeypatch):
    from cloudenv.client import CloudEnv
    from cloudenv.server.app import app
    from cloudenv.server.local import local_server

    assert "/reset" in app.openapi()["paths"]
    with local_server() as url, CloudEnv(url).sync() as env:
        env.reset(task_id=TASK)
        assert env.step(CloudAction(**fix()[0])).done and env.grade().score == 0.99
    assert cli("run", TASK, "--serve", "--json").json["mean_score"] == 0.99
    for name in ("MAX_EPISODES", "IDLE_TIMEOUT", "VIEWER"):
        with monkeypatch.context() as patched:
            patched.setenv(f"CLOUDENV_{name}", "nonsense")
            assert name.lower() in cli("serve", "--port", 0).err
