"""pomegranate's exact search on the first columns of people.csv, and the BIC of what it finds.

Usage: bayes_net_peer.py VARIABLES MAX_PARENTS
"""

import json
import sys
import time
from typing import Any

import numpy as np
from pomegranate import BayesianNetwork  # type: ignore


def cost(rows: Any, child: int, parents: tuple[int, ...]) -> float:
    cells = rows[:, [child, *parents]] @ (1 << np.arange(len(parents) + 1))
    table = np.bincount(cells, minlength=2 << len(parents)).reshape(-1, 2)
    shares = table / np.maximum(table.sum(axis=1, keepdims=True), 1)
    fit = (table * np.log(np.where(table > 0, shares, 1))).sum()
    return float(np.log(len(rows)) / 2 * len(table) - fit)


start = time.perf_counter()
variables, most = map(int, sys.argv[1:])
rows = np.loadtxt("people.csv", np.int64, delimiter=",", skiprows=1, usecols=range(variables))
network = BayesianNetwork.from_samples(rows, algorithm="exact", max_parents=most, n_jobs=2)
seconds = time.perf_counter() - start
bic = sum(cost(rows, child, parents) for child, parents in enumerate(network.structure))
print(json.dumps({"seconds": seconds, "answer": [bic]}))
