"""Exact structure search on 100,000 people, against pomegranate 0.14.9.

Usage: bayes_net.py PYTHON, where that Python has pomegranate.
"""

import sys
from pathlib import Path

import numpy as np

from timing import Run, compare, run_peer, run_study, work_folder

PEER = Path(__file__).resolve().with_name("bayes_net_peer.py")
PEOPLE, VARIABLES = 100_000, 25
NAMES = [f"v{at}" for at in range(VARIABLES)]


def write_people(folder: Path) -> None:
    """Each condition has a logistic model on up to three earlier ones."""
    random = np.random.default_rng(1)
    rows = np.zeros((PEOPLE, VARIABLES), np.int64)
    for at in range(VARIABLES):
        parents = random.choice(at, min(at, int(random.integers(1, 4))), replace=False)
        odds = np.exp(
            random.uniform(-2.5, -1) + rows[:, parents] @ random.uniform(0.5, 2, len(parents))
        )
        rows[:, at] = random.random(PEOPLE) < odds / (1 + odds)
    np.savetxt(folder / "people.csv", rows, "%d", ",", header=",".join(NAMES), comments="")


def ours(folder: Path, variables: int, most_parents: int) -> Run:
    names = NAMES[:variables]
    (folder / "data.toml").write_text(
        f"min_cell = 1\n[people]\nfile = 'people.csv'\ncategories = {names}\n"
    )
    settings = f"variables: {', '.join(names)}  max_parents: {most_parents}  bootstrap: 0"
    study = folder / "network.study"
    study.write_text(
        f'study "Benchmark"\nanalysis net = bayes_net {{ cohort: everyone  {settings} }}\n'
    )
    run = run_study(study, folder, lambda results: [results["net"]["values"]["bic"]])
    assert '"search": "exact"' in (folder / "reports/network/results.json").read_text()
    return run


if __name__ == "__main__":
    folder = work_folder("bayes_net")
    write_people(folder)
    print("15 variables, with up to 4 parents:")
    compare(
        lambda: ours(folder, 15, 4),
        lambda: run_peer([sys.argv[1], PEER, "15", "4"], folder),
        "pomegranate",
        turns=3,
    )
    unlimited = run_peer([sys.argv[1], PEER, "15", "-1"], folder)
    print(f"pomegranate, 15 variables with no limit: {unlimited.seconds:.1f} s")
    for variables, most_parents in [(15, 14), (25, 4), (25, 6)]:
        own = ours(folder, variables, most_parents)
        print(
            f"studyc, {variables} variables with up to {most_parents} parents: {own.seconds:.2f} s"
        )
        assert variables > 15 or abs(own.answer[0] - unlimited.answer[0]) < 0.01
