"""Finds the parameters that neither moto's code nor ours reads, and the operations that keep nothing.

It reads the code, since the sweep's made-up calls fail before they reach much of it. A parameter counts as read
if the code that answers names it, unless moto only hands it to a method that drops it.
"""

import ast
import inspect
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple

import moto
from moto.core.utils import camelcase_to_underscores

from cloudenv.aws import catalog, treatments
from cloudenv.aws.catalog import Effect, Operation, squash
from cloudenv.aws.listings import listing_of
from cloudenv.aws.treatments import WHOLE
from cloudenv.engine import engine, modules_of

_REQUEST = re.compile(
    r"self\.(params|parameters|request_params|_get_params\(\)|querystring|json_body|body|data)"
    r"|json\.loads\(self\.body.*\)"
)
_NAMES = re.compile(r"[A-Za-z][\w.-]*( [A-Z][\w.-]*)*")  # one name, or a table's row of them
_SHARED = ("cloudenv.simulation", "cloudenv.aws.fields", "cloudenv.aws.pages", "cloudenv.iam.simulation")
_MUTATORS = {"add", "append", "clear", "discard", "extend", "pop", "remove", "setattr", "update"}
_MUTATORS |= {"tag_resource", "untag_resource_using_names"}  # of the tagger that all services share
_PAGING = ("limit", "marker", "maxitems", "maxrecords", "maxresults", "nexttoken")
_DEPTH = 3  # of calls, through which a whole request is followed


def problems(service: str) -> Iterator[str]:
    """Where the code and the table of treatments disagree."""
    for name in catalog.operation_names(service):
        if not engine().supports(operation := catalog.find_operation(service, name)):
            continue
        found = unread(operation)
        treated = {each.parameter for each in treatments.entries(operation, *treatments.TREATMENTS)}
        # A handler that cuts its answer short, and gives no token, would lose the rest.
        paging = (listing := listing_of(operation)) and listing.paging
        if paging and (paging.limit in found or paging.is_ours_alone):
            treated |= {paging.limit, paging.token}
        for each in (each for each in found if each not in treated):
            what = "it seems to do nothing" if each == WHOLE else f"nothing reads {each}"
            yield f"{service} {name}: {what}, and parameters.csv gives it no treatment"
        for entry in treatments.entries(operation, "unused"):
            if entry.path == entry.parameter != WHOLE and entry.path not in found:
                yield f"{service} {name}: {entry.path} is read, and parameters.csv calls it unused"


class Survey(NamedTuple):
    names: set[str]  # in the code that answers
    deeper: set[str]  # in all of moto's methods that it calls
    is_stub: bool


@cache
def survey(operation: Operation) -> Survey:
    package = catalog.moto_package(operation.service)
    ours = _Ours(operation)
    for stage in ("waits", "before", "instead", "after"):
        ours.add(engine().hooks_on(stage, operation))
    names, deeper, is_stub = ours.names, set[str](), False
    if not engine().hooks_on("instead", operation) or ours.asks_moto:
        theirs = _Theirs(package, ours)
        names |= theirs.read_by(operation)
        is_stub = not engine().hooks_on("instead", operation) and theirs.is_stub(operation)
        names, deeper = set(names), theirs.named_by_models() | ours.names
    return Survey(names, deeper, is_stub)


def unread(operation: Operation) -> list[str]:
    names, _, is_stub = survey(operation)
    shape = operation.model.input_shape
    return [WHOLE] * is_stub + [
        name
        for name, member in (shape.members if shape else {}).items()
        if member.serialization.get("location") != "uri"
        and name != shape.serialization.get("payload")
        and names.isdisjoint({squash(name), squash(member.serialization.get("name", name))})
    ]


def names_in(tree: ast.AST) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Constant) and isinstance(node.value, str) and _NAMES.fullmatch(node.value):
            yield from map(squash, re.split(r"[ .]", node.value))


def _words(text: str) -> set[str]:
    return {squash(each.partition(".")[0]) for each in text.split()} if _NAMES.fullmatch(text) else set()


