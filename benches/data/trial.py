"""Made-up people who are given a drug once they are sick, and their true risks under each strategy.

Usage: python -m data.trial PEOPLE DAYS
"""

import sys
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

Numbers = NDArray[np.float64]
Flags = NDArray[np.bool_] | bool

GRACE = 30
PLANTED = 0.6
FRAIL_SHARE, SICK_AT_INDEX = 0.4, 0.15
DATES = ["sick", "started", "stopped", "not_helped", "helped", "helped_while_on"]
MAPPING = """min_cell = 1

[people]
file = "people.csv"
id = "id"
observed = [2010-01-01, { days = "last_day", since = 2010-01-01 }]
numbers = ["frail", "score"]

[people.dates]
""" + "".join(f'{name} = {{ days = "{name}", since = 2010-01-01 }}\n' for name in DATES)


def chance_of_sickness(frail: Flags) -> Numbers:
    return np.where(frail, 0.006, 0.003)


def chance_of_outcome(frail: Flags, sick: Flags, is_helped: Flags) -> Numbers:
    ratio = np.where(frail, 1.8, 1) * np.where(sick, 4, 1) * np.where(is_helped, PLANTED, 1)
    return np.asarray(0.0005 * ratio)


def write_cohort(seed: int, folder: Path, people: int, days: int) -> None:
    """Each day, sickness comes first, then the outcomes, and then a start or a stop."""
    random = np.random.default_rng(seed)
    frail = random.random(people) < FRAIL_SHARE
    score = random.normal(size=people).round(2)
    first = {name: np.full(people, np.inf) for name in DATES}

    def happen(name: str, day: int, chance: Numbers | float) -> None:
        first[name][(random.random(people) < chance) & (first[name] > day)] = day

    for day in range(days + 1):
        happen("sick", day, chance_of_sickness(frail) if day else SICK_AT_INDEX)
        sick, has_started = first["sick"] <= day, first["started"] < day
        is_on = has_started & (first["stopped"] >= day)
        if day:
            happen("not_helped", day, chance_of_outcome(frail, sick, False))
            happen("helped", day, chance_of_outcome(frail, sick, has_started))
            happen("helped_while_on", day, chance_of_outcome(frail, sick, is_on))
        happen("stopped", day, np.where(is_on, np.where(sick, 0.005, 0.002), 0.0))
        odds = (0.008 if day <= GRACE else 0.0015) * 4.0**sick * 1.3**frail
        happen("started", day, odds / (1 + odds))
    last_day = np.minimum(np.ceil(random.exponential(2000, people)), days)
    seen = {name: np.where(day <= last_day, day, np.nan) for name, day in first.items()}
    table = pl.DataFrame({"id": np.arange(people), "frail": frail, "last_day": last_day} | seen)
    table.fill_nan(None).cast(pl.Int32).with_columns(score=score).write_csv(folder / "people.csv")
    (folder / "data.toml").write_text(MAPPING)


def true_risks(start: int, days: int) -> Numbers:
    """On each day from 0, if the drug helps everyone after the day `start`."""
    frail, sick = np.array([[False], [True]]), np.array([[False, True]])
    free = np.where(frail, FRAIL_SHARE, 1 - FRAIL_SHARE) * [1 - SICK_AT_INDEX, SICK_AT_INDEX]
    risks = [0.0]
    for day in range(1, days + 1):
        free += free[:, :1] * chance_of_sickness(frail) * [-1, 1]
        free *= 1 - chance_of_outcome(frail, sick, day > start)
        risks.append(1 - free.sum())
    return np.array(risks)


if __name__ == "__main__":
    write_cohort(1, Path(), int(sys.argv[1]), int(sys.argv[2]))
