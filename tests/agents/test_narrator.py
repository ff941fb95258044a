import cloudenv
from cloudenv.agents.llm import narrator as narration
from cloudenv.agents.llm.narrator import MAX_CHANGES, MAX_RESULT, MAX_STATE, Narrator
from cloudenv.models import CloudObservation, Edge, Node, OperationResult, PipelineState


def observe(**fields):
    return CloudObservation(
        task_id="t", episode_id="e", step_count=1, max_steps=9, objective="Mend it.", **fields
    )


def chain(length, broken=(), setting="a"):
    config = {"setting": setting * 400}
    nodes = [
        Node(id=f"sqs:q{i}", service="sqs", name=f"q{i}", arn=f"arn:q{i}", config=config, monthly_cost=0)
        for i in range(length + 1)
    ]
    edges = [
        Edge(
            source=f"sqs:q{i}",
            target=f"sqs:q{i + 1}",
            action="sqs:SendMessage",
            delivers=i not in broken,
            valid=i not in broken,
            reason="denied" if i in broken else None,
        )
        for i in range(length)
    ]
    return PipelineState(nodes=nodes, edges=edges, valid_ratio=0, monthly_cost=0)


def test_a_large_account_is_cut_but_keeps_what_is_broken():
    text = Narrator().opening(observe(current_pipeline_state=chain(1000, broken={990})))
    assert len(text) < MAX_STATE + 200
    assert "BROKEN sqs:q990 -> sqs:q991 (sqs:SendMessage): denied" in text
    assert "sqs:q991 arn:q991" in text
    assert "more lines; read them with AWS calls" in text


def test_a_step_tells_only_what_changed():
    narrator = Narrator()
    narrator.opening(observe(current_pipeline_state=chain(3, broken={1})))
    assert narrator.update(observe(current_pipeline_state=chain(2))).splitlines() == [
        "success",
        "Changed:",
        "gone: sqs:q2 -> sqs:q3 (sqs:SendMessage)",
        "gone: sqs:q3",
        "ok sqs:q1 -> sqs:q2 (sqs:SendMessage)",
        "Steps used: 1 of 9.",
    ]
    assert narrator.update(observe(current_pipeline_state=chain(2))) == "success\nSteps used: 1 of 9."


def test_long_results_and_many_changes_are_trimmed():
    narrator = Narrator()
    narrator.opening(observe(current_pipeline_state=chain(500)))
    result = OperationResult(
        service="s3", operation="GetObject", status="success", result={"Body": "x" * 10**6}
    )
    text = narrator.update(observe(operation_result=result, current_pipeline_state=chain(500, setting="b")))
    assert len(text) < MAX_RESULT + MAX_CHANGES + 300
    assert "more characters" in text


def test_a_fleet_names_its_columns_once():
    fleet = {"volumes": [{"volume_id": f"vol-{i}", "size_gb": i} for i in range(2)], "savings_achieved": 0}
    text = Narrator(analyst=False).opening(observe(fleet=fleet))
    assert 'savings_achieved: 0\nvolumes, as ["volume_id","size_gb"]:\n["vol-0",0]\n["vol-1",1]' in text


def test_a_briefing_that_is_too_long_keeps_some_of_every_section(monkeypatch):
    observation = cloudenv.Episode("rightsize").observation
    without = Narrator(analyst=False).opening(observation)
    monkeypatch.setattr(narration, "MAX_BRIEFING", 800)
    text = Narrator(analyst=True).opening(observation)
    assert len(text) - len(without) < 950
    assert all(part in text for part in ("Advice for", "SLA arithmetic", "Eligibility", "more lines"))
