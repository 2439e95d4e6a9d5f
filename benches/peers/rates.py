"""rates.study from a row for each person-year, which is cut at that year's birthday.

Usage: rates polars|duckdb EVENTS. The answer is each year's and sex's events, and then its rate.
"""

import sys

import polars as pl

from peers import timed
from peers.sources import query, scan, table

EUROPEAN = [50, 55, 55, 55, 60, 60, 65, 70, 70, 70, 70, 65, 60, 55, 50, 40, 25, 15, 10]
# The weights add up to 1,000, and rates are per 100,000 years.
FACTOR = 100 * 365.25


def follow_up(file: str) -> pl.LazyFrame:
    strokes = scan(file).filter(pl.col("code").str.starts_with("I63"))
    onset, entry = pl.col("onset"), pl.col("entry")
    return (
        scan("people.csv")
        .join(strokes.group_by("id").agg(onset=pl.col("date").min()), on="id", how="left")
        .filter(onset.is_null() | (onset > entry))
        .select(
            male=pl.col("sex") == "male",
            born=pl.col("birth_date").dt.year(),
            # Counted as in a leap year.
            birthday=pl.col("birth_date").dt.replace(year=2000).dt.ordinal_day(),
            first=entry + pl.duration(days=1),
            last=pl.min_horizontal("exit", onset),
            is_case=(onset <= pl.col("exit")).fill_null(False),
        )
    )


def in_polars(file: str) -> list[float]:
    year, first, last = pl.col("year"), pl.col("first"), pl.col("last")
    years = pl.int_ranges(first.dt.year(), last.dt.year() + 1, dtype=pl.Int32)
    # This holds from 1970 to 2099.
    new_year = 365 * (year - 1970) + (year - 1969) // 4
    is_common = year % 4 != 0
    birthday = new_year + pl.col("birthday") - 1 - (is_common & (pl.col("birthday") >= 60))
    start, end = pl.col("start"), pl.col("end")
    is_event = pl.col("is_case") & (end == last)
    totals = (
        follow_up(file)
        .with_columns(first.cast(pl.Int32), last.cast(pl.Int32), year=years)
        .explode("year")
        .with_columns(
            start=pl.max_horizontal(first, new_year),
            end=pl.min_horizontal(last, new_year + 365 - is_common),
            birthday=birthday,
        )
        .group_by("year", "male", age=year - pl.col("born"))
        .agg(
            days=(end - start + 1).cast(pl.Int64).sum(),
            days_before=(pl.min_horizontal("birthday", end + 1) - start)
            .clip(0)
            .cast(pl.Int64)
            .sum(),
            events=is_event.sum(),
            events_before=(is_event & (end < pl.col("birthday"))).sum(),
        )
        .collect(engine="streaming")
    )
    age, days, events = pl.col("age"), pl.col("days"), pl.col("events")
    before = totals.select("year", "male", age - 1, days="days_before", events="events_before")
    after = totals.select(
        "year", "male", age, days - pl.col("days_before"), events - pl.col("events_before")
    )
    weight = pl.col("band").replace_strict(dict(enumerate(EUROPEAN)))
    rates = (
        pl.concat([before, after])
        .group_by("year", "male", band=(age // 5).clip(0, 18))
        .agg(days.sum(), events.sum())
        .group_by("year", "male")
        .agg(events.sum(), rate=FACTOR * (weight * events / days).sum())
        .sort("year", "male")
    )
    return [cell for row in rates.select("events", "rate").rows() for cell in row]


def in_duckdb(file: str) -> list[float]:
    return query(f"""
        WITH strokes AS (
            SELECT id, min(date) AS onset FROM {table(file)} WHERE starts_with(code, 'I63') GROUP BY id
        ), followed AS (
            SELECT sex = 'male' AS male, year(birth_date)::INT AS born,
                dayofyear(make_date(2000, month(birth_date), day(birth_date)))::INT AS birthday,
                entry + 1 AS first_day, least(exit, onset) AS last_day,
                coalesce(onset <= exit, false) AS is_case
            FROM {table("people.csv")} LEFT JOIN strokes USING (id)
            WHERE onset IS NULL OR onset > entry
        ), years AS (
            SELECT year::INT AS year, make_date(year, 1, 1) AS opens, make_date(year, 12, 31) AS closes,
                year % 4 != 0 AS is_common
            FROM range(2005, 2025) AS calendar(year)
        ), person_years AS (
            SELECT year, male, year - born AS age,
                greatest(first_day, opens) AS starts, least(last_day, closes) AS ends,
                opens + (birthday - 1 - (is_common AND birthday >= 60)::INT) AS turns,
                is_case AND last_day <= closes AS is_event
            FROM followed JOIN years ON first_day <= closes AND last_day >= opens
        ), totals AS MATERIALIZED (
            SELECT year, male, age, sum(ends - starts + 1) AS days,
                sum(greatest(least(turns, ends + 1) - starts, 0)) AS days_before,
                count_if(is_event) AS events, count_if(is_event AND ends < turns) AS events_before
            FROM person_years GROUP BY ALL
        ), bands AS (
            SELECT year, male, least(greatest(age, 0) // 5, 18) AS band,
                sum(days) AS days, sum(events) AS events
            FROM (
                SELECT year, male, age - 1 AS age, days_before AS days, events_before AS events FROM totals
                UNION ALL SELECT year, male, age, days - days_before, events - events_before FROM totals
            ) GROUP BY ALL
        )
        SELECT sum(events), {FACTOR} * sum({EUROPEAN}[band + 1] * events / days)
        FROM bands GROUP BY year, male ORDER BY year, male
    """)


if __name__ == "__main__":
    timed(lambda: (in_polars if sys.argv[1] == "polars" else in_duckdb)(sys.argv[2]))
