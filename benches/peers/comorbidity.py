"""Counts the people with each pair of three-character codes, and tests nothing."""

import numpy as np
import polars as pl

from peers import timed


def count_pairs() -> list[int]:
    term = (pl.col("system") + pl.col("code").str.head(3)).cast(pl.Categorical).to_physical()
    held = pl.scan_parquet("events.parquet").select("id", term=term).collect()
    people, terms = held["id"].to_numpy(), held["term"].to_numpy()
    has = np.zeros((people.max() + 1, terms.max() + 1), np.float32)
    has[people, terms] = 1
    together = has.T @ has
    common = int((together.diagonal() >= 15).sum())
    return [common]


timed(count_pairs)
