"""A paper on one drug, and the ranking of all pairs, from all of FAERS, against DuckDB.

The made-up quarters take 4 GB, and DuckDB unpacks 13 GB of them. Set STUDYC to skip the build.
"""

import argparse
import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

from timing import (
    BENCHES,
    Run,
    compare,
    in_cpu_time,
    measure,
    module,
    prepared,
    run_study,
    run_timed,
    studyc,
)

MAPPING = """layout = "faers"
folder = "faers"
min_cell = 1
systems.reaction.hierarchy = { file = "organ_classes.csv", code = "term", levels.soc = "organ_class" }
"""
DUPLICATES = 'people.duplicates = ["sex", "age_years", "whole_event_date", "country"]\n'


def row(result: Any, table: str, key: str) -> Any:
    return next(each for each in result["tables"][table] if each["key"] == key)


def best(result: Any, table: str = "ranking", group: str = "") -> list[float]:
    first = next(each for each in result["tables"][table] if each["key"].endswith(group))
    pairs = row(result, "groups", group[3:]) if group else result["values"]
    return [pairs["pairs"], first["a"], first["ror_lower"]]


def of_paper(results: Any) -> list[float]:
    reports, terms = results["reports"], results["terms"]
    timing = row(results["timing"], "groups", "all")
    return [
        reports["values"]["n"],
        row(reports, "summary", "age_years")["median"],
        *(row(reports, "summary", key)["n"] for key in ["sex=female", "reporter=MD", "died"]),
        *best(results["classes"]),
        *best(terms),
        *best(terms, "subgroups", " / female"),
        *best(terms, "subgroups", " / male"),
        row(terms, "trend", "suspect / LIVER INJURY / 2020-Q4")["a"],
        timing["n"],
        timing["median"],
    ]


def keeping(rows: int, folder: Path) -> Run:
    study = BENCHES / "studies/all_pairs.study"
    command = [studyc(), "run", study, "--data", "data.toml", "--set", f"rows={rows}"]
    seconds, mebibytes, _ = measure([str(part) for part in command], folder)
    return Run(seconds, mebibytes, [])


def main(options: argparse.Namespace) -> None:
    shape = [str(options.cases), "2005", "2024", "4000", "20000"]
    folder = prepared(f"faers_{options.cases}", module("data.faers", *shape))
    (folder / "data.toml").write_text(MAPPING + (DUPLICATES if options.duplicates else ""))
    rule = "duplicates" if options.duplicates else "versions"
    answers = {"paper": of_paper, "all_pairs": lambda results: best(results["pairs"])}
    for work in options.works:
        print(work, flush=True)
        runners: dict[str, Callable[[], Run]]
        if work == "keep":
            runners = {
                f"{rows:,} rows": functools.partial(keeping, rows, folder)
                for rows in (50_000, 1000)
            }
        else:
            runners = {
                "studyc": functools.partial(run_study, work, folder, answers[work]),
                "DuckDB": functools.partial(run_timed, module("peers.faers", work, rule), folder),
            }
        if options.cpu:
            runners = {name: functools.partial(in_cpu_time, run) for name, run in runners.items()}
        compare(runners, turns=1)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("works", nargs="*", default=["paper", "all_pairs", "keep"])
    parser.add_argument("--cases", type=int, default=20_000_000)
    parser.add_argument("--duplicates", action="store_true", help="remove duplicates too")
    parser.add_argument("--cpu", action="store_true", help="compare CPU time, on a busy machine")
    main(parser.parse_args())
