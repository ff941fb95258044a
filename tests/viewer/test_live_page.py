"""The live page, when things go wrong around it."""

import json

import pytest

from cloudenv import reference_actions
from cloudenv.server.local import local_server
from cloudenv.server.settings import Settings
from tests.viewer.steering import choose, shows, start


@pytest.fixture(scope="module")
def url(browser):
    with local_server() as address:
        yield address


@pytest.fixture
def playing(page, url):
    """A tab that is about to create a queue."""
    page.goto(url)
    start(page, "medium-task-1")
    choose(page, "sqs", "CreateQueue")
    page.fill("[name=QueueName]", "mine")
    return page


def trace_of(page):
    _, *steps = page.request.get(page.get_attribute("#download", "href")).text().splitlines()
    return [json.loads(each)["action"] for each in steps]


def send(page, step):
    page.click("#send")
    shows(page, "#position", f"Step {step} of {step}")


def test_an_episode_outlasts_a_reload_and_is_not_discarded_without_a_word(playing, url):
    page = playing
    send(page, 1)
    page.reload()
    shows(page, "#position", "Step 1 of 1")
    page.goto(f"{url}/health")
    page.go_back()
    shows(page, "#resources", "mine")
    choose(page, "sqs", "ListQueues")
    page.wait_for_selector("[name=QueueNamePrefix]", state="attached")
    send(page, 2)

    page.route("**/viewer/frames", lambda route: route.abort(), times=1)
    page.reload()
    shows(page, "#status", "cannot be reached")
    for button in ("#start", "#watch"):
        page.select_option("#task", "easy-task-1")
        page.click(button)
        page.click("text=Keep it")
    assert len(trace_of(page)) == 2
    page.click("#start")
    with page.expect_download() as download:
        page.click("#discard [value=download]")
    assert len(download.value.path().read_text().splitlines()) == 3
    shows(page, "h1", "easy-task-1")


def test_a_lost_reply_is_made_up_for_and_a_lost_call_is_not_made_twice(playing):
    page = playing
    page.route("**/viewer/step", lambda route: (route.fetch(), route.abort()), times=1)
    send(page, 1)
    assert page.inner_text("#form-problem") == ""

    page.route("**/viewer/step", lambda route: route.abort(), times=1)
    page.click("#send")
    shows(page, "#form-problem", "was not made")

    page.fill("#reasoning", "Only this once")
    page.click("#previous")
    page.route("**/viewer/frames", lambda route: route.abort())
    page.route("**/viewer/step", lambda route: (route.fetch(), route.abort()), times=1)
    page.click("#send")
    shows(page, "#form-problem", "may have been made")
    send(page, 2)  # which only catches up
    assert page.input_value("#reasoning") == ""
    page.unroute("**/viewer/frames")
    page.dblclick("#send", delay=150)
    shows(page, "#position", "Step 3 of 3")
    assert len(trace_of(page)) == 3


def test_a_step_from_elsewhere_is_not_taken_for_a_lost_call(playing, url):
    named = {"episode_id": playing.get_attribute("#download", "href").partition("=")[2]}

    def lose(route):
        playing.request.post(
            f"{url}/step", data=named | {"action": {"service": "internal", "operation": "Skip"}}
        )
        route.abort()

    playing.route("**/viewer/step", lose)
    playing.click("#send")
    shows(playing, "#form-problem", "was not made")
    assert "internal Skip" in playing.inner_text("#position")


def test_an_expired_episode_says_so_by_itself(page):
    with local_server(Settings(idle_timeout=1)) as url:
        page.goto(url)
        start(page, "easy-task-1")
        shows(page, "#alert", "no longer has this episode")
        assert page.is_disabled("#send")
        assert page.is_hidden("#download")
        start(page, "easy-task-2")
        assert page.is_hidden("#alert")
        page.close()


def test_a_download_that_fails_says_so(playing):
    playing.route("**/trace?*", lambda route: route.abort())
    playing.click("#download")
    shows(playing, "#status", "The trace was not downloaded")


def test_a_mistyped_call_costs_no_step_and_nothing_is_sent_unseen(playing):
    page = playing

    def refused(problem):
        page.click("#send")
        shows(page, "#form-problem", problem)

    page.click("#more summary")
    page.fill("#principal", "arn:aws:iam::123456789012:role/processor-role")
    page.fill("#reasoning", "Once")
    page.fill("[name=Attributes]", json.dumps({"Policy": "{allow all"}))
    assert page.inner_text("#more-given") == "· given: Attributes, Call as"
    refused("Policy is not JSON")
    page.fill("[name=Attributes]", "[1]")
    refused("Attributes")
    page.fill("[name=Attributes]", "")
    page.fill("[name=QueueName]", "")
    refused("QueueName is required")
    page.fill("[name=QueueName]", "mine")
    send(page, 1)

    choose(page, "sqs", "ListQueues")
    page.locator("[name=MaxResults]").press_sequentially("1e")
    page.click("#more summary")
    refused("MaxResults is not a number")
    page.fill("[name=MaxResults]", "5")  # which would time out, were it still folded
    send(page, 2)
    first, second = trace_of(page)
    assert (first["reasoning"], "principal_arn" in first) == ("Once", True)
    assert second == {"service": "sqs", "operation": "ListQueues", "payload": {"MaxResults": 5}}


def test_in_a_narrow_window_the_result_and_stop_are_in_sight_and_a_slow_click_lands(playing):
    page = playing
    page.set_viewport_size({"width": 390, "height": 700})
    send(page, 1)
    page.wait_for_function("() => document.querySelector('#call p').getBoundingClientRect().bottom < 700")
    assert page.locator("#call p").first.bounding_box()["y"] > 0
    assert page.evaluate("document.documentElement.scrollWidth") == 390

    page.select_option("#task", "fleet-review")
    page.click("#watch")
    page.click("#discard [value=discard]")
    shows(page, "#position", "Step 1 of 1")
    page.locator(".node").first.click(delay=900)  # longer than a step takes
    page.click("#details-close")
    page.locator("#resources").scroll_into_view_if_needed()
    assert 0 <= page.locator("#stop").bounding_box()["y"] < 100
    page.click("#stop")
    assert page.is_enabled("#send")


def test_an_incident_is_played_blind_and_explained_at_the_end(page, url):
    replies = []
    page.on("response", lambda reply: reply.url.endswith(("start", "step")) and replies.append(reply.json()))
    page.goto(url)
    start(page, "gen-incident-easy")
    assert "on call" in page.inner_text("#ticket")
    choose(page, "sqs", "ListQueues")
    page.wait_for_selector("[name=QueueNamePrefix]", state="attached")
    send(page, 1)
    assert page.locator("#known option", has_text="https://sqs.").count() > 0
    assert [frame.keys() for reply in replies for frame in reply["frames"]] == [{"call"}] * 2
    page.reload()
    shows(page, "#position", "Step 1 of 1")
    assert not any(map(page.is_visible, ("#figures", "#pipeline", "#explanation", "#inventory")))

    (right,) = reference_actions("gen-incident-easy")[-1]["payload"]["answer"]
    page.click("#finish")
    page.dispatch_event("#submit [value=submit]", "click", {"detail": 2})  # the rest of a double click
    page.fill("#answers input", right["resource"])
    page.select_option("#answers select", right["outcome"])
    page.click("#submit [value=submit]")
    shows(page, ".trouble", right["resource"])
    assert f"diagnosis says “{right['outcome']}”" in page.locator(".trouble").first.text_content()
    assert page.is_visible("#pipeline")
