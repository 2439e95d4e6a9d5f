"""How often the intervals of `trial` cover the truth, and how far naive analyses are from it.

Usage: coverage_trial.py [COHORTS]. Its resamples make it too slow for coverage.py to run.
"""

import json
import math
import statistics
import sys
from pathlib import Path
from typing import Any

import numpy as np

from data.trial import GRACE, PLANTED, true_risks, write_cohort
from intervals import Interval, missed_in_study
from timing import work_folder

STUDY = "coverage_trial"
PEOPLE, DAYS = 3000, 180
KEY = f"treated / {DAYS} days"


def true_intervals() -> list[Interval]:
    untreated = true_risks(DAYS, DAYS)
    helped = np.mean([true_risks(start, DAYS) for start in range(GRACE + 1)], axis=0)
    found = []
    for analysis, treated in [("useless", untreated), ("planted", helped), ("sustained", helped)]:
        days_gained = (untreated - treated)[:-1].sum()
        found += [
            Interval(analysis, "risk", f"un{KEY}", "", untreated[-1]),
            Interval(analysis, "risk", KEY, "", treated[-1]),
            Interval(analysis, "contrast", KEY, "difference_", treated[-1] - untreated[-1]),
            Interval(analysis, "contrast", KEY, "ratio_", treated[-1] / untreated[-1]),
            Interval(analysis, "restricted_mean", KEY, "difference_", days_gained),
        ]
    return found


def ratios(results: Any) -> dict[str, float]:
    found = {}
    for name in ["useless", "planted", "sustained"]:
        tables = results[name]["tables"]
        untreated, treated = (row["risk"] for row in tables["unweighted"])
        found[f"{name}, risk ratio"] = tables["contrast"][0]["ratio"]
        found[f"{name}, risk ratio without weights"] = treated / untreated
    for name in ["ever_treated", "as_treated"]:
        rows = [row for row in results[name]["tables"]["outcomes"] if "started" in row["key"]]
        for drug, row in zip(["useless", "planted"], rows, strict=True):
            found[f"{drug}, hazard ratio {name}"] = row["hazard_ratio"]
    return found


def missed_intervals(cohorts: int) -> list[str]:
    written = work_folder(STUDY) / "reports" / STUDY / "results.json"
    estimates = []

    def note_estimates() -> None:
        estimates.append(ratios(json.loads(written.read_text())["results"]))

    def write_next(seed: int, folder: Path) -> None:
        if seed > 0:
            note_estimates()
        write_cohort(seed, folder, PEOPLE, DAYS)

    intervals = true_intervals()
    missed = missed_in_study(STUDY, write_next, intervals, cohorts)
    note_estimates()
    truth = next(it.truth for it in reversed(intervals) if it.prefix == "ratio_")
    print(f"The planted hazard ratio is {PLANTED}, and its risk ratio {truth:.3f}.")
    for name in sorted(estimates[0]):
        typical = math.exp(statistics.mean(math.log(each[name]) for each in estimates))
        print(f"{name:>64}: geometric mean {typical:.3f}")
    return missed


if __name__ == "__main__":
    off = missed_intervals(int(sys.argv[1]) if len(sys.argv) > 1 else 1000)
    sys.exit(f"Coverage is off for {', '.join(off)}." if off else 0)
