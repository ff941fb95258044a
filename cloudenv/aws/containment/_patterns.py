"""For moto's modules that build regular expressions from an agent's text, which Python's engine can take
exponential time over. RE2's is never worse than the pattern's size times the text's."""

import re
from functools import partialmethod
from types import ModuleType
from typing import Any

import re2

from cloudenv.aws.emulator.meter import charge
from cloudenv.aws.emulator.stand_ins import Module, either
from cloudenv.aws.errors import AwsError

_OPTIONS = re2.Options()
_OPTIONS.log_errors = False
_OPTIONS.max_mem = 2**20


class _Pattern:
    def __init__(self, pattern: str) -> None:
        try:
            self._compiled = re2.compile(pattern, _OPTIONS)
        except re2.error:
            raise AwsError("ValidationException", f"{pattern[:100]!r} is not a supported pattern.") from None

    def _run(self, method: str, text: str) -> Any:
        charge(15 + self._compiled.programsize * (len(text) + 20) // 100)
        return getattr(self._compiled, method)(text)

    match = partialmethod(_run, "match")
    search = partialmethod(_run, "search")
    fullmatch = partialmethod(_run, "fullmatch")


def match_in_linear_time(module: ModuleType) -> None:
    vars(module)["re"] = Module(
        re,
        compile=either(re.compile, _Pattern),
        match=either(re.match, lambda pattern, text: _Pattern(pattern).match(text)),
        search=either(re.search, lambda pattern, text: _Pattern(pattern).search(text)),
        fullmatch=either(re.fullmatch, lambda pattern, text: _Pattern(pattern).fullmatch(text)),
    )