class _Ours:
    """The names in our hooks, and in the functions and tables that they use."""

    def __init__(self, operation: Operation) -> None:
        self.names: set[str] = set()
        self.asks_moto = False
        self._operation = operation
        self._seen: dict[int, Any] = {}
        package = catalog.moto_package(operation.service)
        self._homes = (f"cloudenv.aws.services.{package}", *_SHARED)

    def add(self, value: Any) -> None:
        if id(value) in self._seen:
            return
        self._seen[id(value)] = value
        if isinstance(value, str):
            self.names |= _words(value)
        elif isinstance(value, dict):
            self.add(value.get(self._operation.name) or [*value, *value.values()])
        elif isinstance(value, tuple | list | set | frozenset):
            for each in value:
                self.add(each)
        elif isinstance(value, partial):
            self.add([value.func, value.args, value.keywords])
        elif getattr(value, "__name__", "") == "ask_moto":
            self.asks_moto = True
        elif str(getattr(value, "__module__", "")).startswith(self._homes):
            if isinstance(value, type):
                self.add([getattr(each, "fget", each) for each in vars(value).values()])
            elif isinstance(function := inspect.unwrap(value), FunctionType):
                self.add([function.__defaults__, [each.cell_contents for each in function.__closure__ or ()]])
                self._add_code(function.__code__, function.__globals__)

    def _add_code(self, code: CodeType, scope: dict[str, Any]) -> None:
        self.add(code.co_consts)
        for inner in (each for each in code.co_consts if isinstance(each, CodeType)):
            self._add_code(inner, scope)
        for value in (scope[name] for name in code.co_names if name in scope):
            if isinstance(value, ModuleType) and value.__name__.startswith("cloudenv"):
                self.add([vars(value).get(name) for name in code.co_names])
            else:
                self.add(value)


class _Theirs:
    """The names in moto's handler. Its functions are looked up by name, within the service's package."""

    def __init__(self, package: str, ours: _Ours) -> None:
        self._handlers, self._models = _functions(package)
        self._patches, self._ours = _patches(package), ours
        self._seen: set[ast.FunctionDef] = set()

    def read_by(self, operation: Operation) -> set[str]:
        if operation.service == "s3":  # which moto routes by URL, through code that all operations share
            return {word for name in self._handlers for word in self._in_handler(name)}
        name = camelcase_to_underscores(operation.name)
        return set(self._in_handler(name)) | self._ours.names

    def named_by_models(self) -> set[str]:
        """After `read_by`. A part of a request is not followed, so all that its handler calls may have it."""
        found = reached = set(self._seen)
        for _ in range(_DEPTH + 1):
            called = {
                _callee(node) for each in found for node in ast.walk(each) if isinstance(node, ast.Call)
            }
            self._ours.add([self._patches.get(name) for name in called])
            found = {each for name in called for each in self._models.get(name, ())} - reached
            reached = reached | found
        return {word for each in reached for word in _in_function(each)}

    def is_stub(self, operation: Operation) -> bool:
        """A write that changes nothing, or a read that looks at nothing."""
        sign = _looks if operation.effect is Effect.READ else _changes
        handlers = [each for each in self._seen if each in self._handlers.get(each.name, ())]
        return operation.service != "s3" and not any(
            self._reaches(each, sign, _DEPTH + 1) for each in handlers
        )

    def _reaches(self, function: ast.FunctionDef, sign: Callable[[ast.AST], bool], depth: int) -> bool:
        nodes = list(ast.walk(function))
        callees = {_callee(each) for each in nodes if isinstance(each, ast.Call)} if depth else set()
        return (
            (function in self._models.get(function.name, ()) and any(map(sign, nodes)))
            or not callees.isdisjoint(self._patches)
            or any(
                self._reaches(each, sign, depth - 1)
                for name in callees
                for each in self._models.get(name, ())
            )
        )

    def _unseen(self, functions: dict[str, list[ast.FunctionDef]], name: str) -> list[ast.FunctionDef]:
        self._ours.add(self._patches.get(name))
        found = [each for each in functions.get(name, ()) if each not in self._seen]
        self._seen.update(found)
        return found

    def _in_handler(self, name: str) -> Iterator[str]:
        for function in self._unseen(self._handlers, name):
            nodes = list(ast.walk(function))
            parents = {child: node for node in nodes for child in ast.iter_child_nodes(node)}
            for node in nodes:
                if isinstance(node, ast.Constant) and isinstance(node.value, str):
                    if not self._is_dropped(node, parents):
                        yield from _words(node.value)
                elif isinstance(node, ast.Attribute) and ast.unparse(node.value) == "self":
                    yield from self._in_handler(node.attr)
                elif isinstance(node, ast.Call):
                    callee = _callee(node)
                    self._ours.add(self._patches.get(callee))
                    if isinstance(node.func, ast.Name):
                        yield from self._in_handler(callee)
                    if callee == "PaginatedResult":
                        yield from _PAGING
                    given = (*node.args, *(each.value for each in node.keywords))
                    if any(_is_the_request(each, nodes) for each in given):
                        yield from self._in_model(callee, _DEPTH)

    def _is_dropped(self, node: ast.AST, parents: dict[ast.AST, ast.AST]) -> bool:
        """Follows a parameter's name to its value, and that to each method that is given it."""
        parent = parents[node]
        if isinstance(parent, ast.Dict) and node in parent.keys:  # a field of the answer
            return not isinstance(parent.values[parent.keys.index(node)], ast.Constant)
        if not isinstance(parent, ast.Call | ast.Subscript):
            return False
        uses: list[ast.AST] = [parent]
        if isinstance(bound := parents[parent], ast.Assign) and isinstance(bound.targets[0], ast.Name):
            uses = [each for each in parents if _loads(each, bound.targets[0].id)]
        return all(self._is_ignored_argument(each, parents) for each in uses)

    def _is_ignored_argument(self, use: ast.AST, parents: dict[ast.AST, ast.AST]) -> bool:
        keyword = parents[use] if isinstance(parents[use], ast.keyword) else None
        call = parents[keyword or use]
        if not isinstance(call, ast.Call) or _callee(call) in self._patches:
            return False
        for method in (methods := self._models.get(_callee(call), [])):
            names = [each.arg for each in method.args.args if each.arg != "self"]
            name = getattr(keyword, "arg", None) or dict(zip(call.args, names, strict=False)).get(use)
            if name not in names or any(_loads(each, name, "locals") for each in ast.walk(method)):
                return False
        return bool(methods)

    def _in_model(self, name: str, depth: int) -> Iterator[str]:
        for function in self._unseen(self._models, name) if depth else ():
            for node in ast.walk(function):
                if isinstance(node, ast.Constant) and isinstance(node.value, str):
                    yield from _words(node.value)
                elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
                    yield squash(node.id)
                elif isinstance(node, ast.Call):
                    yield from self._in_model(_callee(node), depth - 1)


