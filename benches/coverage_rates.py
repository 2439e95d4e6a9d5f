"""How often the intervals of standardised rates, their ratios and annual percent changes cover.

Usage: coverage_rates.py [COHORTS]. coverage.py runs it too.
"""

import sys
from pathlib import Path

import numpy as np
import polars as pl

from intervals import Interval, missed_in_study

PEOPLE, DAYS, YEAR = 1500, 2922, 365.25
PLANTED = 1.5
# Per 1,000 person-years, under 60 and from then on, with those ages' shares of the standard.
RATES, SHARES = np.array([10, 40]), np.array([0.745, 0.255])
# The rate of injury and the prevalence of the chronic condition at the start, and their yearly factor.
INJURIES, PREVALENCE, GROWTH = 0.02, 0.1, 1.08
DATES = ["born", "onset", "injury", "chronic"]
DAY_COLUMNS = [f'{{ days = "{name}", since = 2010-01-01 }}' for name in DATES]
MAPPING = f"""min_cell = 1
data_end = 2017-12-31

[people]
file = "people.csv"
numbers = ["arm"]
birth = {DAY_COLUMNS[0]}

[people.dates]
""" + "".join(f"{name} = {day}\n" for name, day in zip(DATES[1:], DAY_COLUMNS[1:], strict=True))


def write_cohort(seed: int, folder: Path) -> None:
    (folder / "data.toml").write_text(MAPPING)
    random = np.random.default_rng(seed)
    arm = random.binomial(1, 0.4, PEOPLE)
    age = random.uniform(42, 65, PEOPLE) + 4 * arm
    young, old = (rate / 1000 * PLANTED**arm for rate in RATES)
    years_young, hazard = np.maximum(60 - age, 0), random.exponential(size=PEOPLE)
    later = years_young + (hazard - young * years_young) / old
    growth = np.log(GROWTH)
    years = {
        "born": -age,
        "onset": np.where(hazard < young * years_young, hazard / young, later),
        "injury": np.log1p(random.exponential(size=PEOPLE) * growth / INJURIES) / growth,
        "chronic": np.maximum(np.log(random.uniform(size=PEOPLE) / PREVALENCE) / growth, -1),
    }
    days = {name: np.floor(YEAR * time) for name, time in years.items()}
    seen = {name: np.where(day < DAYS, day, np.nan) for name, day in days.items()}
    pl.DataFrame({"arm": arm} | seen).fill_nan(None).cast(pl.Int32).write_csv(folder / "people.csv")


def missed_intervals(cohorts: int) -> list[str]:
    change = 100 * (GROWTH - 1)
    intervals = [
        Interval(
            "rates",
            "standardised",
            "yes",
            "",
            PLANTED * float(RATES @ SHARES),
            is_conservative=True,
        ),
        Interval("rates", "standardised", "yes", "ratio_", PLANTED),
        Interval("outside", "standardised", "yes", "smr_", PLANTED),
        Interval("yearly_rates", "trend", "all", "", change, is_conservative=True),
        Interval("yearly_rates", "standardised_trend", "all", "", change, is_conservative=True),
        Interval("prevalence", "trend", "all", "", change, is_conservative=True),
    ]
    return missed_in_study("coverage_rates", write_cohort, intervals, cohorts)


if __name__ == "__main__":
    off = missed_intervals(int(sys.argv[1]) if len(sys.argv) > 1 else 1000)
    sys.exit(f"Coverage is off for {', '.join(off)}." if off else 0)
