"""definitions.study. Usage: definitions polars|duckdb EVENTS

One scan turns codes into small numbers. Each family of ten, seven, seven and six definitions is then
one sorted merge or one join for all of its members, on tables that are cut down first.
"""

import sys

import polars as pl

from peers import timed
from peers.sources import query, scan, table

DISEASES = ["I10", "E11", "E78", "I25", "I48", "I50", "N18", "F32", "J44", "M17"]
DRUGS = ["A10", "B01", "C03", "C10", "M01", "N06", "R03"]
DIAGNOSES, PRESCRIPTIONS = [*DISEASES, "I21", "I63"], [*DRUGS, "C09"]
STEMS = DIAGNOSES + PRESCRIPTIONS
INDICATIONS = ["E11", "I48", "I50", "E78", "M17", "F32", "J44"]
FAILURES = {"I21": "C10", "I63": "B01", "N18": "A10", "I50": "C03", "F32": "N06", "J44": "R03"}
LAST_DAY, GAP = 89, 30

kind_of = STEMS.index
FIRST_DRUG, INDEX_DRUG = kind_of(DRUGS[0]), kind_of("C09")
INDICATION_OF = dict(zip(map(kind_of, DRUGS), map(kind_of, INDICATIONS), strict=True))
DRUG_OF = {kind_of(disease): kind_of(drug) for disease, drug in FAILURES.items()}
FAMILIES = [list(range(len(DISEASES))), list(INDICATION_OF), list(INDICATION_OF), list(DRUG_OF)]


def in_order(entries: float, counts: list[dict[int, float]]) -> list[float]:
    pairs = zip(FAMILIES, counts, strict=True)
    return [entries, *[own.get(kind, 0) for family, own in pairs for kind in family]]


def in_polars(file: str) -> list[float]:
    stem, kind, day, index = map(pl.col, ["stem", "kind", "day", "index"])
    key = (pl.col("id").cast(pl.Int64) * 32 + kind).alias("key")
    events = (
        scan(file)
        .select("id", "system", "date", stem=pl.col("code").str.slice(0, 3))
        .filter(stem.is_in(STEMS))
        .with_columns(kind=stem.cast(pl.Enum(STEMS)).to_physical().cast(pl.Int32))
        .filter((pl.col("system") == "ATC") == (kind >= FIRST_DRUG))
        .select("id", "kind", day=pl.col("date").cast(pl.Int32))
        # One sorted number orders by person, kind and day, and keeps days of two keys far apart.
        .with_columns(time=key * 65_536 + day)
        .collect(engine="streaming")
        .sort("time")
        .lazy()
    )
    time = pl.col("time")
    starts = (time.diff() > LAST_DAY + GAP).fill_null(True)
    courses = (
        events.filter(kind >= FIRST_DRUG)
        .with_columns(starts=starts, ends=starts.shift(-1, fill_value=True))
        .select(
            pl.col("id", "kind", "day", "time").filter("starts"), last=day.filter("ends") + LAST_DAY
        )
        .collect()
        .lazy()
    )
    entries = courses.filter(kind == INDEX_DRUG).select("id", index="day").collect().lazy()
    events = events.join(entries, on="id", how="semi", maintain_order="left").collect().lazy()
    diagnoses = events.filter(kind < FIRST_DRUG)

    def following(these: pl.LazyFrame, when: pl.Expr, others: pl.LazyFrame) -> pl.LazyFrame:
        """With the latest of the others at or before each time."""
        latest = others.select(pl.exclude("id", "kind", "day"), seen=time).drop("time")
        return (
            these.with_columns(when=when)
            .sort("when")
            .join_asof(latest, left_on="when", right_on="seen", check_sortedness=False)
        )

    def as_kind(other: dict[int, int]) -> pl.Expr:
        return time + (kind.replace_strict(other, return_dtype=pl.Int64) - kind) * 65_536

    since = pl.col("when") - pl.col("seen")
    confirmed = following(diagnoses, time - 30, diagnoses).filter(since <= 335)
    drugs = events.filter(kind.is_in(list(INDICATION_OF)))
    prescribed = following(drugs, as_kind(INDICATION_OF) - 1, diagnoses).filter(since < 30)
    spans = courses.select("time", length=pl.col("last") - day)
    failures = following(events.filter(kind.is_in(list(DRUG_OF))), as_kind(DRUG_OF), spans)
    families = [
        (confirmed.group_by("id", "kind").agg(day.min()), day < index),
        (courses, index.is_between("day", "last")),
        (prescribed, (index - day).is_between(1, 730)),
        (failures.filter(since <= pl.col("length")), (day - index).is_between(1, 365)),
    ]
    counts = pl.collect_all(
        rows.join(entries, on="id")
        .filter(fits)
        .unique(["id", "index", "kind"])
        .group_by("kind")
        .len()
        for rows, fits in families
    )
    return in_order(entries.collect().height, [dict(own.iter_rows()) for own in counts])


