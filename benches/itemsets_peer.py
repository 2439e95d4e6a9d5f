"""itemsets.study with baskets from Polars. FP-growth only counts the sets, its fastest mode."""

import json
import time

import polars as pl
from fim import fpgrowth  # type: ignore

PERCENT, LONGEST = 12, 20

start = time.perf_counter()
people = pl.scan_csv("people.csv").select(pl.len()).collect().item()
item = pl.col("code").str.head(3).cast(pl.Categorical).to_physical()
diagnoses = pl.scan_parquet("events.parquet").filter(system="ICD10").select("id", item=item)
baskets = diagnoses.group_by("id").agg(pl.col("item").unique()).collect().get_column("item")
least = (people * PERCENT + 99) // 100
# A negative support is a number of baskets.
spectrum = fpgrowth(baskets.to_list(), supp=-least, zmax=LONGEST, report="#")
print(json.dumps({"seconds": time.perf_counter() - start, "answer": [sum(spectrum.values())]}))
