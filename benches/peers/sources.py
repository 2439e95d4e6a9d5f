"""The registry's tables for Polars and DuckDB. Types are given, so that neither has to guess."""

from pathlib import Path

import duckdb
import polars as pl

DATES = ["date", "birth_date", "entry", "exit"]
TYPES = {"id": (pl.Int32, "INT")} | dict.fromkeys(DATES, (pl.Date, "DATE"))


def columns(file: str) -> list[str]:
    with Path(file).open() as lines:
        return next(lines).strip().split(",")


def scan(file: str) -> pl.LazyFrame:
    if file.endswith(".parquet"):
        return pl.scan_parquet(file).cast({"id": pl.Int32})
    schema = {name: TYPES[name][0] if name in TYPES else pl.String for name in columns(file)}
    return pl.scan_csv(file, schema=schema)


def table(file: str) -> str:
    if file.endswith(".parquet"):
        return f"read_parquet('{file}')"
    types = {name: TYPES[name][1] if name in TYPES else "VARCHAR" for name in columns(file)}
    return f"read_csv('{file}', auto_detect = false, header = true, columns = {types})"


def query(sql: str) -> list[float]:
    """Every cell of the last statement's result."""
    connection = duckdb.connect()
    connection.execute("SET enable_progress_bar = false; SET preserve_insertion_order = false")
    # It takes filtered CSV for tiny, and would then merge by nested loops.
    connection.execute("SET asof_loop_join_threshold = 0")
    return [cell for row in connection.execute(sql).fetchall() for cell in row]
