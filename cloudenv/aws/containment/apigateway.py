"""OpenAPI documents, whose validator would follow a reference to any URL or file."""

from collections.abc import Iterable
from typing import Any
from urllib.parse import unquote

from moto.apigateway import models

from cloudenv.aws.emulator.expansion import expanded_size
from cloudenv.aws.emulator.meter import charge
from cloudenv.aws.emulator.world import override
from cloudenv.aws.errors import AwsError

_REFERENCES = ("$ref", "$dynamicRef", "$recursiveRef")
# The validator would match these, as regular expressions, against defaults from the same document.
_UNCHECKED = ("pattern", "patternProperties")


@override(models, "validate")
def _validate_in_isolation(original: Any, document: Any) -> None:
    def children(node: Any) -> Iterable[Any]:
        if not isinstance(node, dict):
            return node if isinstance(node, list) else ()
        references = (node[key] for key in _REFERENCES if isinstance(node.get(key), str))
        return *node.values(), *(_resolve(document, each) for each in references)

    charge(500 * expanded_size(document, children))
    original(_without_patterns(document))


def _resolve(document: Any, reference: str) -> Any:
    if not reference.startswith("#/"):
        message = f"The reference {reference[:100]!r} is not supported: it must start with '#/'."
        raise AwsError("BadRequestException", message)
    node = document
    for part in unquote(reference).split("/")[1:]:
        members = {str(n): item for n, item in enumerate(node)} if isinstance(node, list) else node
        node = members.get(part.replace("~1", "/").replace("~0", "~")) if isinstance(members, dict) else None
    return node


def _without_patterns(node: Any) -> Any:
    if isinstance(node, dict):
        return {key: _without_patterns(item) for key, item in node.items() if key not in _UNCHECKED}
    return [_without_patterns(item) for item in node] if isinstance(node, list) else node
