"""The registry's people as Parquet, for Spark."""

import polars as pl

pl.read_csv("people.csv", try_parse_dates=True).write_parquet("people.parquet")
