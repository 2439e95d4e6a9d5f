"""100,000 people with 25 conditions, each with a logistic model on up to three earlier ones."""

from pathlib import Path

import numpy as np

PEOPLE, VARIABLES = 100_000, 25
NAMES = [f"v{at}" for at in range(VARIABLES)]

random = np.random.default_rng(1)
rows = np.zeros((PEOPLE, VARIABLES), np.int64)
for at in range(VARIABLES):
    parents = random.choice(at, min(at, int(random.integers(1, 4))), replace=False)
    base = random.uniform(-2.5, -1)
    odds = np.exp(base + rows[:, parents] @ random.uniform(0.5, 2, len(parents)))
    rows[:, at] = random.random(PEOPLE) < odds / (1 + odds)
np.savetxt("people.csv", rows, "%d", ",", header=",".join(NAMES), comments="")
Path("data.toml").write_text(f"min_cell = 1\n[people]\nfile = 'people.csv'\ncategories = {NAMES}\n")
