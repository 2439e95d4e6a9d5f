"""Every pair of terms modelled, tested and clustered, against NumPy only counting them.

Usage: comorbidity.py [REGISTRY]
"""

import sys
from pathlib import Path
from typing import Any

from registry import registry_folder
from timing import compare, run_peer, run_study

HERE = Path(__file__).resolve().parent


def terms(results: Any) -> list[float]:
    return [results["pairs"]["values"]["terms"]]


if __name__ == "__main__":
    folder = registry_folder()
    compare(
        lambda: run_study(HERE / "comorbidity.study", folder, terms),
        lambda: run_peer([sys.executable, HERE / "comorbidity_peer.py"], folder),
        "NumPy",
        turns=3,
    )
