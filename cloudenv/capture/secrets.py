"""Finds the secret values in a stack's calls, and replaces them and their copies."""

import json
import re
from base64 import b64decode, b64encode
from collections.abc import Sequence
from contextlib import suppress
from typing import Any
from urllib.parse import quote, quote_plus

from cloudenv.aws.names import ACCOUNT_ID, DEFAULT_REGION, START_TIME
from cloudenv.aws.timers import DAY
from cloudenv.capture.recording import IDEMPOTENCY_TOKEN, Recorded, map_texts
from cloudenv.models import Json
from cloudenv.tasks.setup.certificates import importing

_WORDS = r"passw(?:or)?d|passphrase|secret|token|credential|(?:api|access|private|signing|license|encryption)_?-?key"
# An API's parameter is a secret only if its name ends so. A name that somebody chose need only have the word in it.
_A_PARAMETER = re.compile(
    rf"(?:{_WORDS}|Passwords|Authorization|ApiKeyValue|SecretKey|PreSharedKey)$", re.IGNORECASE
)
_CHOSEN = re.compile(
    rf"{_WORDS}|(?:^|[_.-])(?:pass|pwd|pw|key|auth|authorization|salt|dsn|webhook)(?:$|_url$)", re.IGNORECASE
)
# A name such as SECRET_ARN or PARTITION_KEY says where something is, and holds no secret itself.
_ONLY_POINTS = re.compile(
    r"(?:name|arn|path|table|bucket|(?:partition|sort|hash|range|primary|object|s3)_?key|\.\$)$|:",
    re.IGNORECASE,
)
# Values that are no secret, whatever their name: ARNs, JSONPaths, switches, units and small numbers.
_NO_SECRET = re.compile(
    r"arn:aws.*|\$[.$].*|\{%.*|true|false|seconds|minutes|hours|days|\d{1,5}|", re.IGNORECASE
)
# `name=value` or `name: value`, in a script or other free text.
_SETTING = re.compile(
    r"""([\w.-]+)["']?[ \t]*(?:=|:[ \t]|:(?=["']))[ \t]*(?:"([^"\n]+)"|'([^'\n]+)'|([^\s"';&,]+))"""
)
# What is a secret under any name: a private key, a credential in a URL, a header or a flag, a vendor's token.
_BY_ITS_FORM = re.compile(
    r"(-----BEGIN [A-Z ]*PRIVATE KEY-----.*?-----END [A-Z ]*PRIVATE KEY-----)"
    r"|://[^\s/:@]*:([^\s/?#\"']+)@|://([^\s/:@]{16,})@"
    r"|(?i:[?&](?:[\w-]*(?:token|secret|password|api[_-]?key)|key|sig|code)=)([^\s&\"'$]{8,})"
    r"|\b(?:Bearer|Basic) (?=[a-z]*[^a-z\s])([\w.~+/=-]{16,})"
    r"|(?i:--[\w-]*(?:password|token|secret|api-?key) )([^\s\"'$-][^\s\"']+)"
    r"|\b(eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]{8,}|sk-(?:ant|proj)-[\w-]{20,}|AIza[\w-]{35}|github_pat_\w{30,})"
    r"|(https://hooks\.slack\.com/[\w/]+|\b(?:AKIA[A-Z0-9]{16}|gh[pousr]_\w{30,}|xox[a-z]-[\w-]{10,}|[sr]k_live_\w{10,}))",
    re.DOTALL,
)
# The parameters whose keys somebody chose, and those that label the value beside them.
_CHOSEN_NAMES = ("Variables", "variables", "StageVariables", "Tags", "tags", "DefaultArguments", "Item")
_LABELS = ("name", "Name", "Key", "HttpHeaderName")
_FREE_TEXT = ("Body", "UserData", "Value", "Input", "command", "entryPoint")
# These fields of a JSON secret are replaced in it, but their copies elsewhere are not secret.
_BESIDE_A_SECRET = re.compile(
    r"user(name)?|host|port|engine|(db|database)_?(name)?|db\w+Identifier", re.IGNORECASE
)
_NAMES_A_RESOURCE = re.compile(r"(?:Name|^name|^Bucket|Identifier|^family)$")
_A_FLAG = re.compile(rf"--?[\w-]*(?:{_WORDS})", re.IGNORECASE)
_GZIP = "H4sI"  # in base64
_ARN = re.compile(r"arn:aws:[\w:/.-]+")
# Texts that are in many calls. A secret that is part of one is not sought elsewhere.
_EVERYWHERE = (f"https://sqs.{DEFAULT_REGION}.amazonaws.com/{ACCOUNT_ID}", "2012-10-17", "password")
_SHORTEST_COPY, _SHORTEST_INSIDE, _SHORTEST_WORD_INSIDE = 4, 6, 8  # less turns up elsewhere by chance
_CERTIFICATE_LASTS = 3650 * DAY


