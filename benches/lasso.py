"""A cross-validated lasso of 100,000 people by 20,000 codes, against cv.glmnet, as whole processes.

Set RSCRIPT to an R that has glmnet and data.table, and STUDYC to skip the build.
"""

import argparse
import functools
import os
from collections.abc import Callable
from pathlib import Path

from timing import BENCHES, Run, compare, in_cpu_time, measure, module, prepared, run_study


def glmnet(folder: Path, *arguments: str) -> Run:
    command = [os.environ.get("RSCRIPT", "Rscript"), str(BENCHES / "peers/lasso.R"), *arguments]
    seconds, mebibytes, printed = measure(command, folder)
    return Run(seconds, mebibytes, [float(printed)])


def main(options: argparse.Namespace) -> None:
    maker = module("data.codes", str(options.people))
    folder = prepared(f"lasso_{options.people}", maker)
    runners: dict[str, Callable[[], Run]] = {
        "studyc": lambda: run_study(
            "lasso", folder, lambda results: [results["score"]["values"]["auc"]]
        ),
        "glmnet, short": lambda: glmnet(folder, "0.005"),
    }
    if not options.short:
        runners["glmnet"] = lambda: glmnet(folder)
    if options.cpu:
        runners = {name: functools.partial(in_cpu_time, run) for name, run in runners.items()}
    # Each has its own folds and penalties, so the areas under the ROC curve differ a little.
    compare(runners, turns=1, allowance=0.01)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--people", type=int, default=100_000)
    parser.add_argument("--cpu", action="store_true", help="compare CPU time, on a busy machine")
    parser.add_argument("--short", action="store_true", help="skip glmnet's whole path")
    main(parser.parse_args())
