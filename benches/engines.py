"""The cohort study of the registry in each engine. Loading PostgreSQL's tables is not timed."""

import os
import subprocess
from functools import partial
from pathlib import Path

from timing import BENCHES, Run, compare, measure, module, run_study, run_timed, studyc
from works import cohort_counts

TABLES = """DROP SCHEMA IF EXISTS studyc_benchmark CASCADE; CREATE SCHEMA studyc_benchmark;
CREATE UNLOGGED TABLE studyc_benchmark.people (id int, sex text, birth_date date);
CREATE UNLOGGED TABLE studyc_benchmark.events (id int, date date, system text, code text);
\\copy studyc_benchmark.people FROM PROGRAM 'cut -d, -f1-3 people.csv' CSV HEADER
\\copy studyc_benchmark.events FROM 'events.csv' CSV HEADER
VACUUM ANALYZE studyc_benchmark.people, studyc_benchmark.events;
"""


def psql(script: str, folder: Path) -> None:
    command = ["psql", "-Xq", "-v", "ON_ERROR_STOP=1"]
    subprocess.run(command, input=script, text=True, cwd=folder, check=True)


def in_duckdb(registry: Path) -> Run:
    study = BENCHES / "studies" / "cohort.study"
    printed = measure(
        [studyc(), "sql", study, "--data", "data.toml", "--dialect", "duckdb"], registry
    )
    (registry / "cohort.sql").write_bytes(printed[2])
    return run_timed(module("peers.script"), registry)


def engines(registry: Path) -> None:
    """The cohort built in, as a script in DuckDB, in Spark and, if PGHOST is set, in PostgreSQL"""
    run = partial(run_study, "cohort", registry, cohort_counts)
    mapping = (registry / "parquet.toml").read_text()
    measure(module("data.people_parquet"), registry)
    spark = '[engine]\nkind = "spark"\nmaster = "local[2]"\n'
    (registry / "spark.toml").write_text(mapping.replace(".csv", ".parquet") + spark)
    runners = {"built in": partial(run, "parquet.toml"), "DuckDB": partial(in_duckdb, registry)}
    runners["Spark"] = partial(run, "spark.toml")
    if "PGHOST" in os.environ:
        tables = mapping.replace('file = "', 'table = "studyc_benchmark.')
        tables = tables.replace(".csv", "").replace(".parquet", "")
        (registry / "postgres.toml").write_text(f'{tables}[engine]\nkind = "postgres"\n')
        psql(TABLES, registry)
        runners["PostgreSQL"] = partial(run, "postgres.toml")
    compare(dict(runners), 1)
    if "PGHOST" in os.environ:
        psql("DROP SCHEMA studyc_benchmark CASCADE", registry)
