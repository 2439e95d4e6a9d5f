"""cohort.study with one scan of the events. Usage: cohort polars|duckdb EVENTS"""

import sys

import polars as pl

from peers import timed
from peers.sources import query, scan, table

HISTORY = ["E11", "E78", "I25", "I48", "M17", "F32", "N18", "J44"]
OUTCOME = ["I21", "I63"]
STEMS = ["I50", "I10", *HISTORY, *OUTCOME]


def needed_diagnoses(diagnoses: pl.LazyFrame) -> pl.LazyFrame:
    stem = pl.col("stem")
    stems = diagnoses.with_columns(stem=pl.col("code").str.slice(0, 3)).drop("code")
    return stems.filter(stem.str.starts_with("C") | stem.is_in(STEMS))


def counts(needed: pl.LazyFrame, people: pl.LazyFrame) -> tuple[float, ...]:
    stem, day = pl.col("stem"), pl.col("day")
    events = needed.select("id", "date", "stem").collect(engine="streaming").lazy()
    indexed = events.filter(stem == "I50").group_by("id").agg(index=pl.col("date").min())
    entries = (
        events.join(indexed, on="id")
        .with_columns(day=(pl.col("date") - pl.col("index")).dt.total_days())
        .group_by("id", "index")
        .agg(
            *[((stem == code) & (day < 0)).any().alias(code) for code in HISTORY],
            outcome=(stem.is_in(OUTCOME) & day.is_between(1, 365)).any(),
            cancer=(stem.str.starts_with("C") & day.is_between(-365, -1)).any(),
            hypertension=((stem == "I10") & (day < 0)).sum(),
        )
        .join(people, on="id")
    )
    adult = pl.col("birth_date").dt.offset_by("18y") <= pl.col("index")
    cancer_free = adult & ~pl.col("cancer")
    kept = cancer_free & (pl.col("hypertension") >= 2)
    steps = [adult, cancer_free, kept, *[kept & pl.col(flag) for flag in [*HISTORY, "outcome"]]]
    sums = [step.sum().alias(str(position)) for position, step in enumerate(steps)]
    return entries.select(pl.len(), *sums).collect().row(0)


def in_polars(file: str) -> tuple[float, ...]:
    return counts(needed_diagnoses(scan(file).filter(system="ICD10")), scan("people.csv"))


def by_hand(events: str, people: str, materialized: str = "MATERIALIZED") -> str:
    """The same query serves DuckDB, PostgreSQL and Spark."""
    history = ", ".join(f"bool_or(stem = '{code}' AND date < onset) AS {code}" for code in HISTORY)
    kept = [f"kept AND {flag}" for flag in [*HISTORY, "outcome"]]
    sums = ", ".join(
        f"count(*) FILTER (WHERE {test})"
        for test in ["adult", "adult AND NOT cancer", "kept", *kept]
    )
    return f"""
        WITH needed AS {materialized} (
            SELECT id, date, left(code, 3) AS stem FROM {events}
            WHERE system = 'ICD10' AND (code LIKE 'C%' OR left(code, 3) IN {tuple(STEMS)})
        ), indexed AS (
            SELECT id, min(date) AS onset FROM needed WHERE stem = 'I50' GROUP BY id
        ), entries AS (
            SELECT id, onset, {history},
                bool_or(stem IN {tuple(OUTCOME)} AND date BETWEEN onset + 1 AND onset + 365) AS outcome,
                bool_or(stem LIKE 'C%' AND date BETWEEN onset - 365 AND onset - 1) AS cancer,
                count(*) FILTER (WHERE stem = 'I10' AND date < onset) AS hypertension
            FROM needed JOIN indexed USING (id) GROUP BY id, onset
        ), aged AS (
            SELECT *, birth_date + INTERVAL '18' YEAR <= onset AS adult
            FROM entries JOIN {people} USING (id)
        ), judged AS (SELECT *, adult AND NOT cancer AND hypertension >= 2 AS kept FROM aged)
        SELECT count(*), {sums} FROM judged;
    """


def in_duckdb(file: str) -> list[float]:
    return query(by_hand(table(file), table("people.csv")))


if __name__ == "__main__":
    timed(lambda: (in_polars if sys.argv[1] == "polars" else in_duckdb)(sys.argv[2]))
