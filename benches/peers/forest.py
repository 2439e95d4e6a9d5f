"""forest.study on two threads, with features from Polars. Usage: forest sklearn|ranger"""

import subprocess
import sys
from datetime import date, timedelta
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from scipy import io, sparse  # type: ignore
from sklearn.ensemble import RandomForestClassifier  # type: ignore
from sklearn.model_selection import StratifiedKFold, cross_val_score  # type: ignore

from peers import timed

INDEX, HORIZON = date(2015, 1, 1), timedelta(days=1825)
TREES, FOLDS, MIN_PEOPLE = 100, 5, 10


def held_out_auc(features: Any, outcome: Any) -> float:
    forest = RandomForestClassifier(TREES, n_jobs=2, random_state=1)
    folds = StratifiedKFold(FOLDS, shuffle=True, random_state=1)
    return float(cross_val_score(forest, features, outcome, cv=folds, scoring="roc_auc").mean())


def features_and_outcome() -> tuple[Any, Any]:
    day, birth = pl.col("date"), pl.col("birth_date")
    diagnoses = pl.scan_parquet("events.parquet").filter(system="ICD10")
    diagnoses = diagnoses.select("id", "date", stem=pl.col("code").str.head(3))
    onsets = diagnoses.filter(stem="I50").group_by("id").agg(day.min())
    awaits_birthday = birth.dt.ordinal_day() > 1
    cohort = (
        pl.scan_csv("people.csv", try_parse_dates=True)
        .join(onsets, on="id", how="left")
        .with_columns(age=INDEX.year - birth.dt.year() - awaits_birthday)
        .filter(pl.col("age") >= 18, day.is_null() | (day > INDEX))
        .select("id", "age", is_male=pl.col("sex") == "M", is_case=day <= INDEX + HORIZON)
        .with_row_index("row")
        .collect()
    )
    history = (
        diagnoses.filter(day < INDEX)
        .join(cohort.lazy(), on="id")
        .select("row", "stem")
        .unique()
        .filter(pl.len().over("stem") >= MIN_PEOPLE)
        .select("row", column=pl.col("stem").rank("dense") - 1)
        .collect()
    )
    rows, columns = history.cast(pl.Int32).to_numpy().T
    # scikit-learn grows these trees faster from a sparse matrix than from a dense one.
    codes = sparse.csc_array((np.ones(len(rows)), (rows, columns)))
    codes.resize(cohort.height, codes.shape[1])
    basics = sparse.csc_array(cohort.select("age", "is_male").cast(pl.Float64).to_numpy())
    features = sparse.hstack([basics, codes], format="csc", dtype=np.float32)
    return features, cohort["is_case"].fill_null(False).to_numpy()


def in_scikit_learn() -> list[float]:
    features, outcome = features_and_outcome()
    return [len(outcome), outcome.sum(), features.shape[1], held_out_auc(features, outcome)]


def in_ranger() -> None:
    """R times only its forests."""
    features, outcome = features_and_outcome()
    io.mmwrite("features.mtx", sparse.hstack([outcome[:, None], features]))
    subprocess.run(["Rscript", Path(__file__).with_suffix(".R")], check=True)


if __name__ == "__main__":
    in_ranger() if sys.argv[1] == "ranger" else timed(in_scikit_learn)