def in_duckdb(file: str) -> list[float]:
    def other(kinds: dict[int, int]) -> str:
        return f"CASE kind {' '.join(f'WHEN {one} THEN {two}' for one, two in kinds.items())} END"

    def tally(family: int, rows: str, fits: str) -> str:
        return f"""SELECT {family}, kind, count(*) FROM (
            SELECT DISTINCT id, onset, kind FROM {rows} JOIN entries USING (id) WHERE {fits}
        ) GROUP BY kind"""

    cells = query(f"""
        WITH scanned AS MATERIALIZED (
            SELECT id, list_position({STEMS}, left(code, 3)) - 1 AS kind, date AS day
            FROM {table(file)}
            WHERE system = 'ICD10' AND left(code, 3) IN {tuple(DIAGNOSES)}
                OR system = 'ATC' AND left(code, 3) IN {tuple(PRESCRIPTIONS)}
        ), events AS MATERIALIZED (
            FROM scanned SEMI JOIN (FROM scanned WHERE kind = {INDEX_DRUG}) USING (id)
        ), edges AS (
            SELECT *, coalesce(day - lag(day) OVER own > {LAST_DAY + GAP}, true) AS starts,
                coalesce(lead(day) OVER own - day > {LAST_DAY + GAP}, true) AS ends
            FROM (SELECT DISTINCT * FROM events WHERE kind >= {FIRST_DRUG})
            WINDOW own AS (PARTITION BY id, kind ORDER BY day) QUALIFY starts OR ends
        ), courses AS MATERIALIZED (
            SELECT id, kind, day, if(ends, day, lead(day) OVER own) + {LAST_DAY} AS last
            FROM edges WINDOW own AS (PARTITION BY id, kind ORDER BY day) QUALIFY starts
        ), entries AS MATERIALIZED (
            SELECT id, day AS onset FROM courses WHERE kind = {INDEX_DRUG}
        ), diagnoses AS (
            FROM events WHERE kind < {FIRST_DRUG}
        ), confirmed AS (
            SELECT a.id, a.kind, min(a.day) AS day FROM diagnoses a
            ASOF JOIN diagnoses b ON a.id = b.id AND a.kind = b.kind AND a.day - 30 >= b.day
            WHERE a.day - b.day <= 365 GROUP BY ALL
        ), paired AS (
            SELECT *, {other(INDICATION_OF | DRUG_OF)} AS other FROM events WHERE other IS NOT NULL
        ), prescribed AS (
            SELECT a.* FROM (FROM paired WHERE kind >= {FIRST_DRUG}) a
            ASOF JOIN diagnoses b ON a.id = b.id AND a.other = b.kind AND a.day > b.day
            WHERE a.day - b.day <= 30
        ), failures AS (
            SELECT a.* FROM (FROM paired WHERE kind < {FIRST_DRUG}) a
            JOIN courses b ON a.id = b.id AND a.other = b.kind AND a.day BETWEEN b.day AND b.last
        )
        {tally(0, "confirmed", "day < onset")}
        UNION ALL {tally(1, "courses", "onset BETWEEN day AND last")}
        UNION ALL {tally(2, "prescribed", "onset - day BETWEEN 1 AND 730")}
        UNION ALL {tally(3, "failures", "day - onset BETWEEN 1 AND 365")}
    """)
    counts: list[dict[int, float]] = [{} for _ in FAMILIES]
    for family, kind, count in zip(cells[::3], cells[1::3], cells[2::3], strict=True):
        counts[int(family)][int(kind)] = count
    # Each entry lies in one course of the index drug: its own.
    return in_order(counts[1][INDEX_DRUG], counts)


timed(lambda: (in_polars if sys.argv[1] == "polars" else in_duckdb)(sys.argv[2]))
