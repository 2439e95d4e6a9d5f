"""People with many codes, of which some hundreds bear on a treatment: codes.py PEOPLE"""

import sys
from pathlib import Path

import numpy as np
import polars as pl

CODES = 20_000
CAUSES = 500
PROFILES = 40
MEAN_RECORDS = 60
MAPPING = """[people]
file = "people.csv"
id = "id"
observed = [2015-01-01, 2024-12-31]
numbers = ["age", "treated"]

[[events]]
file = "events.csv"
person = "id"
date = "date"
system = "dx"
code = "code"
"""


def write_data(people: int) -> None:
    """Codes are as uneven as words, and cluster in people."""
    draw = np.random.default_rng(1)
    person = np.repeat(np.arange(people), draw.poisson(draw.gamma(3, MEAN_RECORDS / 3, people)))
    shares = 1 / (np.arange(CODES) + 20)
    code = draw.choice(CODES, len(person), p=shares / shares.sum())
    # A third of a person's records move to the neighbouring code of their own profile.
    own = code - code % PROFILES + draw.integers(PROFILES, size=people)[person]
    code = np.where(draw.random(len(code)) < 1 / 3, own, code)
    person, code = np.divmod(np.unique(person * CODES + code), CODES)
    effects = np.zeros(CODES)
    effects[draw.choice(CODES // 5, CAUSES, replace=False)] = draw.normal(0, 0.4, CAUSES)
    age = draw.integers(30, 90, people)
    log_odds = np.bincount(person, effects[code], people) + 0.02 * age
    treated = draw.random(people) < 1 / (1 + np.exp(0.7 + log_odds.mean() - log_odds))
    columns = {"id": np.arange(people), "age": age, "treated": treated.astype(int)}
    pl.DataFrame(columns).write_csv("people.csv")
    date = np.datetime64("2019-01-01") + draw.integers(365, size=len(code))
    events = pl.DataFrame({"id": person, "date": date, "code": code})
    events.with_columns(code=pl.format("C{}", "code")).write_csv("events.csv")
    Path("data.toml").write_text(MAPPING)


if __name__ == "__main__":
    write_data(int(sys.argv[1]))
