"""A million people with ten numbers and ten flags each, and their times to an event."""

import json
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

PEOPLE = 1_000_000

random = np.random.default_rng(1)
columns: dict[str, NDArray[np.number]] = {}
columns |= {f"x{at}": random.normal(size=PEOPLE).round(3) for at in range(1, 11)}
columns |= {f"x{at}": random.binomial(1, 0.02 * at, PEOPLE) for at in range(11, 21)}
log_ratio = sum(0.1 * (-1) ** at * column for at, column in enumerate(columns.values()))
onset = np.ceil(random.exponential(6000 / np.exp(log_ratio)))
leaving = random.integers(1, 3650, PEOPLE)
outcome = {"time": np.minimum(onset, leaving).astype(int), "event": (onset <= leaving).astype(int)}
pl.DataFrame({"id": np.arange(PEOPLE)} | outcome | columns).write_csv("people.csv")
Path("data.toml").write_text(f"""min_cell = 1

[people]
file = "people.csv"
id = "id"
death = {{ days = "time", since = 2010-01-01, where = {{ event = "1" }} }}
observed = [2010-01-01, {{ days = "time", since = 2010-01-01 }}]
numbers = {json.dumps(["event", *columns])}
""")
