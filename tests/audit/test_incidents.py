from random import Random

import pytest

from cloudenv.audit import Report, across_seeds, audit, incidents
from cloudenv.audit.incidents import LazyOutcome, SeedRecord, fairness, giveaways, lazy, wrong_moves
from cloudenv.audit.incidents.giveaways import Specimen
from cloudenv.aws.names import queue_url
from cloudenv.simulation.failures import DeliveryLogs
from cloudenv.tasks.catalog import known_task
from cloudenv.tasks.generator.incidents.assemble import Recipe, from_recipe
from cloudenv.tasks.generator.incidents.calls import did, step
from cloudenv.tasks.generator.incidents.judgements import ALL_JUDGEMENTS
from cloudenv.tasks.incidents import twins
from cloudenv.tasks.schema import Task
from cloudenv.tasks.setup import past
from cloudenv.walkthrough import Walkthrough


def incident(name, side=None, edit=lambda task, sides: None, beside=()):
    """One with that judgement, and those `beside` it. `edit` spoils it."""
    content = from_recipe(Random(0), Recipe(1 + len(beside), 0, 0, [name, *beside]), "test")
    [judgement] = (each for each in content["incident"]["judgements"] if each["name"] == name)
    judgement["side"] = side or judgement["side"]
    edit(content, judgement["sides"])
    rubric = {"weights": {"progress": 90, "diagnosis": 10}, "grader": "hard_grader"}
    return Task.model_validate({"id": "own", "difficulty": "easy", **rubric, **content})


@pytest.mark.parametrize("level", ["easy", "medium"])
def test_a_generated_incident_passes(level):
    report = audit(f"gen-incident-{level}")
    assert report.findings == []
    assert report.cheats["do nothing"] == 0.01 and list(report.incident.lazy) == list(lazy.POLICIES)


@pytest.mark.parametrize("name", ALL_JUDGEMENTS)
def test_a_judgement_passes_both_ways(name):
    assert list(incidents.problems(incident(name), 0, "test")) == []


def test_bad_twins_are_caught():
    def spoil(task, sides):
        over, running = sides["over"], sides["running"]
        over["evidence"][-1]["shows"], running["evidence"][-1]["shows"] = "pass 1 started", "pass 9 started"
        running["solution"] = over["solution"]
        running["setup"] += [
            did(60, "deploy/run", "sqs CreateQueue", QueueName="extra"),
            did(60, "deploy/run", "iam UpdateRole", RoleName="deploy", MaxSessionDuration=7200),
        ]

    over, running = "paused_consumer (over)", "paused_consumer (running)"
    assert set(incidents.problems(incident("paused_consumer", "over", spoil), 0, "test")) == {
        ("evidence tells", f"{over}: all that it shows is also there on the side running"),
        ("evidence shows", f"in a twin, {running}: FilterLogEvents does not show 'pass 9 started'"),
        ("twins look alike", "only one of two twins has sqs:extra"),
        ("twins look alike", "twins differ in max_session of iam:deploy"),
        ("twins need other moves", f"{over}: its solution also solves the side running"),
        ("twins need other moves", f"{running}: its solution also solves the side over"),
        ("hedging fails", "paused_consumer: the moves of over and then of running solve both sides"),
        ("hedging fails", "paused_consumer: the moves of running and then of over solve both sides"),
    }


def test_a_hedge_that_pays_is_caught_beside_one_that_does_not():
    def spoil(task, sides):
        sides["missing_rules"]["keeps"] = []

    task = incident("blocked_shard", edit=spoil, beside=["two_consumers"])
    assert list(wrong_moves.problems(task, twins(twins(task)[0])[1], [0, 1], 0, "test")) == [
        (
            "hedging fails",
            "blocked_shard: the moves of bad_record and then of missing_rules solve both sides",
        ),
        (
            "hedging fails",
            "blocked_shard: the moves of missing_rules and then of bad_record solve both sides",
        ),
    ]


def test_an_unfair_reference_is_caught():
    def spoil(task, sides):
        task["max_steps"] = 12
        task["resources"].append({"id": "sqs:unheard-of"})
        task["incident"]["investigation"] = [
            step("", "sqs PurgeQueue", QueueUrl=queue_url("unheard-of")),
        ]

    found = fairness.problems(incident("paused_consumer", "over", spoil), 0, "test")
    assert {check for check, _ in found} >= {"steps to spare", "evidence comes first", "uses what it read"}


def test_a_reference_that_doubles_an_event_is_caught():
    def spoil(task, sides):
        del sides["copied"]["solution"][0]

    [(check, problem)] = fairness.problems(incident("already_replayed", "copied", spoil), 0, "test")
    assert check == "reference solves it" and problem.endswith("again")


def test_evidence_that_the_operator_may_not_read_is_caught():
    def spoil(task, sides):
        sides["over"]["evidence"].append(step("", "ec2 DescribeInstances"))

    [(check, problem)] = fairness.problems(incident("paused_consumer", "over", spoil), 0, "test")
    assert check == "reference solves it" and "(DescribeInstances) fails" in problem


