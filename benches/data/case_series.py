"""Cases for a case series, each with one dose and one event in two years: case_series.py CASES"""

import sys
from pathlib import Path

import numpy as np
import polars as pl

MAPPING = """min_cell = 1

[people]
file = "people.csv"
id = "id"
birth = { days = "born", since = 2010-01-01 }
observed = [{ days = "entry", since = 2010-01-01 }, { days = "exit", since = 2010-01-01 }]

[[events]]
file = "events.csv"
person = "id"
date = { days = "day", since = 2010-01-01 }
system = "record"
code = "kind"
"""
DAYS, WINDOW, RATIO = 730, 14, 3


def write(cases: int) -> None:
    random = np.random.default_rng(1)
    ids = np.arange(cases)
    entry = random.integers(0, 2000, cases)
    born = entry - random.integers(60, 200, cases)
    dose = entry + random.integers(1, DAYS - WINDOW, cases)
    extra_days = (RATIO - 1) * WINDOW
    is_caused = random.random(cases) < extra_days / (DAYS + extra_days)
    caused = dose + random.integers(0, WINDOW, cases)
    event = np.where(is_caused, caused, entry + random.integers(1, DAYS + 1, cases))
    people = {"id": ids, "born": born, "entry": entry, "exit": entry + DAYS}
    pl.DataFrame(people).write_csv("people.csv")
    kinds = np.repeat(["dose", "illness"], cases)
    events = {"id": np.tile(ids, 2), "kind": kinds, "day": np.concatenate([dose, event])}
    pl.DataFrame(events).write_csv("events.csv")
    Path("data.toml").write_text(MAPPING)


if __name__ == "__main__":
    write(int(sys.argv[1]))
