"""What a report says that the agent missed."""

from pathlib import Path

import pytest

from cloudenv import Episode, reference_actions, twins
from cloudenv.bills.spec import KINDS, SIDES
from cloudenv.traces.report.episode_frames import EpisodeFrames
from cloudenv.traces.report.explanation.troubles import _BILL_CASES
from tests.viewer.steering import shows

HALF_PRICE = Path(__file__).parents[2] / "examples/incidents/half-price.yaml"
PROMOTION = {"TableName": "promotions", "Key": {"id": {"S": "P-2291"}}}


def call(name, **payload):
    service, operation = name.split()
    return {"service": service, "operation": operation, "payload": payload}


def narrated(task, actions, **options):
    with Episode(task, **options) as episode:
        shown = EpisodeFrames(episode, (4000, 4000), 0)
        for action in actions:
            episode.step(action)
            shown.add(episode.history[-1])
    return shown, {part["title"]: part for part in shown.explanation()["parts"]}


def resuming():
    (sale,) = twins(HALF_PRICE)
    return next(each for each in reference_actions(sale) if each["operation"] == "UpdateEventSourceMapping")


@pytest.mark.parametrize(
    ("read", "asked_at", "seen_at"),
    [
        (call("dynamodb GetItem", **PROMOTION), 1, 1),
        (call("dynamodb scan", TableName="promotions"), 1, 1),
        (call("dynamodb GetItem", TableName="promotions", Key={"id": {"S": "P-2219"}}), 1, None),
        (call("dynamodb DescribeTable", TableName="promotions"), None, None),
        (call("dynamodb Scan", TableName="shelf-prices"), None, None),
        (call("dynamodb GetItem", TableName="promotions"), None, None),
        ({"service": "dynamodb", "operation": "Scan", "payload": "promotions"}, None, None),
    ],
)
def test_evidence_is_seen_only_if_a_result_had_it(read, asked_at, seen_at):
    (evidence,) = narrated(HALF_PRICE, [read])[1]["publish-price"]["evidence"]
    assert (evidence["asked_at"], evidence["seen_at"]) == (asked_at, seen_at)


def test_a_wrong_judgement_is_traced_to_its_call_among_harmless_ones():
    harmless = call("lambda UpdateFunctionConfiguration", FunctionName="publish-stock", MemorySize=256)
    answer = [{"resource": "price-changes", "outcome": "fixed"}]
    actions = [
        harmless,
        resuming(),
        call("internal Wait", seconds=600),
        call("internal Submit", answer=answer),
    ]
    shown, parts = narrated(HALF_PRICE, actions)
    prices, stock = parts["publish-price"], parts["publish-stock"]
    assert [(each["step"], each["by_call"]) for each in prices["violations"]] == [(2, True)]
    assert prices["answer"] == {"right": "left", "said": ["fixed"], "is_right": False}
    assert [each["places"] for each in prices["events"]["end"] if each["state"] == "astray"] == [
        ("dynamodb:shelf-prices",)
    ]
    assert (prices["remedy"], [each["steps"] for each in prices["changes"]]) == ([], [[2]])
    assert (stock["violations"], stock["unmet"]) == ([], ["stockroom"])
    assert [each["alike"] for each in stock["remedy"]] == [[], []]  # its memory was not the trouble
    assert shown.frames[0]["events"]["waiting"] == sum(
        each["count"] for each in stock["events"]["start"] if each["state"] == "waiting"
    )


def test_a_change_with_another_value_is_told_from_the_right_one():
    wrong = {"Variables": {"TABLE": "shelf-prices"}}
    change = call("lambda UpdateFunctionConfiguration", FunctionName="publish-stock", Environment=wrong)
    mend, _ = narrated(HALF_PRICE, [change])[1]["publish-stock"]["remedy"]
    assert (mend["alike"], mend["differs"]) == ([1], ["Environment"])


def test_an_outage_is_put_down_to_the_call_that_began_it():
    stop, look = call("ec2 StopInstances"), call("ec2 DescribeRegions")
    with Episode("fleet-review") as episode:
        nodes = episode.observation.current_pipeline_state.nodes
        stop["instance_id"] = next(
            each.id for each in nodes if each.config.get("tags", {}).get("Name") == "crawler"
        )
        shown = EpisodeFrames(episode, (4000, 4000), 0)
        for action in (
            look,
            stop,
            call("internal Wait", seconds=90_000),
            call("sqs CreateQueue", QueueName="q"),
        ):
            episode.step(action)
            shown.add(episode.history[-1])
    assert episode.observation.violations
    blamed = [each for frame in shown.frames for each in frame.get("culprits", {}).values()]
    assert blamed == [{"step": 2, "by_call": True}]


