"""Work at the size of a health system, on people from `studyc simulate`."""

import os
from functools import partial
from pathlib import Path
from typing import Any

from timing import Command, compare, in_cpu_time, module, prepared, run_study, studyc
from works import against_engines, cohort_counts, values

PEOPLE, CODES, PAPERS_CODES = 1_600_000, 5_000, 46_535
MAPPING = """min_cell = 1
data_end = 2024-12-31

[people]
file = "people.csv"
id = "id"
sex = "sex"
birth = "birth_date"

[[events]]
file = "events.{kind}"
person = "id"
date = "date"
system = {{ column = "system" }}
code = "code"
"""


def write_mappings(folder: Path) -> None:
    """For a folder in the registry's form."""
    for name, kind in [("csv", "csv"), ("parquet", "parquet"), ("data", "parquet")]:
        (folder / f"{name}.toml").write_text(MAPPING.format(kind=kind))


def simulated(people: int, codes: int) -> Path:
    options = ["--people", str(people), "--out", "made"]
    simulate: Command = [studyc(), "simulate", "population.toml", *options]
    model = module("data.population", str(codes))
    return prepared(f"simulated_{people}_{codes}", model, simulate) / "made"


def scale(_: Path) -> None:
    """The cohort on 160,000 people and then on 1.6 million, each from CSV and from Parquet"""
    seconds = []
    for people in [PEOPLE // 10, PEOPLE]:
        export = module("data.export", str(simulated(people, CODES)))
        folder = prepared(f"exported_{people}", export)
        write_mappings(folder)
        for kind in ["csv", "parquet"]:
            seconds.append(against_engines("cohort", cohort_counts, folder, kind, 5).seconds)
    csv, parquet = seconds[2] / seconds[0], seconds[3] / seconds[1]
    print(f"Ten times the data takes {csv:.1f} times as long in CSV, and {parquet:.1f} in Parquet.")


def rates(_: Path) -> None:
    """Standardised rates by year and sex in 1.6 million people: CSV, Parquet, and with masking"""

    def answer(results: Any) -> list[float]:
        rows = results["yearly"]["tables"]["standardised"][:-1]
        return [row[column] for row in rows for column in ["observed", "rate"]]

    people = os.environ.get("PEOPLE", str(PEOPLE))
    folder = prepared(f"residents_{people}", module("data.residents", people))
    for kind in ["csv", "parquet"]:
        against_engines("rates", answer, folder, kind, 5)
    masked = partial(run_study, "rates", folder, values("yearly", "n"), "masked.toml")
    compare({"studyc": masked}, 5)


def everything(_: Path) -> None:
    """A ranking of all codes, which loads every event of 1.6 million people"""
    answer = values("ranking", "n", "cases", "pairs")
    compare({"studyc": partial(run_study, "everything", simulated(PEOPLE, CODES), answer)}, 1)


def terms(_: Path) -> None:
    """Comorbidity on 1.6 million people: all pairs of 5,000 terms and of 46,535, and one term of those"""
    answer = values("pairs", "terms", "tested", "significant")
    for study, codes in [("terms", CODES), ("terms", PAPERS_CODES), ("focus", PAPERS_CODES)]:
        compare({"studyc": partial(run_study, study, simulated(PEOPLE, codes), answer)}, 1)


def crowded(_: Path) -> None:
    """An entry for each day of one person with 100,000 events, and then with a million"""
    for events in ["100000", "1000000"]:
        folder = prepared(f"crowded_{events}", module("data.crowded", events))
        compare({"studyc": partial(run_study, "crowded", folder, values("days", "n"))}, 3)


def symmetry(registry: Path) -> None:
    """A symmetry screen of all pairs of the registry's codes, against a study that only loads them"""
    for study, answer in [
        ("symmetry", values("screen", "n", "pairs")),
        ("loading", values("all", "n")),
    ]:
        compare({study: partial(in_cpu_time, partial(run_study, study, registry, answer))}, 3)


SCALES = [scale, rates, everything, terms, crowded, symmetry]
