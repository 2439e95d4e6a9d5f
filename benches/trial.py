"""A target trial of 100,000 people with 200 resamples, against the same in R, as whole processes.

Set RSCRIPT to an R that has data.table, and STUDYC to skip the build.
"""

import argparse
import functools
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from timing import BENCHES, Run, compare, in_cpu_time, measure, module, prepared, run_study

RESAMPLES = 200


def risks(results: Any) -> list[float]:
    return [row["risk"] for row in results["main"]["tables"]["risk"]]


def in_r(folder: Path, options: argparse.Namespace) -> Run:
    """The time of fewer resamples is scaled up."""
    scripts = [BENCHES / "peers/trial.R", BENCHES.parent / "tests/against_r/trial_intervals.R"]
    command = [os.environ.get("RSCRIPT", "Rscript"), *map(str, scripts), str(options.resamples)]

    def run() -> Run:
        seconds, mebibytes, printed = measure(command, folder)
        return Run(seconds, mebibytes, [float(number) for number in printed.split()])

    done = in_cpu_time(run) if options.cpu else run()
    *answer, wall_time, cpu_time = done.answer
    spared = (cpu_time if options.cpu else wall_time) * (RESAMPLES / options.resamples - 1)
    return Run(done.seconds + spared, done.mebibytes, answer)


def main(options: argparse.Namespace) -> None:
    folder = prepared(f"trial_{options.people}", module("data.trial", str(options.people), "365"))
    ours: Callable[[], Run] = functools.partial(run_study, "trial", folder, risks)
    if options.cpu:
        ours = functools.partial(in_cpu_time, ours)
    compare({"studyc": ours, "R": lambda: in_r(folder, options)}, turns=1)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--people", type=int, default=100_000)
    parser.add_argument("--resamples", type=int, default=RESAMPLES, help="how many R is to run")
    parser.add_argument("--cpu", action="store_true", help="compare CPU time, on a busy machine")
    main(parser.parse_args())
