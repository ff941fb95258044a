"""The tokens that play one episode and open nothing else. Each lasts until its episode is freed."""

import secrets

from cloudenv.server.sessions import Hosted, Sessions

PREFIX = "cloudenv-agent-"
# Apart from the episodes' ids and the access keys, so that none stands in for another.
_KIND = "\0agent "


def issue(sessions: Sessions, hosted: Hosted) -> str:
    return sessions.add_secret(hosted, _KIND, lambda: PREFIX + secrets.token_hex(16))


def session_name(token: bytes) -> str:
    return _KIND + token.decode("latin-1")
