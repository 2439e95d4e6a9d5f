"""A Cox model of a million rows and 20 covariates, against R's survival::coxph.

R must be on the PATH. Its time is that of one call of coxph, on data already in memory.
"""

import sys
from pathlib import Path
from typing import Any

from timing import compare, measure, run_peer, run_study, work_folder

HERE = Path(__file__).resolve().parent


def coefficients(results: Any) -> list[float]:
    rows = results["model"]["tables"]["adjusted"]
    return [row[column] for column in ["coefficient", "se"] for row in rows]


if __name__ == "__main__":
    folder = work_folder("cox")
    if not (folder / "data.toml").exists():
        measure([sys.executable, HERE / "cox_data.py"], folder)
    compare(
        lambda: run_study(HERE / "cox.study", folder, coefficients),
        lambda: run_peer(["Rscript", HERE / "cox_peer.R"], folder),
        "coxph",
    )
