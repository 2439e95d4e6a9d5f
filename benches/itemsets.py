"""Frequent sets of diagnoses in 9.4 million events, against Borgelt's FP-growth.

Usage: itemsets.py [REGISTRY]
"""

import sys
from pathlib import Path
from typing import Any

from registry import registry_folder
from timing import compare, run_peer, run_study

HERE = Path(__file__).resolve().parent


def found(results: Any) -> list[float]:
    return [results["mined"]["values"]["found"]]


if __name__ == "__main__":
    folder = registry_folder()
    compare(
        lambda: run_study(HERE / "itemsets.study", folder, found),
        lambda: run_peer([sys.executable, HERE / "itemsets_peer.py"], folder),
        "FP-growth",
    )