def without_secrets(calls: Sequence[Recorded]) -> tuple[list[Recorded], list[str]]:
    """The calls, and where each secret was."""
    changes = [each for each in calls if not each.only_reads]
    names = {
        str(value) for each in changes for key, value in each.payload.items() if _NAMES_A_RESOURCE.search(key)
    }
    # A database's password is often `postgres`, which is also its engine.
    names.update(str(each.payload["Engine"]) for each in changes if "Engine" in each.payload)
    names.update(_ARN.findall(str([each.result for each in changes])), _EVERYWHERE)
    replacer, places = _Replacer(names), list[str]()
    cleaned = []
    for call in calls:
        replacer.found = []
        cleaned.append(call if call.only_reads else call._replace(payload=replacer.in_a_call(call)))
        name = next(
            (v for k, v in call.payload.items() if _NAMES_A_RESOURCE.search(k) or k == "SecretId"), ""
        )
        places += (f"{each} in {call.operation} {name}".strip() for each in replacer.found)
    copies = [each._replace(payload=replacer.copies_in(each.payload)) for each in cleaned]
    if number := sum(new != old and not new.only_reads for new, old in zip(copies, cleaned, strict=True)):
        places.append(f"copies of those in {number} more {'call' if number == 1 else 'calls'}")
    return copies, [replacer.copies_in(each) for each in dict.fromkeys(places)]