@cache
def _in_function(function: ast.FunctionDef) -> set[str]:
    return set(names_in(function))


def _callee(call: ast.Call) -> str:
    return getattr(call.func, "attr", None) or getattr(call.func, "id", "")


def _loads(node: ast.AST, *names: str) -> bool:
    return isinstance(node, ast.Name) and node.id in names and isinstance(node.ctx, ast.Load)


def _is_the_request(value: ast.AST, nodes: list[ast.AST]) -> bool:
    sources = [value]
    if isinstance(value, ast.Name):
        bindings = (each for each in nodes if isinstance(each, ast.Assign))
        sources = [each.value for each in bindings if getattr(each.targets[0], "id", "") == value.id]
    return any(_REQUEST.fullmatch(ast.unparse(each)) for each in sources)


def _looks(node: ast.AST) -> bool:
    return _loads(node, "self")


def _changes(node: ast.AST) -> bool:
    if isinstance(node, ast.Call):
        return _callee(node) in _MUTATORS
    return isinstance(node, ast.Attribute | ast.Subscript) and not isinstance(node.ctx, ast.Load)


@cache
def _functions(package: str) -> tuple[dict[str, list[ast.FunctionDef]], dict[str, list[ast.FunctionDef]]]:
    """The package's handlers, and its other functions. A constructor goes by its class's name."""
    handlers, models = defaultdict(list), defaultdict(list)
    for path in sorted(Path(moto.__file__).with_name(package).rglob("*.py")):
        index = handlers if "responses" in (path.stem, path.parent.name) else models
        for owner in ast.walk(ast.parse(path.read_text("utf-8"))):
            for node in owner.body if isinstance(owner, ast.Module | ast.ClassDef) else ():
                if isinstance(node, ast.FunctionDef):
                    index[owner.name if node.name == "__init__" else node.name].append(node)
    return dict(handlers), dict(models)


@cache
def _patches(package: str) -> dict[str, list[Any]]:
    replacements = defaultdict(list)
    for module in modules_of(package):
        for patch in getattr(module, "patches", ()):
            name = patch.owner.__name__ if patch.name == "__init__" else patch.name
            if ".services." in module.__name__:
                replacements[name].append(patch.replacement)
    return dict(replacements)
