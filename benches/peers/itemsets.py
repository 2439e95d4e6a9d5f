"""itemsets.study with baskets from Polars. FP-growth only counts the sets, its fastest mode."""

import polars as pl
from fim import fpgrowth  # type: ignore

from peers import timed

PERCENT, LONGEST = 12, 20


def count_sets() -> list[int]:
    people = pl.scan_csv("people.csv").select(pl.len()).collect().item()
    item = pl.col("code").str.head(3).cast(pl.Categorical).to_physical()
    diagnoses = pl.scan_parquet("events.parquet").filter(system="ICD10").select("id", item=item)
    baskets = diagnoses.group_by("id").agg(pl.col("item").unique()).collect().get_column("item")
    least = (people * PERCENT + 99) // 100
    # A negative support is a number of baskets.
    spectrum = fpgrowth(baskets.to_list(), supp=-least, zmax=LONGEST, report="#")
    return [sum(spectrum.values())]


timed(count_sets)
