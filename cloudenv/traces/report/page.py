"""Joins the assets and the data into one HTML file, which may load nothing else."""

import json
from base64 import b64encode
from hashlib import sha256
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import NamedTuple

from cloudenv.locks import open_alone
from cloudenv.models import Json

# They run as one script, in this order.
_EPISODE_SCRIPTS = (
    "dom", "timeline", "layout", "graph", "paths", "resources", "savings", "charts", "calls", "score",
    "explanation", "view",
)  # fmt: skip


class Page(NamedTuple):
    html: str
    content_security_policy: str

    def save(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        with open_alone(path) as file:
            file.write(self.html)


def report_page(episode: Json) -> Page:
    return _page(episode, _episode_body(), (*_EPISODE_SCRIPTS, "report"))


def live_page(choices: Json) -> Page:
    body = _episode_body(**{name: _asset(f"{name}.html") for name in ("picker", "form", "dialogs")})
    return _page(choices, body, (*_EPISODE_SCRIPTS, "server", "form", "live"), connect="'self'")


def scoreboard_page(run: Json) -> Page:
    return _page(run, _asset("scoreboard.html"), ("dom", "scoreboard"))


def _episode_body(picker: str = "", form: str = "", dialogs: str = "") -> str:
    return Template(_asset("episode.html")).substitute(picker=picker, form=form, dialogs=dialogs)


def _page(data: Json, body: str, scripts: tuple[str, ...], connect: str = "'none'") -> Page:
    style = _asset("page.css")
    script = "\n".join(_asset(f"{name}.js") for name in scripts)
    policy = (
        f"default-src 'none'; script-src {_digest(script)}; style-src {_digest(style)}; img-src data:; "
        f"connect-src {connect}; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
    )
    # Without a `<`, nothing in the data can end its element.
    inert = json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")
    html = Template(_asset("page.html")).substitute(
        policy=policy, style=style, script=script, data=inert, body=body
    )
    return Page(html, policy)


def _asset(name: str) -> str:
    return (files(__package__) / "assets" / name).read_text(encoding="utf-8")


def _digest(text: str) -> str:
    return f"'sha256-{b64encode(sha256(text.encode()).digest()).decode()}'"
