"""pairs.study in DuckDB, up to the ranking: it makes no tests and fits no prior.

Names become small numbers before the join, and a pair of those becomes one number to group by.
"""

from peers import timed
from peers.sources import query, table


def numbered(kind: str) -> str:
    return f"""
        {kind}_rows AS MATERIALIZED (FROM {table(f"{kind}s.csv")}),
        {kind}_names AS (
            SELECT {kind} AS name, (row_number() OVER ())::INT AS {kind}
            FROM (SELECT DISTINCT {kind} FROM {kind}_rows)
        ), {kind}s AS MATERIALIZED (
            SELECT DISTINCT id, n.{kind} FROM {kind}_rows r JOIN {kind}_names n ON r.{kind} = name
        ), {kind}_totals AS (
            SELECT {kind}, count(*)::DOUBLE AS with_{kind} FROM {kind}s GROUP BY ALL
        )"""


SQL = f"""
    WITH {numbered("drug")}, {numbered("reaction")},
    everyone AS (SELECT count(*) AS n FROM (SELECT id FROM drugs UNION SELECT id FROM reactions)),
    counted AS (
        SELECT drug * 65536 + reaction AS pair, count(*) AS seen
        FROM drugs JOIN reactions USING (id) GROUP BY pair HAVING seen >= 3
    ), tables AS (
        SELECT seen, with_drug - seen AS drug_only, with_reaction - seen AS reaction_only,
            if(drug_only = 0 OR reaction_only = 0, 0.5, 0) AS half,
            seen + half AS a, drug_only + half AS b, reaction_only + half AS c,
            n - with_drug - reaction_only + half AS d
        FROM counted JOIN drug_totals ON drug = pair // 65536
        JOIN reaction_totals ON reaction = pair % 65536, everyone
    )
    SELECT count(*) OVER (), seen,
        a * d / (b * c) * exp(-1.959963984540054 * sqrt(1 / a + 1 / b + 1 / c + 1 / d)) AS lower
    FROM tables ORDER BY lower DESC LIMIT 100
"""

timed(lambda: query(SQL))
