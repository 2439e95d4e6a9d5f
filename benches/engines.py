"""The cohort study in each engine, against a query by hand. Loading PostgreSQL's tables is not timed."""

import os
import subprocess
from functools import partial
from pathlib import Path

from peers.cohort import by_hand
from peers.sources import table
from timing import BENCHES, Run, compare, measure, module, run_study, run_timed, studyc
from works import cohort_counts

TABLES = """DROP SCHEMA IF EXISTS studyc_benchmark CASCADE; CREATE SCHEMA studyc_benchmark;
CREATE UNLOGGED TABLE studyc_benchmark.people (id int, sex text, birth_date date);
CREATE UNLOGGED TABLE studyc_benchmark.events (id int, date date, system text, code text);
\\copy studyc_benchmark.people FROM PROGRAM 'cut -d, -f1-3 people.csv' CSV HEADER
\\copy studyc_benchmark.events FROM 'events.csv' CSV HEADER
VACUUM ANALYZE studyc_benchmark.people, studyc_benchmark.events;
"""

COLUMNS = ["e11", "e78", "i25", "i48", "m17", "f32", "n18", "j44"]
VARIABLES = [f"v{at}_had_icd10_{code}" for at, code in enumerate(COLUMNS, 1)]
VARIABLES += ["v9_icd10_i21_i63_within_365_days_after_inde"]
STEPS = [(1, "met"), (2, "met"), (3, "not_met"), (4, "met")]
COUNTS = "SELECT {}, {} FROM frame_baseline;".format(
    ", ".join(
        f"(SELECT max({kept}) FROM attrition_failure WHERE step = {at})" for at, kept in STEPS
    ),
    ", ".join(f"count(*) FILTER (WHERE {name})" for name in VARIABLES),
)
PSQL = ["psql", "-XqAt", "-F", " ", "-v", "ON_ERROR_STOP=1"]
CLIENTS = {"postgres": [*PSQL, "-f"], "spark": ["spark-sql", "--master", "local[2]", "-S", "-f"]}


def psql(script: str, folder: Path) -> None:
    subprocess.run(PSQL, input=script, text=True, cwd=folder, check=True)


def run_sql(dialect: str, text: str, folder: Path) -> Run:
    (folder / "timed.sql").write_text(text)
    if dialect == "duckdb":
        return run_timed(module("peers.script", "timed.sql"), folder)
    seconds, mebibytes, printed = measure([*CLIENTS[dialect], "timed.sql"], folder)
    return Run(seconds, mebibytes, [float(cell) for cell in printed.splitlines()[-1].split()])


def compare_in(dialect: str, data: str, query: str, folder: Path, turns: int) -> None:
    """The script leaves tables, and a run also writes the report with its checks of the data."""
    study = BENCHES / "studies" / "cohort.study"
    script = measure([studyc(), "sql", study, "--data", data, "--dialect", dialect], folder)[2]
    runners = {
        f"{dialect} script": partial(run_sql, dialect, script.decode() + COUNTS, folder),
        "by hand": partial(run_sql, dialect, query, folder),
    }
    if dialect != "duckdb":
        runners["whole run"] = partial(run_study, "cohort", folder, cohort_counts, data)
    compare(dict(runners), turns)


def engines(registry: Path) -> None:
    """The cohort in DuckDB, in Spark and, if PGHOST is set, in PostgreSQL, against SQL by hand"""
    query = by_hand(table("events.parquet"), table(str(registry / "people.csv")))
    compare_in("duckdb", "parquet.toml", query, registry, 5)
    mapping = (registry / "parquet.toml").read_text()
    if "PGHOST" in os.environ:
        tables = mapping.replace('file = "', 'table = "studyc_benchmark.')
        tables = tables.replace(".csv", "").replace(".parquet", "")
        (registry / "postgres.toml").write_text(f'{tables}[engine]\nkind = "postgres"\n')
        psql(TABLES, registry)
        query = by_hand("studyc_benchmark.events", "studyc_benchmark.people")
        compare_in("postgres", "postgres.toml", query, registry, 3)
        psql("DROP SCHEMA studyc_benchmark CASCADE", registry)
    measure(module("data.people_parquet"), registry)
    spark = '[engine]\nkind = "spark"\nmaster = "local[2]"\n'
    (registry / "spark.toml").write_text(mapping.replace(".csv", ".parquet") + spark)
    events, people = (f"parquet.`{registry / name}.parquet`" for name in ["events", "people"])
    compare_in("spark", "spark.toml", by_hand(events, people, materialized=""), registry, 1)
