"""Writes the sequences of sequences.study as SPMF reads them, and prints the support to give it."""

from pathlib import Path

import polars as pl

PERCENT = 8

onsets = (
    pl.scan_parquet("events.parquet")
    .filter(system="ICD10")
    .group_by("id", stem=pl.col("code").str.head(3))
    .agg(pl.col("date").min())
    .select("id", "date", item=pl.col("stem").rank("dense"))
)
days = onsets.group_by("id", "date").agg(pl.col("item").sort().cast(pl.String).str.join(" "))
histories = days.group_by("id").agg(pl.col("item").sort_by("date").str.join(" -1 ") + " -1 -2\n")
lines = histories.sort("id").collect().get_column("item")
Path("sequences.txt").write_text("".join(lines))

# SPMF takes a share of those who have a sequence, and rounds up.
least = (pl.read_csv("people.csv").height * PERCENT + 99) // 100
print(f"{(least - 0.5) / len(lines):.12f}")
