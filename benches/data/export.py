"""The files of `studyc simulate` in the form of the registry. Usage: export FOLDER"""

import sys
from pathlib import Path

import polars as pl

made = Path(sys.argv[1])
people = pl.scan_csv(made / "people.csv").select("id", "sex", birth_date="birth")
people.sink_csv("people.csv")
events = pl.scan_csv(made / "events.csv", schema_overrides={"date": pl.Date}).select(
    "id", "date", pl.col("system").str.to_uppercase(), "code"
)
events.sink_csv("events.csv")
events.sink_parquet("events.parquet", compression="snappy", row_group_size=1 << 19)
