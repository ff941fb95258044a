"""Joins the assets and the data into one HTML file, which may load nothing else."""

import json
from base64 import b64encode
from hashlib import sha256
from importlib.resources import files
from string import Template
from typing import NamedTuple

from cloudenv.models import Json

# They run as one script, in this order.
_SHARED_SCRIPTS = ("dom", "timeline", "layout", "graph", "resources", "charts", "calls", "score", "view")


class Page(NamedTuple):
    html: str
    content_security_policy: str


def report_page(episode: Json) -> Page:
    return _page(episode, ("report",), connect="'none'")


def live_page(choices: Json) -> Page:
    return _page(
        choices, ("form", "live"), connect="'self'", picker=_asset("picker.html"), form=_asset("form.html")
    )


def _page(data: Json, scripts: tuple[str, ...], connect: str, picker: str = "", form: str = "") -> Page:
    style = _asset("page.css")
    script = "\n".join(_asset(f"{name}.js") for name in _SHARED_SCRIPTS + scripts)
    policy = (
        f"default-src 'none'; script-src {_digest(script)}; style-src {_digest(style)}; img-src data:; "
        f"connect-src {connect}; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
    )
    # Without a `<`, nothing in the data can end its element.
    inert = json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")
    html = Template(_asset("page.html")).substitute(
        policy=policy, style=style, script=script, data=inert, picker=picker, form=form
    )
    return Page(html, policy)


def _asset(name: str) -> str:
    return (files(__package__) / "assets" / name).read_text(encoding="utf-8")


def _digest(text: str) -> str:
    return f"'sha256-{b64encode(sha256(text.encode()).digest()).decode()}'"
