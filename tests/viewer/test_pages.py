"""Both pages, in headless Chromium."""

import json
import re
import subprocess
import sys
from itertools import combinations
from pathlib import Path

import pytest

from cloudenv import Episode, reference_actions
from tests.viewer.steering import choose, shows, start

ROOT = Path(__file__).parents[2]
MARKUP = "</script><!--<img src=x onerror=alert(1)>$data"


def test_a_cloudtrail_fix_is_seen_to_heal_by_keyboard(page, report):
    path = report(ROOT / "examples/cloudtrail-fix.json", "--task", "medium-task-1")
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(path.as_uri())
    assert "0.99 ✓ solved" in page.inner_text("#figures")
    assert page.locator(".edge.broken").count() == 0

    page.press("#slider", "Home")
    assert re.search("Broken: processor → orders.*not authorized", page.inner_text("#broken"), re.S)
    assert page.locator(".badge").text_content() == "✕ 1"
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
    with Episode("gen-mixed-expert", seed=3) as episode:
        state = episode.observation.current_pipeline_state
    page.goto(
        report(
            reference_actions("gen-mixed-expert", 3)[:9], "--task", "gen-mixed-expert", "--seed", 3
        ).as_uri()
    )
    page.press("#slider", "Home")
    assert page.locator("#resources button").count() == len(state.nodes) > 200
    assert page.locator(".edge.broken").count() == sum(not edge.valid for edge in state.edges) > 0
    boxes = page.locator(".node rect").evaluate_all("all => all.map(e => e.getBoundingClientRect().toJSON())")
    assert min(box["height"] for box in boxes) >= 30
    for a, b in combinations(boxes, 2):
        assert abs(a["x"] - b["x"]) >= a["width"] or abs(a["y"] - b["y"]) >= a["height"]

    assert page.locator("#broken li").count() == 10
    assert page.locator("#broken").evaluate("list => list.scrollHeight <= list.clientHeight")
    page.locator(".badge", has_text="✕ 10").click()
    assert page.inner_text("#broken li:focus").startswith("✕ 10 Broken")

    totals = re.findall(r"\$([\d,.]+)", " ".join(page.locator("#resources summary small").all_inner_texts()))
    assert sum(float(each.replace(",", "")) for each in totals) == pytest.approx(state.monthly_cost, abs=0.5)
    page.fill("#filter", "listing-router")
    assert "listing-router" in page.locator("#resources button").first.inner_text()
    assert page.locator(".node:not(.filtered)").count() == 1


def test_the_list_of_changes_says_where_each_saving_came_from(page, report):
    page.goto(report(reference_actions("fleet-review")[:8], "--task", "fleet-review").as_uri())
    rows = [" ".join(each.split()) for each in page.locator("#savings tbody tr").all_inner_texts()]
    assert rows[1] == "ci-runner moved to spot $139.04 $51.10 $87.94 $87.94"
    assert rows[2].startswith(
        "account-store covered by a reservation; bought a reservation of 1 r5.xlarge $182.24"
    )
    assert rows[-1] == "Total $807.52 $379.71 $427.81 $427.81"
    assert re.search(r"Safe saving\s+\$427.81", page.inner_text("#figures"))
    assert "replaced" in page.locator("#resources .absent", has_text="ci-runner").inner_text()


def test_a_run_has_a_scoreboard_that_leads_to_each_episode(page, cli, tmp_path):
    run, out = tmp_path / "a run #1", tmp_path / "pages" / "run #1.html"
    cli("run", "easy-task-1", "medium-task-1", "easy-task-2", "--out", run)
    (run / "easy-task-2-seed0.jsonl").unlink()
    log = run / "results.ndjson"
    header, *results = map(json.loads, log.read_text().splitlines())
    results[0] |= {"score": 0.5, "solved": False, "failure": "agent", "error": MARKUP}
    results.append(results[1] | {"task_id": "../../outside"})
    results.append(results[1] | {"seed": 1, "score": float("nan")})
    log.write_text("\n".join(map(json.dumps, [header, *results])))
    notes = cli("report", run, "-o", out).err.splitlines()
    assert notes == [
        "Lines of the log that could not be read: 1.",
        "Episodes that have no page: 2.",
        "Episodes that replay to another score than the log has: 1.",
    ]
    written = sorted(each.name for each in tmp_path.rglob("*.html"))
    assert written == ["easy-task-1-seed0.html", "medium-task-1-seed0.html", out.name]

    page.goto(out.as_uri())
    assert re.search(r"Solved\s+75%", page.inner_text("#figures"))
    first = page.locator("#episodes tbody tr").first.inner_text()
    assert "replays to 0.99" in first
    assert MARKUP in first
    page.click("text=medium-task-1, seed 0")
    shows(page, "#figures", "0.99 ✓ solved")
    page.click("#scoreboard")
    shows(page, "h1", run.name)


@pytest.fixture(scope="module")
def url(browser):
    flags = ["--port", "0", "--workers", "2", "--token", "secret", "--max-episodes", "2"]
    command = [sys.executable, "-m", "cloudenv", "serve", *flags]
    with subprocess.Popen(command, cwd=ROOT, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield re.search(r"http://\S+", process.stderr.readline())[0]
        finally:
            process.terminate()


def test_visitors_play_their_own_episodes_behind_a_token_on_two_workers(page, context, url, cli):
    page.add_init_script("const wait = setTimeout; setTimeout = (work, ms) => wait(work, ms / 10)")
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
    page.select_option("#task", "easy-task-1")
    page.click("#watch")
    page.click("#discard [value=discard]")
    shows(page, "h1", "easy-task-1")
    shows(page, "#figures", "0.99 ✓ solved")
