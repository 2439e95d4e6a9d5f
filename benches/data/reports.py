"""Two million spontaneous reports in CSV, each with some of 5,000 drugs and 12,000 reactions.

Few names are common and most are rare. Each drug has five reactions of its own, which make up a
fifth of those reported with it.
"""

from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

REPORTS, DRUGS, REACTIONS = 2_000_000, 5_000, 12_000
FIRST_ID = 100_000_001

random = np.random.default_rng(1)


def draw(kinds: int, a_report: float) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    report = np.arange(REPORTS).repeat(random.geometric(1 / a_report, REPORTS))
    frequencies = (10.0 + np.arange(kinds)) ** -1.3
    return report, random.choice(kinds, len(report), p=frequencies / frequencies.sum())


def write(kind: str, kinds: int, report: NDArray[np.int64], drawn: NDArray[np.int64]) -> str:
    letters = np.array(list("ABCDEFGHIKLMNOPRSTUV"))
    names = ["".join(random.choice(letters, random.integers(7, 20))) for _ in range(kinds)]
    table = pl.DataFrame({"id": FIRST_ID + report, kind: pl.Series(names).gather(drawn)})
    table.write_csv(f"{kind}s.csv")
    return f"[[events]]\nfile = '{kind}s.csv'\nperson = 'id'\nsystem = '{kind}'\ncode = '{kind}'\n"


drug_reports, drugs = draw(DRUGS, 3.5)
reaction_reports, reactions = draw(REACTIONS, 3)
suspects = drugs[np.searchsorted(drug_reports, reaction_reports)]
own = random.integers(REACTIONS, size=(DRUGS, 5))[suspects, random.integers(5, size=len(suspects))]
reactions = np.where(random.random(len(own)) < 0.2, own, reactions)
tables = [
    write("drug", DRUGS, drug_reports, drugs),
    write("reaction", REACTIONS, reaction_reports, reactions),
]
Path("data.toml").write_text("\n".join(["min_cell = 1\n", *tables]))
