"""How much of a confounding that is spread over hundreds of codes a score from every code removes.

Each of 300 among 2,000 codes multiplies both the odds of treatment and the hazard of the outcome.
The treatment does nothing, so every hazard ratio should be 1. Set STUDYC to skip the build.
"""

import argparse
import json
from pathlib import Path

import numpy as np
import polars as pl

from data.codes import MAPPING
from timing import measure, studyc, work_folder

CODES = 2_000
CAUSES = 300
MEAN_RECORDS = 30
INDEX = np.datetime64("2020-01-01")
SAMPLERS = {"matched": "match", "weighted": "weight", "stratified": "stratify"}
STUDY = """study "Confounding by many codes"
cohort crude { index: 2020-01-01 }
define exposed = treated = 1
define history = codes_of(dx before index)
outcome ill = dx[OUTCOME]
"""


def study_text() -> str:
    score = "cohort: crude  exposure: exposed  propensity: age, history"
    samples = [f"analysis {name} = {method} {{ {score} }}" for name, method in SAMPLERS.items()]
    models = [
        f"analysis of_{name} = cox {{ cohort: {name}  outcome: ill  exposure: exposed }}"
        for name in ["crude", *SAMPLERS]
    ]
    return STUDY + "\n".join(samples + models) + "\n"


def write_data(folder: Path, people: int, seed: int) -> None:
    draw = np.random.default_rng(seed)
    person = np.repeat(np.arange(people), draw.poisson(MEAN_RECORDS, people))
    shares = 1 / (np.arange(CODES) + 100)
    code = draw.choice(CODES, len(person), p=shares / shares.sum())
    person, code = np.divmod(np.unique(person * CODES + code), CODES)
    effects = np.zeros(CODES)
    effects[draw.choice(CODES // 2, CAUSES, replace=False)] = draw.normal(0, 0.4, CAUSES)
    risk = np.bincount(person, effects[code], people)
    risk -= risk.mean()
    treated = draw.random(people) < 1 / (1 + np.exp(0.7 - risk))
    days = np.ceil(draw.exponential(10_000 / np.exp(risk / 2))).astype(int)
    ill = np.flatnonzero(days < 1_800)
    ages = draw.integers(30, 90, people)
    columns = {"id": np.arange(people), "age": ages, "treated": treated.astype(int)}
    pl.DataFrame(columns).write_csv(folder / "people.csv")
    events = {
        "id": np.concatenate([person, ill]),
        "date": INDEX + np.concatenate([-draw.integers(1, 1_826, len(code)), days[ill]]),
        "code": [f"C{each}" for each in code] + ["OUTCOME"] * len(ill),
    }
    pl.DataFrame(events).write_csv(folder / "events.csv")


def main(people: int, rounds: int) -> None:
    folder = work_folder("confounding")
    (folder / "data.toml").write_text("min_cell = 1\n" + MAPPING)
    (folder / "many.study").write_text(study_text())
    rows: dict[str, list[dict[str, float]]] = {name: [] for name in ["crude", *SAMPLERS]}
    for seed in range(rounds):
        write_data(folder, people, seed)
        measure([studyc(), "run", "many.study"], folder)
        results = json.loads((folder / "reports/many/results.json").read_text())["results"]
        for name, estimates in rows.items():
            estimates.append(results[f"of_{name}"]["tables"]["adjusted"][0])
    for name, estimates in rows.items():
        logs = np.log([row["hazard_ratio"] for row in estimates])
        covered = sum(row["lower"] <= 1 <= row["upper"] for row in estimates)
        print(
            f"{name:>10}: mean hazard ratio {np.exp(logs.mean()):.3f}"
            f" (standard error {logs.std(ddof=1) / rounds**0.5:.3f}),"
            f" and {covered} of {rounds} intervals hold 1"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--people", type=int, default=50_000)
    parser.add_argument("--rounds", type=int, default=20)
    options = parser.parse_args()
    main(options.people, options.rounds)
