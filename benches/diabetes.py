"""The forest's held-out AUC on real data, against scikit-learn's and against chance.

Usage: diabetes.py PATH, where PATH is diabetic_data.csv or .csv.gz from "Diabetes 130-US Hospitals
for Years 1999-2008" (Clore, Cios, DeShazo and Strack 2014, doi:10.24432/C5230J). It predicts any
readmission from each patient's first stay.
"""

import json
import sys
from pathlib import Path
from typing import Any

import polars as pl
from scipy import sparse  # type: ignore

from peers.forest import FOLDS, TREES, held_out_auc
from timing import run_study, work_folder
from works import AUC_ALLOWANCE

NUMBERS = [
    "time_in_hospital",
    "num_lab_procedures",
    "num_procedures",
    "num_medications",
    "number_outpatient",
    "number_emergency",
    "number_inpatient",
    "number_diagnoses",
]


def first_stays(path: Path) -> tuple[pl.DataFrame, pl.Series]:
    """Missing is a level of its own, and diagnoses are cut to two characters."""
    stays = pl.read_csv(path, infer_schema=False, null_values="?")
    stays = stays.sort(pl.col("encounter_id").cast(pl.Int64))
    stays = stays.unique("patient_nbr", keep="first", maintain_order=True)
    diagnoses = pl.col("^diag_.*$").str.split(".").list.first().str.zfill(3).str.head(2)
    features = (
        stays.drop("encounter_id", "patient_nbr", "readmitted")
        .with_columns(diagnoses, pl.col(NUMBERS).cast(pl.Int32))
        .fill_null("unknown")
        .rename({"age": "age_band"})
        .rename(lambda name: name.lower().replace("-", "_"))
    )
    return features, stays["readmitted"] != "NO"


def auc(results: Any) -> list[float]:
    return [results["model"]["values"][name] for name in ["n", "auc"]]


def own_auc(features: pl.DataFrame, outcome: pl.Series, folder: Path) -> float:
    features.with_columns(readmitted=outcome.cast(pl.Int8)).write_csv(folder / "people.csv")
    (folder / "data.toml").write_text(f"""min_cell = 1

[people]
file = "people.csv"
numbers = {json.dumps([*NUMBERS, "readmitted"])}
categories = {json.dumps(features.drop(NUMBERS).columns)}
""")
    (folder / "diabetes.study").write_text(f"""study "Readmission" {{ data: "data.toml" }}

analysis model = forest {{
  cohort: everyone
  outcome: readmitted = 1
  features: {", ".join(features.columns)}
  trees: {TREES}
  folds: {FOLDS}
}}
""")
    used, area = run_study(folder / "diabetes.study", folder, auc).answer
    assert used == features.height
    return area


def peer_auc(features: pl.DataFrame, outcome: pl.Series) -> float:
    """With the columns that studyc makes: one for each level, but only one for two levels."""
    categories = features.drop(NUMBERS)
    flags = [own.to_dummies(drop_first=own.n_unique() <= 2) for own in categories]
    columns = features.select(*NUMBERS, *[flag for own in flags for flag in own])
    return held_out_auc(sparse.csc_array(columns.cast(pl.Float32).to_numpy()), outcome.to_numpy())


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    (features, outcome), folder = first_stays(Path(sys.argv[1])), work_folder("diabetes")
    own = own_auc(features, outcome, folder)
    shuffled = own_auc(features, outcome.shuffle(seed=1), folder)
    peer = peer_auc(features, outcome)
    print(f"{features.height} patients, {outcome.sum()} readmitted, {features.width} variables")
    print(f"AUC: studyc {own:.4f}, sklearn {peer:.4f}, studyc on shuffled labels {shuffled:.4f}")
    if max(abs(own - peer), abs(shuffled - 0.5)) > AUC_ALLOWANCE:
        sys.exit(f"An AUC is off by more than {AUC_ALLOWANCE}.")
