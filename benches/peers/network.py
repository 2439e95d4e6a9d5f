"""network.study with pomegranate's exact search. The answer is the BIC of what it finds."""

from typing import Any

import numpy as np
from pomegranate import BayesianNetwork  # type: ignore

from peers import timed

VARIABLES, MOST_PARENTS = 15, 4


def cost(rows: Any, child: int, parents: tuple[int, ...]) -> float:
    cells = rows[:, [child, *parents]] @ (1 << np.arange(len(parents) + 1))
    table = np.bincount(cells, minlength=2 << len(parents)).reshape(-1, 2)
    shares = table / np.maximum(table.sum(axis=1, keepdims=True), 1)
    fit = (table * np.log(np.where(table > 0, shares, 1))).sum()
    return float(np.log(len(rows)) / 2 * len(table) - fit)


def best_score() -> list[float]:
    rows = np.loadtxt("people.csv", np.int64, delimiter=",", skiprows=1, usecols=range(VARIABLES))
    found = BayesianNetwork.from_samples(
        rows, algorithm="exact", max_parents=MOST_PARENTS, n_jobs=2
    )
    return [sum(cost(rows, child, parents) for child, parents in enumerate(found.structure))]


timed(best_score)
