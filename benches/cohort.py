"""A cohort study on 9.4 million events in CSV, against the same work in Polars."""

import sys
from pathlib import Path
from typing import Any

from timing import compare, measure, run_peer, run_study, work_folder

HERE = Path(__file__).resolve().parent


def counts(results: Any) -> list[float]:
    attrition = results["failure"]["tables"]["attrition"]
    summary = results["baseline"]["tables"]["summary"]
    return [step["remaining"] for step in attrition[-4:]] + [row["n"] for row in summary]


if __name__ == "__main__":
    folder = work_folder("cohort")
    if not (folder / "data.toml").exists():
        measure([sys.executable, HERE / "cohort_data.py"], folder)
    compare(
        lambda: run_study(HERE / "cohort.study", folder, counts),
        lambda: run_peer([sys.executable, HERE / "cohort_peer.py"], folder),
        "Polars",
    )
