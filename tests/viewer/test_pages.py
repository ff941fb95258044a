"""Both pages, in headless Chromium."""

import json
import re
import subprocess
import sys
from itertools import combinations
from pathlib import Path

import pytest

from cloudenv import Episode, reference_actions

ROOT = Path(__file__).parents[2]
MARKUP = "</script><!--<img src=x onerror=alert(1)>$data"


def shows(page, selector, text):
    page.locator(selector).filter(has_text=text).first.wait_for()


def test_a_cloudtrail_fix_is_seen_to_heal_by_keyboard(page, report):
    path = report(ROOT / "examples/cloudtrail-fix.json", "--task", "medium-task-1")
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(path.as_uri())
    assert "0.99 ✓ solved" in page.inner_text("#figures")
    assert page.locator(".edge.broken").count() == 0

    page.press("#slider", "Home")
    assert re.search("Broken: processor → orders.*not authorized", page.inner_text("#broken"), re.S)
    assert page.locator(".edge.broken text").text_content() == "✕ 1"
    lefts = [
        page.locator(".node", has_text=name).bounding_box()["x"]
        for name in ("uploads", "processor", "orders")
    ]
    assert lefts[0] < lefts[1] < lefts[2]

    page.focus("#calls [aria-current]")
    for key in ("End", "ArrowUp", "ArrowUp"):
        page.keyboard.press(key)
    assert "iam PutRolePolicy" in page.inner_text("#call-title")
    assert "Repaired at step 7" in page.inner_text("#broken")
    page.locator(".node", has_text="processor").press("Enter")
    assert "IAM role processor-role" in page.inner_text("#details")
    assert requests == [path.as_uri()]


def test_markup_shows_as_text_and_harm_as_a_violation(page, report):
    tags = [{"Key": "Name", "Value": MARKUP}]
    volume = {"AvailabilityZone": "us-east-1a", "Size": 20}
    volume["TagSpecifications"] = [{"ResourceType": "volume", "Tags": tags}]
    variables = {"FunctionName": "processor", "Environment": {"Variables": {"SERVICE_URL": MARKUP}}}
    actions = [
        {"service": "ec2", "operation": "CreateVolume", "payload": volume, "reasoning": MARKUP},
        {"service": "lambda", "operation": "UpdateFunctionConfiguration", "payload": variables},
        {"service": "sqs", "operation": "DeleteQueue", "instance_id": "billing"},
        {"service": MARKUP, "operation": 7},
    ]
    page.goto(report(actions, "--task", "medium-task-1").as_uri())
    assert "sqs:billing" in page.inner_text("#violations")
    for panel in ("#resources", "#broken", "#call-title"):
        assert MARKUP in page.inner_text(panel)
    page.fill("#slider", "1")
    assert page.inner_text("#call").count(MARKUP) == 3  # the reasoning, the request and the result
    assert "None so far" in page.inner_text("#violations")
    assert page.locator("img").count() == 0


def test_over_200_resources_are_all_there_and_none_overlap(page, report):
    with Episode("gen-mixed-expert") as episode:
        state = episode.observation.current_pipeline_state
    page.goto(report(reference_actions("gen-mixed-expert"), "--task", "gen-mixed-expert").as_uri())
    page.press("#slider", "Home")
    assert page.locator(".node, #resources button").count() == len(state.nodes) > 200
    assert page.locator(".edge.broken").count() == sum(not edge.valid for edge in state.edges) > 0
    boxes = page.locator(".node rect").evaluate_all("all => all.map(e => e.getBoundingClientRect().toJSON())")
    assert min(box["height"] for box in boxes) >= 30
    for a, b in combinations(boxes, 2):
        assert abs(a["x"] - b["x"]) >= a["width"] or abs(a["y"] - b["y"]) >= a["height"]


@pytest.fixture(scope="module")
def url(browser):
    flags = ["--port", "0", "--workers", "2", "--token", "secret", "--max-episodes", "2"]
    command = [sys.executable, "-m", "cloudenv", "serve", *flags]
    with subprocess.Popen(command, cwd=ROOT, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield re.search(r"http://\S+", process.stderr.readline())[0]
        finally:
            process.terminate()


def start(page, task, button="#start"):
    page.select_option("#task", task)
    page.click(button)
    shows(page, "h1", task)


def choose(page, service, operation):
    page.select_option("#service", service)
    page.select_option("#operation", operation)


def test_visitors_play_their_own_episodes_behind_a_token_on_two_workers(page, context, url, cli):
    other = context.new_page()
    for tab in (page, other):
        tab.goto(url)
        start(tab, "medium-task-1")

    (fix,) = reference_actions("medium-task-1")
    choose(page, fix["service"], fix["operation"])
    for name, value in fix["payload"].items():
        page.fill(f"#required-fields [name={name}]", value)
    page.fill("#reasoning", MARKUP)
    page.press("#reasoning", "Enter")
    shows(page, "#figures", "0.99 ✓ solved")
    assert MARKUP in page.inner_text("#call")
    with page.expect_download() as download:
        page.click("#download")
    replayed = cli("replay", download.value.path(), "--json").json
    assert (replayed["matched"], replayed["score"]) == (1, 0.99)

    choose(other, "sqs", "CreateQueue")
    other.fill("[name=QueueName]", "mine")
    other.click("#more summary")
    other.fill("[name=Attributes]", "{")
    other.click("#send")
    shows(other, "#form-problem", "Attributes is not JSON")
    other.fill("[name=Attributes]", json.dumps({"DelaySeconds": "5"}))
    other.click("#send")
    shows(other, "#resources", "mine")
    assert "Step 1 of 1" in other.inner_text("#position")
    assert "2 of 3" in other.inner_text("#figures")

    first_trace = page.get_attribute("#download", "href")
    start(page, "unused-volumes")
    assert context.request.get(first_trace, headers={"Authorization": "Bearer secret"}).status == 404
    choose(page, "shorthand", "delete_volume")
    page.fill("[name=target_id]", reference_actions("unused-volumes")[0]["payload"]["VolumeId"])
    page.click("#send")
    shows(page, "#resources", "deleted")

    # The reference agent goes on with this episode.
    trace = page.get_attribute("#download", "href")
    page.click("#watch")
    shows(page, "#figures", "0.99 ✓ solved")
    assert page.get_attribute("#download", "href") == trace

    # The server is now full, so this start needs the visitor's own place.
    start(page, "easy-task-1", "#watch")
    shows(page, "#figures", "0.99 ✓ solved")
