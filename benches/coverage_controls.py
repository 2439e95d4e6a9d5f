"""How often calibrated intervals cover, where all outcomes share a bias and each has its own too.

Usage: coverage_controls.py [COHORTS]. coverage.py runs it too.
"""

import sys
from pathlib import Path

import numpy as np
import polars as pl

from intervals import Interval, missed_in_study

PEOPLE, CONTROLS, DAYS = 2000, 50, 730
PLANTED = 0.7
# The log of the ratio by which an outcome is recorded more often in the exposed.
BIAS, SPREAD = 0.4, 0.15
MAPPING = """min_cell = 1
data_end = 2011-12-31

[people]
file = "people.csv"
id = "id"
numbers = ["arm", "severity"]

[[events]]
file = "events.csv"
person = "id"
date = { days = "day", since = 2010-01-01 }
system = "record"
code = "code"
"""


def write_cohort(seed: int, folder: Path) -> None:
    (folder / "data.toml").write_text(MAPPING)
    random = np.random.default_rng(seed)
    severity = random.normal(size=PEOPLE)
    arm = random.binomial(1, 1 / (1 + np.exp(0.3 - 0.5 * severity)))
    people = {"id": np.arange(PEOPLE), "arm": arm, "severity": severity}
    pl.DataFrame(people).write_csv(folder / "people.csv")
    effects = random.normal(BIAS, SPREAD, CONTROLS + 1)
    effects[0] += np.log(PLANTED)
    rates = random.uniform(0.02, 0.08, CONTROLS + 1) / 365
    hazards = rates * np.exp(np.outer(arm, effects) + 0.3 * severity[:, None])
    days = np.ceil(random.exponential(1 / hazards))
    person, outcome = np.nonzero(days < DAYS)
    codes = np.array(["real", *(f"n{at}x" for at in range(CONTROLS))])
    events = {"id": person, "day": days[person, outcome].astype(int), "code": codes[outcome]}
    pl.DataFrame(events).write_csv(folder / "events.csv")


def missed_intervals(cohorts: int) -> list[str]:
    designs = ["adjusted", "by_weights"]
    intervals = [Interval(design, "adjusted", "arm", "calibrated_", PLANTED) for design in designs]
    return missed_in_study("coverage_controls", write_cohort, intervals, cohorts)


if __name__ == "__main__":
    off = missed_intervals(int(sys.argv[1]) if len(sys.argv) > 1 else 1000)
    sys.exit(f"Coverage is off for {', '.join(off)}." if off else 0)
