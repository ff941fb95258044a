import re
import sys
from pathlib import Path

import pytest

from cloudenv import Episode, reference_actions
from tests.helpers import play

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize(("page", "last_line"), [("README.md", "0.99"), ("docs/episodes.md", "0.01 0.99")])
def test_the_first_example_prints_what_it_says(page, last_line, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(re.search(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)[1], {})
    assert capsys.readouterr().out.splitlines()[-1] == last_line


def test_the_tutorials_agent_scores_what_it_says(cli):
    agent = ROOT / "examples/first_agent.py"
    assert agent.read_text() in (ROOT / "docs/tutorial.md").read_text()
    grade = cli("exec", "gen-incident-easy", "--json", "--", sys.executable, agent).json
    assert (grade["score"], [each["kind"] for each in grade["violations"]]) == (0.5, ["duplicate_delivery"])


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists() and (not anchor or anchor in anchors(target)), f"{path}#{anchor}"


def test_the_task_with_checks_scores_as_it_should(tmp_path):
    section = (ROOT / "docs/authoring.md").read_text().partition("\n## Checks")[2]
    task, plugin = (
        re.search(f"```{language}\n(.*?)```", section, re.DOTALL)[1] for language in ("yaml", "python")
    )
    exec(plugin, {})
    (tmp_path / "task.yaml").write_text(task)
    episode = Episode(tmp_path / "task.yaml")
    assert episode.grade().score == 0.01
    assert play(episode, reference_actions(tmp_path / "task.yaml")).score == 0.99
