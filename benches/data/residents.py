"""A population register over twenty years, with two diagnoses a person. Usage: residents.py PEOPLE"""

import sys
from pathlib import Path

import numpy as np
import polars as pl

START, DAYS = np.datetime64("2005-01-01"), 7304
MAPPING = """min_cell = {min_cell}
data_end = 2024-12-31

[people]
file = "people.csv"
id = "id"
sex = "sex"
birth = "birth_date"
observed = ["entry", "exit"]

[[events]]
file = "events.{kind}"
person = "id"
date = "date"
system = "icd10"
code = "code"
"""

people = int(sys.argv[1])
random = np.random.default_rng(1)
birth = random.integers(-95 * 365, DAYS - 365, people)
arrival = np.where(random.uniform(size=people) < 0.85, 0, random.integers(0, DAYS - 1, people))
entry = np.maximum(birth, arrival)
stay = np.minimum(random.exponential(40 * 365, people), birth + 100 * 365 - entry)
leaving = np.minimum(entry + np.maximum(stay, 1).astype(int), DAYS)
sex = random.choice(["female", "male"], people)
dates = {"birth_date": START + birth, "entry": START + entry, "exit": START + leaving}
pl.DataFrame({"id": np.arange(people), "sex": sex} | dates).write_csv("people.csv")

person = np.sort(random.integers(0, people, 2 * people))
day = random.integers(entry[person], leaving[person], endpoint=True)
is_stroke = random.uniform(size=len(day)) < ((day - birth[person]) / (130 * 365)) ** 3
others = random.choice(["E119", "I109", "J189", "M179", "N390"], len(day))
code = np.where(is_stroke, "I639", others)
events = pl.DataFrame({"id": person, "date": START + day, "code": code})
events.write_csv("events.csv")
events.write_parquet("events.parquet")
for name, min_cell, kind in [("csv", 1, "csv"), ("parquet", 1, "parquet"), ("masked", 5, "csv")]:
    Path(f"{name}.toml").write_text(MAPPING.format(min_cell=min_cell, kind=kind))
