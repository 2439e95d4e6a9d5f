"""Writes a made-up registry to the current folder, with its rows in order of date."""

from pathlib import Path

import numpy as np
import polars as pl

PEOPLE = 70_000
EVENTS = 9_400_000
FIRST_DAY, LAST_DAY = 12_784, 20_088  # 2005 to 2024, in days since 1970
STUDIED = ["I10", "E11", "E78", "I25", "I48", "M17", "F32", "N18", "J44", "I50", "I21", "I63"]
MAPPING = """min_cell = 1

[people]
file = "people.csv"
id = "id"
birth = "birth"

[[events]]
file = "events.csv"
person = "id"
date = "date"
system = { column = "system" }
code = "code"
"""

random = np.random.default_rng(1)
stems = [f"{letter}{number:02}" for letter in "ABCDEFGHIJKLMN" for number in range(100)]
codes = [("ICD10", f"{stem}.{digit}") for stem in stems for digit in range(5)]
codes += [("ATC", f"{stem}AA{digit:02}") for stem in stems for digit in range(2)]

# A few codes are common and most are rare. Those of the study are among the common ones.
weights = 1 / (20 + random.permutation(len(codes)))
for rank, stem in enumerate(STUDIED):
    weights[codes.index(("ICD10", f"{stem}.0"))] = 1 / (5 + 4 * rank)
drawn = random.choice(len(codes), EVENTS, p=weights / weights.sum())

births = random.integers(FIRST_DAY - 80 * 365, FIRST_DAY, PEOPLE)
people = pl.DataFrame({"id": np.arange(PEOPLE), "birth": births})
people.cast({"birth": pl.Date}).write_csv("people.csv")
events = pl.DataFrame(
    {
        "id": (PEOPLE * random.random(EVENTS) ** 2).astype(np.int64),
        "date": np.sort(random.integers(FIRST_DAY, LAST_DAY, EVENTS)),
        "system": pl.Series([system for system, _ in codes]).gather(drawn),
        "code": pl.Series([code for _, code in codes]).gather(drawn),
    }
)
events.cast({"date": pl.Date}).write_csv("events.csv")
Path("data.toml").write_text(MAPPING)