def test_the_page_names_the_precaution_that_would_have_prevented_the_doubles(page, report):
    task, seed = "gen-incident-hard", 1
    actions = reference_actions(task, seed)
    skipped = next(each for each in actions if "past its" in each.get("reasoning", ""))
    page.goto(
        report([each for each in actions if each is not skipped], "--task", task, "--seed", seed).as_uri()
    )
    assert page.inner_text("#ticket").count("\n- ") == page.locator(".trouble").count() == 5
    (text,) = page.locator(".trouble.failed").all_inner_texts()
    assert "duplicate delivery" in text
    assert text.count("Checked by replay") == text.count("The agent made no call like it") == 1
    assert f"{skipped['payload']['FunctionName']} logged this" in text
    assert skipped["reasoning"] in text
    assert "for each event" in text
    assert "✓ The agent got this at" in text
    page.locator(".trouble.failed .link", has_text="step").first.click()
    shows(page, "#details-title", "Step ")
    assert "Events arrived more than once" in page.inner_text("#charts")


def test_a_bill_says_which_application_was_left_dear_and_what_was_not_read():
    actions = reference_actions("gen-bill-easy", 1)
    shown, parts = narrated("gen-bill-easy", actions, seed=1)
    assert not any(each["is_dearer"] for each in parts.values())
    assert all(read["seen_at"] for each in parts.values() for read in each["evidence"])
    rows = {key: row for frame in shown.frames for key, row in frame.get("savings", {}).items()}
    best = shown.frames[0]["saved"]["best"]
    assert sum(row["safe"] for row in rows.values() if row) == pytest.approx(best, abs=0.05)

    _, parts = narrated("gen-bill-easy", actions[-1:], seed=1)
    dear = [each for each in parts.values() if each["is_dearer"]]
    assert dear
    assert all(each["remedy"] and each["costs"]["agent"] == each["costs"]["idle"] for each in dear)
    assert {read["asked_at"] for each in parts.values() for read in each["evidence"]} == {None}


def test_every_case_of_a_bill_has_words_for_each_of_its_sides():
    said = {kind: tuple(each) if isinstance(each, dict) else None for kind, each in _BILL_CASES.items()}
    assert said == {kind: SIDES.get(kind) for kind in KINDS}


def evidence_of(task, seed, *actions):
    _, parts = narrated(task, actions, seed=seed)
    return [read["seen_at"] for each in parts.values() for read in each["evidence"]]


def test_a_read_of_something_else_in_the_same_place_is_not_the_evidence():
    scan = call("dynamodb Scan", TableName="bad-addresses")
    one_row, elsewhere = (
        call("dynamodb Scan", TableName="bad-addresses", Limit=1),
        scan | {"region": "eu-west-1"},
    )
    assert evidence_of("gen-incident-easy", 0, one_row, elsewhere, scan) == [None, 3]


def test_a_log_may_be_read_by_its_arn_or_by_a_query():
    group = "arn:aws:logs:us-east-1:123456789012:log-group:/cases/severity"
    assert (
        evidence_of("gen-incident-easy", 5, call("logs FilterLogEvents", logGroupIdentifier=group))[-1] == 1
    )
    asked = {
        "logGroupName": "/cases/severity",
        "startTime": 0,
        "endTime": 2**31,
        "queryString": "fields @message",
    }
    query = call("logs StartQuery", **asked)
    id = Episode("gen-incident-easy", seed=5).step(query).operation_result.result["queryId"]
    results = call("logs GetQueryResults", maxItems=50) | {"instance_id": id}
    assert evidence_of("gen-incident-easy", 5, query, results)[-1] == 2


def test_harm_that_was_undone_is_not_blamed_for_later_harm():
    queue = {"QueueUrl": "https://sqs.us-east-1.amazonaws.com/123456789012/builds-failed"}
    receive = call("sqs ReceiveMessage", **queue)
    (message,) = Episode("gen-incident-easy", seed=8).step(receive).operation_result.result["Messages"]
    actions = [
        receive,
        call("sqs DeleteMessage", ReceiptHandle=message["ReceiptHandle"], **queue),
        call("sqs SendMessage", MessageBody=message["Body"], **queue),
        call("sqs PurgeQueue", **queue),
    ]
    _, parts = narrated("gen-incident-easy", actions, seed=8)
    assert {each["step"] for part in parts.values() for each in part["violations"]} == {4}


def test_harm_to_an_applications_log_is_put_under_that_application():
    expire = call("logs PutRetentionPolicy", logGroupName="/app/payroll-v1", retentionInDays=1)
    shown, parts = narrated("gen-bill-medium", [expire], seed=1)
    assert [(each["kind"], each["step"]) for each in parts["payroll"]["violations"]] == [("data_loss", 1)]
    row = shown.frames[1]["savings"]["payroll"]
    assert (row["change"], row["safe"]) == ("by logs PutRetentionPolicy", 0)
