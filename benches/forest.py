"""A cross-validated random forest on the registry's diagnoses, against scikit-learn's.

Usage: forest.py [REGISTRY]
"""

import sys
from pathlib import Path
from typing import Any

from registry import registry_folder
from timing import compare, run_peer, run_study

HERE = Path(__file__).resolve().parent
# The counts are whole numbers, so they must be equal.
AUC_ALLOWANCE = 0.01


def sizes_and_auc(results: Any) -> list[float]:
    return [results["model"]["values"][name] for name in ["n", "events", "features", "auc"]]


if __name__ == "__main__":
    folder = registry_folder()
    compare(
        lambda: run_study(HERE / "forest.study", folder, sizes_and_auc),
        lambda: run_peer([sys.executable, HERE / "forest_peer.py"], folder),
        "sklearn",
        turns=3,
        allowance=AUC_ALLOWANCE,
    )
