"""The bias and coverage of estimates pooled from ten small sites: coverage_sites.py [NETWORKS]"""

import json
import math
import statistics
import sys
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from timing import measure, studyc, work_folder

PLANTED, DAYS = 0.4, 730
SIZES = [150, 200, 250, 300, 400, 500, 600, 800, 1000, 1300]
STUDY = """study "Small sites"
cohort all { index: first(observation) }
outcome ill = onset
analysis m = cox { cohort: all  outcome: ill  exposure: treated = 1  strata: site, frail }
"""
MAPPING = """min_cell = {min_cell}
[people]
file = "{name}.csv"
id = "id"
observed = [2010-01-01, {{ days = "exit", since = 2010-01-01 }}]
numbers = ["site", "frail", "treated"]
dates = {{ onset = {{ days = "onset", since = 2010-01-01 }} }}
"""


def draw_network(seed: int) -> pl.DataFrame:
    """The frail are more often treated and ill. About one in twenty-five has the outcome."""
    random = np.random.default_rng(seed)
    site = np.repeat(np.arange(len(SIZES)), SIZES)
    frail = random.binomial(1, 0.4, len(site))
    treated = random.binomial(1, 0.3 + 0.3 * frail)
    hazard = 6e-5 * 2.0**frail * PLANTED**treated
    onset = np.ceil(random.exponential(1 / hazard)).astype(int)
    people = pl.DataFrame({"site": site, "frail": frail, "treated": treated, "onset": onset})
    return people.with_row_index("id").with_columns(
        exit=DAYS, onset=pl.when(pl.col("onset") <= DAYS).then("onset")
    )


def run_site(name: str, people: pl.DataFrame, min_cell: int, folder: Path) -> None:
    people.write_csv(folder / f"{name}.csv")
    (folder / f"{name}.toml").write_text(MAPPING.format(name=name, min_cell=min_cell))
    measure([studyc(), "run", "s.study", "--data", f"{name}.toml", "--out", name], folder)


def rows_of(report: Path, table: str) -> Any:
    return json.loads((report / "results.json").read_text())["results"]["m"]["tables"][table]


def estimates(seed: int, folder: Path) -> dict[str, Any]:
    people = draw_network(seed)
    run_site("whole", people, 1, folder)
    found = {"all rows in one model": rows_of(folder / "whole/s", "adjusted")[0]}
    names = [f"site{at}" for at in range(len(SIZES))]
    for min_cell in (1, 5):
        for at, name in enumerate(names):
            run_site(name, people.filter(site=at), min_cell, folder)
        measure([studyc(), "pool", *names, "--out", "pooled"], folder)
        for row in rows_of(folder / "pooled", "pooled"):
            found[f"{row['key'].split(' / ')[0]}, min_cell = {min_cell}"] = row
    return found


if __name__ == "__main__":
    work = work_folder("coverage_sites")
    (work / "s.study").write_text(STUDY)
    count = int(sys.argv[1]) if len(sys.argv) > 1 else 300
    networks = [estimates(seed, work) for seed in range(count)]
    print("| Estimate | Geometric mean | Coverage | With a caution |\n|---|--:|--:|--:|")
    for kind in networks[0]:
        rows = [network[kind] for network in networks]
        given = [row for row in rows if row["coefficient"] is not None]
        mean = math.exp(statistics.mean(row["coefficient"] for row in given))
        coverage = sum(row["lower"] <= PLANTED <= row["upper"] for row in given) / count
        cautioned = sum(bool(row.get("caution")) for row in rows) / count
        print(f"| {kind} | {mean:.3f} | {coverage:.1%} | {cautioned:.0%} |")
