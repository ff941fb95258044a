"""The tables in the `data` folder."""

import csv
from importlib.resources import files


def rows_in(name: str) -> list[list[str]]:
    """Without the headings."""
    lines = (files("cloudenv.aws") / "data" / name).read_text(encoding="utf-8").splitlines()
    return list(csv.reader(lines[1:]))
