"""The comparisons with peers. Each takes the folder of a registry, whether or not it reads it."""

import os
from functools import partial
from pathlib import Path
from typing import Any

from timing import (
    BENCHES,
    Answer,
    Run,
    built,
    compare,
    measure,
    module,
    prepared,
    run_study,
    run_timed,
)

# Forests draw at random, so their AUCs differ a little. Their counts are whole, and must be equal.
AUC_ALLOWANCE = 0.01


def values(analysis: str, *names: str) -> Answer:
    return lambda results: [results[analysis]["values"][name] for name in names]


def cells(analysis: str, table: str, *columns: str) -> Answer:
    def answer(results: Any) -> list[float]:
        return [row[column] for column in columns for row in results[analysis]["tables"][table]]

    return answer


def cohort_counts(results: Any) -> list[float]:
    steps = cells("failure", "attrition", "remaining")(results)[-4:]
    return steps + cells("baseline", "summary", "n")(results)


def against_engines(study: str, answer: Answer, folder: Path, kind: str, turns: int) -> Run:
    runners = {"studyc": partial(run_study, study, folder, answer, f"{kind}.toml")}
    for engine in ["Polars", "DuckDB"]:
        peer = module(f"peers.{study}", engine.lower(), f"events.{kind}")
        runners[engine] = partial(run_timed, peer, folder)
    return compare(dict(runners), turns)


def against(study: str, answer: Answer, folder: Path, peer: str, turns: int) -> None:
    ours = partial(run_study, study, folder, answer)
    compare({"studyc": ours, peer: partial(run_timed, module(f"peers.{study}"), folder)}, turns)


def cohort(registry: Path) -> None:
    """A cohort and its Table 1, from CSV and then from Parquet"""
    for kind in ["csv", "parquet"]:
        against_engines("cohort", cohort_counts, registry, kind, 9)


def definitions(registry: Path) -> None:
    """30 definitions with anchored windows, episodes and `each`, from CSV and then from Parquet"""

    def answer(results: Any) -> list[float]:
        return values("treated", "n")(results) + cells("baseline", "summary", "n")(results)

    for kind in ["csv", "parquet"]:
        against_engines("definitions", answer, registry, kind, 9)


def pairs(_: Path) -> None:
    """All pairs of a drug and a reaction in two million reports"""

    def answer(results: Any) -> list[float]:
        (count,), rows = (
            values("signals", "pairs")(results),
            results["signals"]["tables"]["ranking"],
        )
        return [cell for row in rows[:100] for cell in [count, row["a"], row["ror_lower"]]]

    against("pairs", answer, prepared("reports", module("data.reports")), "DuckDB", 5)


def logistic(_: Path) -> None:
    """A logistic model of a million rows and 20 covariates: the fit, and then a whole study"""
    folder = prepared("million", module("data.million"))
    fit = partial(run_timed, [built("--bench", "fit")], folder)
    peer = partial(run_timed, module("peers.logistic"), folder)
    compare({"studyc": fit, "scikit-learn": peer}, 5)
    answer = cells("model", "adjusted", "coefficient")
    compare({"studyc": partial(run_study, "logistic", folder, answer)}, 3)


def cox(_: Path) -> None:
    """A Cox model of a million rows and 20 covariates"""
    folder = prepared("million", module("data.million"))
    ours = partial(run_study, "cox", folder, cells("model", "adjusted", "coefficient", "se"))
    peer = partial(run_timed, ["Rscript", BENCHES / "peers" / "cox.R"], folder)
    compare({"studyc": ours, "coxph": peer}, 3)


def itemsets(registry: Path) -> None:
    """The sets of diagnoses that 12% of people have"""
    against("itemsets", values("mined", "found"), registry, "FP-growth", 5)


def sequences(registry: Path) -> None:
    """The orders of first diagnoses that 8% of people have"""
    against("sequences", values("mined", "found"), registry, "SPMF", 1)


def forest(registry: Path) -> None:
    """100 trees in each of 5 folds"""
    answer = values("model", "n", "events", "features", "auc")
    runners = {"studyc": partial(run_study, "forest", registry, answer)}
    for peer in ["scikit-learn", "ranger"]:
        runners[peer] = partial(run_timed, module("peers.forest", peer), registry)
    compare(dict(runners), 1, AUC_ALLOWANCE)


def comorbidity(registry: Path) -> None:
    """All pairs of three-character codes, which the peer only counts"""
    against("comorbidity", values("pairs", "terms"), registry, "NumPy", 3)


def network(_: Path) -> None:
    """The best Bayesian network of 15 variables, and then of 25"""
    folder, answer = prepared("network", module("data.network")), values("net", "bic")
    runners = {"studyc": partial(run_study, "network", folder, answer)}
    if python := os.environ.get("POMEGRANATE_PYTHON"):
        runners["pomegranate"] = partial(run_timed, [python, "-m", "peers.network"], folder)
    compare(dict(runners), 9)
    compare({"studyc": partial(run_study, "wide_network", folder, answer)}, 1)


def notes(_: Path) -> None:
    """100 phrases in a gigabyte of notes, of which the peer only counts the lines"""
    folder = prepared("notes", module("data.notes"))

    def grep() -> Run:
        command = ["env", "LC_ALL=C", "grep", "-icFf", "phrases.txt", "notes.csv"]
        seconds, mebibytes, printed = measure(command, folder)
        return Run(seconds, mebibytes, [float(printed)])

    ours = partial(run_study, folder / "notes.study", folder, values("found", "n"))
    compare({"studyc": ours, "grep": grep}, 3)


WORKS = [
    *[cohort, definitions, pairs, logistic, cox, itemsets],
    *[sequences, forest, comorbidity, network, notes],
]