class _Replacer:
    """One value always gets the same stand-in, which tells nothing of it."""

    def __init__(self, names: set[str]) -> None:
        self._names = names  # of resources, and other texts that must stay as they are
        self._stand_ins: dict[str, str] = {}
        self._sought: dict[str, str] = {}  # each way of writing a secret, with its stand-in written that way
        self.found: list[str] = []

    def in_a_call(self, call: Recorded) -> Json:
        payload = dict(call.payload)
        if call.operation == "ImportCertificate":  # its key must match, so both are made anew
            self._replace(str(payload["PrivateKey"]), "PrivateKey")
            payload.pop("CertificateChain", None)
            return payload | importing("example.com", START_TIME + _CERTIFICATE_LASTS).payload
        whole = ["SecretString", "SecretBinary"]
        if call.operation == "PutParameter" and payload.get("Type", "SecureString") == "SecureString":
            whole.append("Value")
            payload.pop("AllowedPattern", None)
        whole += ["value"] * (call.operation == "CreateApiKey")
        secrets = {name: self._whole(payload[name], name) for name in whole if name in payload}
        rest = self._walk({name: value for name, value in payload.items() if name not in secrets}, "", False)
        return {name: (rest | secrets)[name] for name in payload}

    def _whole(self, value: Any, name: str) -> str:
        """A secret that is JSON keeps its keys."""
        if isinstance(document := _parsed(value), dict | list):
            self.found.append(name)
            self._seek(value, stand_in := json.dumps(self._leaves(document, "")))
            return stand_in
        return self._replace(value if isinstance(value, str) else value["base64"], name)

    def _leaves(self, value: Any, key: str) -> Any:
        if isinstance(value, dict):
            return {name: self._leaves(item, name) for name, item in value.items()}
        if isinstance(value, list):
            return [self._leaves(item, key) for item in value]
        if isinstance(value, bool | None) or key.lower() in ("port", "engine"):
            return value
        if not _BESIDE_A_SECRET.fullmatch(key):
            self._seek(str(value), self._stand_in(str(value)))
        return self._stand_in(str(value))

    def _walk(self, value: Any, key: str, is_chosen: bool) -> Any:
        if isinstance(value, list):
            flags = [
                "",
                *(each if isinstance(each, str) and _A_FLAG.fullmatch(each) else "" for each in value),
            ]
            return [
                self._walk(item, flag or key, is_chosen or bool(flag))
                for flag, item in zip(flags, value, strict=False)
            ]
        if isinstance(value, dict):
            label = next((value[each] for each in _LABELS if isinstance(value.get(each), str)), None)
            walked = {}
            for name, item in value.items():
                if name == "Value" and value.get("IsValueSecret") and isinstance(item, str):
                    walked[name] = self._replace(item, label or name)
                elif label and name in ("value", "Value", "Values"):
                    walked[name] = self._walk(item, label, True)
                elif name in ("S", "StringValue"):  # a row's or a message's typed value
                    walked[name] = self._walk(item, key, is_chosen)
                else:
                    walked[name] = self._walk(item, name, is_chosen or key in _CHOSEN_NAMES)
            return walked
        if not isinstance(value, str):
            return value
        if self._is_secret(key, value, is_chosen):
            return self._replace(value, key)
        if key == "UserData" and value.startswith(_GZIP):  # it cannot be searched, so all of it goes
            return b64encode(f"# {self._replace(value, 'Compressed UserData')}".encode()).decode()
        if key == "UserData" and (script := _decoded(value)):
            return b64encode(self._in_text(script, True).encode()).decode()
        is_free = is_chosen or key in _FREE_TEXT
        if isinstance(document := _parsed(value), dict | list):
            walked = self._walk(document, "", is_free)
            return value if walked == document else json.dumps(walked)
        return self._in_text(value, is_free)

    def _is_secret(self, key: str, value: str, is_chosen: bool) -> bool:
        if _NO_SECRET.fullmatch(value) and not re.search("passw", key, re.IGNORECASE):
            return False
        if IDEMPOTENCY_TOKEN.fullmatch(key):
            return False
        if is_chosen:
            points = (
                _ONLY_POINTS.search(key)
                or value in self._names
                or value.startswith(("arn:aws", "https://sqs."))
            )
            return bool(value and _CHOSEN.search(key) and not points and key not in ("Key", "key"))
        return bool(
            value
            and _A_PARAMETER.search(key)
            and ":" not in key.split(":header.")[-1]
            and not value.startswith(("arn:aws", "$"))
        )

    def _in_text(self, text: str, is_free: bool) -> str:
        for form in (_BY_ITS_FORM, _SETTING) if is_free else (_BY_ITS_FORM,):
            for found in reversed(list(form.finditer(text))):
                start, end = found.span(found.lastindex or 0)
                if form is _BY_ITS_FORM or self._is_secret(found[1], text[start:end], True):
                    name = found[1] if form is _SETTING else "a credential"
                    text = text[:start] + self._replace(text[start:end], name) + text[end:]
        return text

    def _replace(self, value: str, name: str) -> str:
        if value in self._stand_ins.values():
            return value
        self.found.append(name)
        self._seek(value, self._stand_in(value))
        return self._stand_in(value)

    def _stand_in(self, value: str) -> str:
        """Long and varied enough for any service's rules on passwords."""
        return self._stand_ins.setdefault(value, f"Replaced-secret-{len(self._stand_ins) + 1:04}")

    def _seek(self, value: str, stand_in: str) -> None:
        """Notes that its copies are to be replaced, unless it is part of a resource's name, which must stay."""
        if not any(value in name for name in self._names) and not _NO_SECRET.fullmatch(value):
            self._sought |= dict(zip(_spellings(value), _spellings(stand_in), strict=True)) | {
                value: stand_in
            }

    def copies_in(self, value: Any) -> Any:
        inside = (
            each
            for each in self._sought
            if len(each) >= (_SHORTEST_WORD_INSIDE if each.isalpha() else _SHORTEST_INSIDE)
        )
        longest_first = sorted(inside, key=len, reverse=True)

        def clean(text: str) -> str:
            if text in self._sought and len(text) >= _SHORTEST_COPY:
                return self._sought[text]
            for each in longest_first:
                text = text.replace(each, self._sought[each])
            inner = _decoded(text)
            return b64encode(clean(inner).encode()).decode() if inner and clean(inner) != inner else text

        return map_texts(value, clean, keys=False) if self._sought else value


def _spellings(text: str) -> list[str]:
    escaped = json.dumps(text)[1:-1]
    as_go_does = re.sub("[<>&]", lambda found: f"\\u{ord(found[0]):04x}", escaped)
    encoded = b64encode(text.encode(errors="replace")).decode()
    return [escaped, json.dumps(escaped)[1:-1], as_go_does, quote(text, safe=""), quote_plus(text), encoded]


def _parsed(value: Any) -> Any:
    with suppress(ValueError, TypeError, RecursionError):
        return json.loads(value)
    return None


def _decoded(text: str) -> str | None:
    with suppress(ValueError):
        return b64decode(text, validate=True).decode()
    return None
