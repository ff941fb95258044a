"""A load, as a task file gives it: an average, a peak and a pattern, or a series from a CSV."""

from operator import not_
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, ValidationInfo, model_validator

from cloudenv.files import read_text
from cloudenv.fleet.workloads.series import HISTORY_DAYS, SHORTEST_PERIOD, read_series
from cloudenv.section import Section

Amount = Annotated[float, Field(ge=0, le=1e9, allow_inf_nan=False)]
Pattern = Literal["steady", "daily", "weekend", "nightly", "month_end"]

# A generated history is at its peak for at least one of its hours.
_MAX_PEAK_OVER_AVERAGE = 24 * HISTORY_DAYS


class Series(Section):
    """Measurements `period` seconds apart, the last of them at the episode's start. A gap is null."""

    period: int = Field(ge=SHORTEST_PERIOD, le=86_400)
    values: tuple[Amount | None, ...] = Field(min_length=2)
    peaks: tuple[Amount | None, ...] | None = Field(
        default=None,
        exclude_if=not_,
        description="The highest value in each period, if `values` are averages",
    )

    @model_validator(mode="after")
    def _within_history(self) -> Self:
        if len(self.values) * self.period > HISTORY_DAYS * 86_400:
            raise ValueError(f"a series covers {HISTORY_DAYS} days at most")
        if all(value is None for value in self.values):
            raise ValueError("the series has no measurement")
        if self.peaks and [each is None for each in self.peaks] != [each is None for each in self.values]:
            raise ValueError("a series needs one of its peaks for each of its values")
        return self


class Load(Section):
    """Give `avg` and `peak` with a `pattern`, or `csv`, the path of a file of timestamps and values."""

    avg: Amount = 0
    peak: Amount = 0
    pattern: Pattern = "daily"
    csv: str | None = Field(
        default=None, exclude=True, description="Read into `series` when the task is loaded"
    )
    series: Series | None = None

    @model_validator(mode="before")
    @classmethod
    def _measure(cls, given: Any, info: ValidationInfo) -> Any:
        if not isinstance(given, dict):
            return given
        given = cls.tidy(given)
        if isinstance(given.get("csv"), str):
            if len(given) > 1:
                raise ValueError("csv stands alone: the average and the peak come from the file")
            given = {"series": read_series(read_beside_task(given["csv"], info), given["csv"])._asdict()}
        if given.get("series") is None:
            return given
        series = Series.model_validate(given["series"])
        measured = [value for value in series.values if value is not None]
        peak = max(*measured, *filter(None, series.peaks or ()), 0)
        figures = {"avg": round(sum(measured) / len(measured), 2), "peak": round(peak, 2)}
        return {**given, **figures, "series": series}

    @model_validator(mode="after")
    def _possible(self) -> Self:
        if self.avg > self.peak:
            raise ValueError(f"avg {self.avg:g} is above peak {self.peak:g}")
        if not self.series and self.avg * _MAX_PEAK_OVER_AVERAGE < self.peak:
            raise ValueError(f"avg {self.avg:g} is too low for a history that reaches peak {self.peak:g}")
        return self


def read_beside_task(path: str, info: ValidationInfo) -> str:
    """Only a task read from a file, which passes its `folder` as context, may name other files."""
    folder = (info.context or {}).get("folder")
    if folder is None:
        raise ValueError(f"only a task file may name another file, such as {path[:100]!r}")
    return read_text(Path(folder) / path)
