"""Reads and writes task and rubric files."""

from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import BaseModel, ValidationError

from cloudenv.errors import CloudEnvError, TaskError, suggestion
from cloudenv.files import read_yaml
from cloudenv.goals.rubric import Rubric
from cloudenv.tasks.schema import Task

_Model = TypeVar("_Model", bound=BaseModel)
_MAX_PROBLEMS = 5
_USUAL_RUBRIC = "easy"  # progress alone


def shipped(folder: str) -> Path:
    """pipelines/ and graders/ are inside an installed package, and beside it in a checkout."""
    package = Path(__file__).parents[1]
    return package / "shipped" / folder if (package / "shipped").is_dir() else package.parent / folder


def read_task(path: Path) -> Task:
    content = _read(path, formats=(1, 2))
    if content["format"] == 2 and content.get("rubric") is None:
        content["rubric"] = _USUAL_RUBRIC
    rubric = content.get("rubric")
    if not isinstance(rubric, str):
        raise TaskError(f"{path}: rubric: give the name of a rubric or the path of a rubric file")
    if rubric.strip().lower() in _shipped_rubrics():
        content["rubric"] = rubric = rubric.strip().lower()
    if not {"weights", "grader"} <= content.keys():
        content = rubric_fields(rubric, path) | content
    return _validate(Task, content, path)


@cache
def _shipped_rubrics() -> dict[str, Path]:
    return {path.stem: path for path in shipped("graders").glob("*.yaml")}


def find_rubric(name: str, task_path: Path | None = None) -> Rubric:
    known = _shipped_rubrics()
    path = known.get(name) or (task_path and task_path.parent / name)
    if path is None or not path.is_file():
        raise TaskError(f"{task_path}: rubric: no rubric or file is named {name!r}.{suggestion(name, known)}")
    return _validate(Rubric, _read(path, formats=(1,)), path)


def rubric_fields(name: str, task_path: Path | None = None) -> dict[str, Any]:
    """The fields that a task takes from its rubric."""
    return find_rubric(name, task_path).model_dump(include={"weights", "grader"})


def revalidated(task: Task, changes: dict[str, Any]) -> Task:
    """A copy with those fields changed. Unlike `model_copy`, it checks the result."""
    try:
        return Task.model_validate({name: getattr(task, name) for name in Task.model_fields} | changes)
    except ValidationError as error:
        raise TaskError(_problems_in(error)) from None


def as_yaml(task: Task) -> str:
    """A task file that stands alone and reads back as the same task."""
    content = task.model_dump(mode="json", by_alias=True, exclude_defaults=True)
    return yaml.safe_dump(content, sort_keys=False, default_flow_style=None, width=110)


def file_schema() -> dict[str, Any]:
    """The JSON Schema of a task file."""
    schema = Task.model_json_schema()
    schema["required"] = [name for name in schema["required"] if name not in ("rubric", "weights", "grader")]
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}


def _read(path: Path, formats: tuple[int, ...]) -> dict[str, Any]:
    try:
        content = read_yaml(path)
    except CloudEnvError as error:
        raise TaskError(str(error)) from None
    if not isinstance(content, dict):
        raise TaskError(f"{path}: expected fields such as `format: 1`, one to a line")
    content = {str(key).strip().lower(): value for key, value in content.items()}
    given = content.get("format")
    content["format"] = next((each for each in formats if given in (each, str(each))), None)
    if content["format"] is None:
        readable = " and ".join(f"`format: {each}`" for each in formats)
        raise TaskError(f"{path}: format: this release reads {readable}, not {given!r}")
    return content


def _validate(model: type[_Model], content: dict[str, Any], path: Path) -> _Model:
    try:
        return model.model_validate(content, context={"folder": path.parent})
    except ValidationError as error:
        raise TaskError(f"{path}: {_problems_in(error)}") from None


def _problems_in(error: ValidationError) -> str:
    return "; ".join(map(_describe, error.errors()[:_MAX_PROBLEMS]))


def _describe(problem: Any) -> str:
    field = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in problem["loc"])
    cause = problem["msg"].removeprefix("Value error, ")
    return f"{field.lstrip('.')}: {cause}" if field else str(cause)
