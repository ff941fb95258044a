"""Measures every speed and memory target, prints the table, and draws the chart."""

import argparse
import os
from pathlib import Path

# The baselines use boto3, which would otherwise read the user's own files.
os.environ.update(AWS_CONFIG_FILE=os.devnull, AWS_SHARED_CREDENTIALS_FILE=os.devnull, NO_PROXY="127.0.0.1")
os.environ.pop("AWS_PROFILE", None)


def main() -> None:
    from benchmarks import (
        new_seeds,
        results,
        scaling,
        scoring,
        traffic,
        versus_ministack,
        versus_moto,
        versus_release,
    )

    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument(
        "groups", nargs="*", help="seeds, moto, ministack, scaling, scoring, traffic or release; default: all"
    )
    parser.add_argument("--ministack", default="ministack", help="the program")
    parser.add_argument("--chart", type=Path, default=Path("outputs/bench.svg"))
    options = parser.parse_args()
    groups = {
        "seeds": new_seeds.rows(),
        "moto": versus_moto.rows(),
        "ministack": versus_ministack.rows(options.ministack),
        "scaling": scaling.rows(),
        "scoring": scoring.rows(),
        "traffic": traffic.rows(),
        "release": versus_release.rows(),
    }
    if unknown := set(options.groups) - set(groups):
        parser.error(f"unknown group {min(unknown)!r}")
    rows = []
    print(results.HEADING)
    for name in options.groups or groups:
        for row in groups[name]:
            rows.append(row)
            print(row, flush=True)
    options.chart.parent.mkdir(parents=True, exist_ok=True)
    options.chart.write_text(results.chart(rows))
    print(f"\nChart: {options.chart}")


if __name__ == "__main__":
    main()
