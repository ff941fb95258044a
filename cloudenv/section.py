"""What every section of a task file has in common."""

import re
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from cloudenv.errors import suggestion

_SECONDS_IN = {"s": 1, "m": 60, "h": 3600, "d": 86_400}
_IN_ANY_CASE = ("difficulty", "kind", "via", "granted_by", "pattern", "shape")  # fields that hold a keyword


def _in_seconds(given: Any) -> Any:
    if not isinstance(given, str):
        return given
    if not (found := re.fullmatch(r"(\d{1,9}(?:\.\d+)?) ?([smhd]?)", given.strip().lower())):
        raise ValueError(f"{given[:40]!r} is not a length of time, such as 90s, 15m, 6h or 2d")
    return round(float(found[1]) * _SECONDS_IN[found[2] or "s"])


Seconds = Annotated[
    int,
    Field(ge=0, le=90 * 86_400, description="Seconds, or a number with s, m, h or d"),
    BeforeValidator(_in_seconds, json_schema_input_type=int | str),
]


def plain_name(name: object) -> str:
    return str(name).strip().lower().replace("-", "_").replace(" ", "_")


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, populate_by_name=True, coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _forgive_spelling(cls, given: Any) -> Any:
        return cls.tidy(given) if isinstance(given, dict) else given

    @classmethod
    def tidy(cls, given: dict[Any, Any]) -> dict[str, Any]:
        """Field names may have any letter case and hyphens, and a field left empty is a field left out."""
        fields = {field.alias or name: field for name, field in cls.model_fields.items()}
        tidy = {}
        for key, value in given.items():
            name = plain_name(key)
            if name in tidy:
                raise ValueError(f"{name!r} is given twice")
            if name not in fields and name not in cls.model_fields:
                raise ValueError(f"unknown field {key!r}.{suggestion(name, fields)}")
            if name in _IN_ANY_CASE and isinstance(value, str):
                value = value.strip().lower()
            if value is not None:
                tidy[name] = value
        return tidy
