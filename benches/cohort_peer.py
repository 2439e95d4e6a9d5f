"""cohort.study by hand in Polars, with one streaming scan of the events."""

import json
import time

import polars as pl

HISTORY = ["E11", "E78", "I25", "I48", "M17", "F32", "N18", "J44"]
OUTCOME = ["I21", "I63"]

start = time.perf_counter()
stem, day = pl.col("stem"), (pl.col("date") - pl.col("index")).dt.total_days()
columns = {"id": pl.Int32, "date": pl.Date, "system": pl.String, "code": pl.String}
events = (
    pl.scan_csv("events.csv", schema=columns)
    .filter(pl.col("system") == "ICD10")
    .select("id", "date", stem=pl.col("code").str.slice(0, 3))
    .filter(stem.str.starts_with("C") | stem.is_in(["I50", "I10", *HISTORY, *OUTCOME]))
    .collect(engine="streaming")
    .lazy()
)
indexed = events.filter(stem == "I50").group_by("id").agg(index=pl.col("date").min())
day_of = pl.col("day")
entries = (
    events.join(indexed, on="id")
    .with_columns(day=day)
    .group_by("id", "index")
    .agg(
        *[((stem == code) & (day_of < 0)).any().alias(code) for code in HISTORY],
        outcome=(stem.is_in(OUTCOME) & day_of.is_between(1, 365)).any(),
        cancer=(stem.str.starts_with("C") & day_of.is_between(-365, -1)).any(),
        hypertension=((stem == "I10") & (day_of < 0)).sum(),
    )
    .join(pl.scan_csv("people.csv", schema={"id": pl.Int32, "birth": pl.Date}), on="id")
)
adult = pl.col("birth").dt.offset_by("18y") <= pl.col("index")
cancer_free = adult & ~pl.col("cancer")
kept = cancer_free & (pl.col("hypertension") >= 2)
steps = [adult, cancer_free, kept, *[kept & pl.col(flag) for flag in [*HISTORY, "outcome"]]]
sums = [step.sum().alias(str(position)) for position, step in enumerate(steps)]
answer = entries.select(pl.len(), *sums).collect().row(0)
print(json.dumps({"seconds": time.perf_counter() - start, "answer": answer}))
