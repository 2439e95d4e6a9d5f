"""A self-controlled case series against R's gnm, as whole processes.

Set RSCRIPT to an R that has gnm and data.table, and STUDYC to skip the build.
"""

import argparse
import functools
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from timing import BENCHES, Run, compare, in_cpu_time, measure, module, prepared, run_study


def gnm(folder: Path) -> Run:
    command = [os.environ.get("RSCRIPT", "Rscript"), str(BENCHES / "peers/case_series.R")]
    seconds, mebibytes, printed = measure(command, folder)
    return Run(seconds, mebibytes, [float(word) for word in printed.split()])


def coefficients(results: Any) -> list[float]:
    return [row["coefficient"] for row in results["series"]["tables"]["adjusted"][:2]]


def main(options: argparse.Namespace) -> None:
    maker = module("data.case_series", str(options.cases))
    folder = prepared(f"case_series_{options.cases}", maker)
    runners: dict[str, Callable[[], Run]] = {
        "studyc": lambda: run_study("case_series", folder, coefficients),
        "gnm": lambda: gnm(folder),
    }
    if options.cpu:
        runners = {name: functools.partial(in_cpu_time, run) for name, run in runners.items()}
    compare(runners, turns=options.turns, allowance=1e-5)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=100_000)
    parser.add_argument("--turns", type=int, default=3)
    parser.add_argument("--cpu", action="store_true", help="compare CPU time, on a busy machine")
    main(parser.parse_args())
