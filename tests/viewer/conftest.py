import json
import shutil
import sys

import pytest

# As `cloudenv serve` does: OpenEnv would spend seconds importing a UI that nothing here uses.
sys.modules.setdefault("gradio", None)

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


# Not for the session: while Playwright runs, its event loop stops other tests from starting their own.
@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium")
    if not chromium:
        pytest.skip("chromium is not on PATH")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture(scope="module")
def context(browser):
    return browser.new_context(http_credentials={"username": "anyone", "password": "secret"})


@pytest.fixture
def page(context):
    """A tab in which a script error or a breach of the content security policy fails the test."""
    problems = []
    with context.new_page() as tab:
        tab.on("pageerror", lambda error: problems.append(error))
        tab.on("console", lambda message: "Security Policy" in message.text and problems.append(message.text))
        yield tab
    assert problems == []


@pytest.fixture
def report(cli, tmp_path):
    """Runs `cloudenv report` on a file or a list of actions, and gives the page's path."""

    def write(source, *flags):
        if isinstance(source, list):
            (tmp_path / "actions.json").write_text(json.dumps(source))
            source = tmp_path / "actions.json"
        outcome = cli("report", source, "-o", tmp_path / "report.html", *flags)
        assert outcome.code == 0, outcome.err
        return tmp_path / "report.html"

    return write
