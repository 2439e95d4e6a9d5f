"""ATLAS definitions against Circe's SQL on DuckDB: atlas.py DEFINITIONS CDM CIRCE_COMMAND…

DEFINITIONS is a folder of `NUMBER.json`, and CDM one of Parquet files. The command, which is not in
this repository, runs them through Circe. In the current folder it must leave `expected.parquet`
with the cohort table, and `index.csv` with the `cpu_seconds` that each definition's SQL took.
All times are of the processor, so studyc gains nothing by its threads.
"""

import csv
import shutil
import statistics
import sys
from pathlib import Path

import duckdb

from timing import Run, in_cpu_time, measure, studyc, work_folder

TURNS = 3
TABLES = ["cohort.parquet", "expected.parquet"]


def timed(folder: Path, *arguments: str | Path) -> Run:
    return in_cpu_time(lambda: Run(*measure([studyc(), *arguments], folder)[:2], []))


def run_studyc(definitions: Path, folder: Path) -> tuple[float, float, float]:
    """The seconds of the import and of the export, and the export's MiB."""
    shutil.rmtree(folder / "cohorts", ignore_errors=True)
    importing = timed(folder, "import", "atlas", definitions, "--to", "cohorts")
    options = ["--data", "data.toml", "--ohdsi", "--to", "cohort.parquet"]
    exporting = timed(folder, "export", "cohorts/all.study", *options)
    return importing.seconds, exporting.seconds, exporting.mebibytes


def count_rows_in_both(folder: Path) -> int:
    ours, theirs = (duckdb.read_parquet(str(folder / name)) for name in TABLES)
    if len(ours) != len(theirs) or len(ours.except_(theirs)) or len(theirs.except_(ours)):
        raise SystemExit("the rows differ")
    return len(ours)


if __name__ == "__main__":
    definitions, cdm = (Path(argument).resolve() for argument in sys.argv[1:3])
    work = work_folder("atlas")
    (work / "data.toml").write_text(f"layout = 'omop'\nfolder = '{cdm}'\nmin_cell = 1\n")
    measure(sys.argv[3:], work)
    with (work / "index.csv").open(encoding="utf-8") as index:
        circe = sum(float(row["cpu_seconds"]) for row in csv.DictReader(index))
    runs = [run_studyc(definitions, work) for _ in range(TURNS)]
    importing, exporting, mebibytes = map(statistics.median, zip(*runs, strict=True))
    print("| Entries | Import | Export | Circe's SQL | Ratio |\n|--:|--:|--:|--:|--:|")
    times = f"{importing:.1f} s | {exporting:.1f} s, {mebibytes:,.0f} MiB | {circe:.0f} s"
    print(f"| {count_rows_in_both(work):,} | {times} | {circe / (importing + exporting):.0f} |")
