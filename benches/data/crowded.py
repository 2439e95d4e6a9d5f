"""One person with very many tests over 20 years, or so many days. Usage: crowded EVENTS [DAYS]"""

import sys
from pathlib import Path

import numpy as np
import polars as pl

EVENTS, LAST_DAY = int(sys.argv[1]), 20_088
FIRST_DAY = LAST_DAY - (int(sys.argv[2]) if len(sys.argv) > 2 else 7_304)

random = np.random.default_rng(1)
events = {
    "id": 1,
    "date": random.integers(FIRST_DAY, LAST_DAY, EVENTS),
    "code": random.choice(["a", "b"], EVENTS),
    "value": random.normal(7, 1, EVENTS).round(2),
}
pl.DataFrame(events).cast({"date": pl.Date}).write_csv("events.csv")
keys = {"file": "events.csv", "person": "id", "system": "lab"}
keys |= {name: name for name in ["date", "code", "value"]}
lines = ["min_cell = 1", "[[events]]", *[f"{key} = '{cell}'" for key, cell in keys.items()]]
Path("data.toml").write_text("\n".join(lines) + "\n")
