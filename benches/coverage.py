"""How often 95% intervals cover a planted hazard ratio, over many made-up, confounded cohorts.

Usage: coverage.py [COHORTS]. Fails if a design that allows for the confounders is off by more
than chance explains.
"""

import math
import statistics
import sys
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

import coverage_controls
import coverage_rates
import coverage_regressions
import coverage_times
from timing import run_study, work_folder

PEOPLE = 4000
PLANTED = 0.7
DESIGNS = ["unadjusted", "adjusted", "matched", "inverse_probability", "overlap_weighted", "nested"]
MAPPING = """min_cell = 1

[people]
file = "people.csv"
observed = [2010-01-01, { days = "last_day", since = 2010-01-01 }]
numbers = ["arm", "severity", "frail"]
dates = { onset = { days = "onset", since = 2010-01-01 } }
"""


def write_cohort(seed: int, path: Path) -> None:
    random = np.random.default_rng(seed)
    severity, frail = random.normal(size=PEOPLE), random.binomial(1, 0.3, PEOPLE)
    arm = random.binomial(1, 1 / (1 + np.exp(1 - 0.6 * severity - 0.6 * frail)))
    hazard = 0.05 / 365 * np.exp(0.4 * severity + 0.5 * frail) * PLANTED**arm
    onset = np.ceil(random.exponential(1 / hazard))
    last_day = np.minimum(np.ceil(random.exponential(1500, PEOPLE)), 730)
    columns = {"arm": arm, "severity": severity, "frail": frail, "last_day": last_day}
    people = pl.DataFrame(columns | {"onset": np.where(onset <= last_day, onset, np.nan)})
    people.fill_nan(None).cast({"last_day": pl.Int32, "onset": pl.Int32}).write_csv(path)


def intervals(results: Any) -> list[float]:
    rows = [results[design]["tables"]["adjusted"][0] for design in DESIGNS]
    return [row[column] for row in rows for column in ["coefficient", "lower", "upper"]]


if __name__ == "__main__":
    cohorts = int(sys.argv[1]) if len(sys.argv) > 1 else 1000
    folder, study = work_folder("coverage"), "coverage"
    (folder / "data.toml").write_text(MAPPING)
    answers = []
    for seed in range(cohorts):
        write_cohort(seed, folder / "people.csv")
        answers.append(run_study(study, folder, intervals).answer)
    allowance, missed = 3 * math.sqrt(0.95 * 0.05 / cohorts), []
    for position, design in enumerate(DESIGNS):
        own = [answer[3 * position : 3 * position + 3] for answer in answers]
        covered = statistics.mean(lower <= PLANTED <= upper for _, lower, upper in own)
        typical = math.exp(statistics.mean(coefficient for coefficient, _, _ in own))
        print(f"{design:>20}: covers {covered:6.1%}, geometric mean {typical:.3f}")
        if design != "unadjusted" and abs(covered - 0.95) > allowance:
            missed.append(design)
    missed += coverage_times.missed_intervals(cohorts)
    missed += coverage_regressions.missed_intervals(cohorts)
    missed += coverage_rates.missed_intervals(cohorts // 2)
    missed += coverage_controls.missed_intervals(cohorts // 2)
    sys.exit(f"Coverage is off for {', '.join(missed)}." if missed else 0)