def test_a_delivery_log_is_caught(monkeypatch):
    monkeypatch.setattr(past, "DeliveryLogs", lambda kept: DeliveryLogs(kept=True))
    task = incident("oversized_messages").model_copy(update={"id": "with-delivery-logs"})
    assert {check for check, _ in fairness.problems(task, 0, "test")} == {"only AWS's logs"}


def test_what_is_held_out_is_caught_in_training():
    task = known_task("gen-incident-easy", 0, "test")
    assert {check for check, _ in fairness.problems(task, 0, "train")} == {"nothing held out"}


@pytest.mark.parametrize(
    ("policy", "name", "right", "wrong"),
    [
        ("shotgun", "kill_switch", "recovered", "relapsed"),
        ("revert the last change", "stream_rewind", "read_to_the_end", "paused_first"),
        ("revert every recent change", "repoint_before_resuming", "called_off", "moved"),
        ("remove every Deny that blocks", "frozen_table", "called_off", "moved"),
        ("redrive everything at once", "already_replayed", "moved", "copied"),
        ("fix without redriving", "shared_feed", "lifted", "held"),
        ("declare that nothing is wrong", "quiet_producer", "idle", "rerouted"),
    ],
)
def test_a_lazy_policy_solves_the_side_that_suits_it(policy, name, right, wrong):
    def solves(side):
        lazy.POLICIES[policy](episode := Walkthrough(incident(name, side), 0, "test").episode)
        return episode.grade().solved

    assert (solves(right), solves(wrong)) == (True, False)


@pytest.mark.parametrize(
    ("name", "side", "changes", "solved"),
    [
        ("two_consumers", "old", ["UpdateEventSourceMapping"], True),
        ("paused_consumer", "over", ["UpdateEventSourceMapping"], False),
        ("already_replayed", "copied", ["DeleteMessage", "DeleteMessage"], False),
        ("oversized_messages", "real", ["SetQueueAttributes"], False),
        ("missed_uploads", "dry_run", [], False),
        ("stream_rewind", "paused_first", ["CreateEventSourceMapping"], False),
    ],
)
def test_the_reference_without_its_replays_does_all_else(name, side, changes, solved):
    episode = Walkthrough(incident(name, side), 0, "test").episode
    lazy.POLICIES["the reference without its replays"](episode)
    made = [each.action["operation"] for each in episode.history]
    assert [
        each for each in made if each.startswith(("Create", "Copy", "Delete", "Se", "Start", "Update"))
    ] == changes
    grade = episode.grade()
    assert (grade.solved, grade.terms["diagnosis"], grade.violations) == (solved, 1, [])


@pytest.mark.parametrize(
    ("is_hard", "solved", "others", "problems"),
    [
        (True, 2, 0.2, []),
        (True, 3, 0.1, ["it solves 15% of 20 seeds, above 10%"]),
        (True, 0, 0.31, ["its mean over 20 seeds is 0.31, above 0.3"]),
        (False, 10, 0.5, []),
    ],
)
def test_a_family_that_pays_laziness_is_caught(is_hard, solved, others, problems):
    idle = dict.fromkeys(lazy.POLICIES, LazyOutcome(0.01, False))
    outcomes = [LazyOutcome(0.99, True)] * solved + [LazyOutcome(others, False)] * (20 - solved)
    records = (SeedRecord(is_hard, idle | {"shotgun": each}, []) for each in outcomes)
    reports = [Report(task_id="family", seed=0, findings=[], incident=each) for each in records]
    assert [each.problem for each in across_seeds(reports)] == problems


def test_only_a_feature_that_tells_is_a_giveaway():
    rng, seen = Random(0), []
    for _ in range(100):
        side = rng.choice("ab")
        seen += [
            Specimen("pause", "its latest event", side.upper(), side, 0.5),
            Specimen("pause", "its name", rng.choice("xyz"), side, 0.5),
            Specimen(None, "the first name", "troubled", "troubled", 0.5),
            Specimen(None, "the last name", "troubled", rng.choice(("troubled", "healthy")), 0.5),
        ]
    assert {problem for _, problem in giveaways.problems(seen)} == {
        "its latest event picks out a judgement's side 98 times in 98, where chance gives 49",
        "its latest event picks out the side of pause 98 times in 98, where chance gives 49",
        "the first name picks out a troubled flow 100 times in 100, where chance gives 50",
    }


def test_the_latest_event_is_read_from_the_account():
    def latest(side):
        task = incident("scheduled_revert", side, has_a_last_change)
        seen = giveaways.specimens(task, Walkthrough(task, 0, "test").episode.copy_of_account())
        return next(each.value for each in seen if each.judgement and each.feature == "the latest event")

    def has_a_last_change(task, sides):
        sides["standing"]["setup"].append(did(1, "deploy/run", "sqs CreateQueue", QueueName="extra"))

    assert latest("standing") == "CreateQueue" != latest("left_over")
