"""paper.study or all_pairs.study in DuckDB. It makes no tests, and fits no prior and no Weibull.

DuckDB reads no zip archive, so the tables that it needs are unpacked first. Each is then read once,
and names become small numbers before any join.
"""

import sys
import tempfile
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import duckdb

from peers import timed

WORK, REMOVES_DUPLICATES = sys.argv[1], sys.argv[2] == "duplicates"
IS_PAPER = WORK == "paper"
TABLES = ("DEMO", "DRUG", "REAC", "DELETE", *(["THER", "OUTC"] if IS_PAPER else []))
NAMES = {"isr": "primaryid", "case": "caseid", "gndr_cod": "sex", "dsg_drug_seq": "drug_seq"}
ROR_LOWER = "a * d / (b * c) * exp(-1.959963984540054 * sqrt(1 / a + 1 / b + 1 / c + 1 / d))"


def unpack(archive: Path, folder: Path) -> None:
    with zipfile.ZipFile(archive) as members:
        wanted = [name for name in members.namelist() if Path(name).name.startswith(TABLES)]
        members.extractall(folder, wanted)


def rows(folder: Path, table: str, columns: str) -> str:
    """Files with one header are read together, with their types given."""
    by_header: dict[str, list[str]] = {}
    for path in sorted(folder.glob(f"ascii/{table}*")):
        with path.open() as lines:
            by_header.setdefault(lines.readline().strip(), []).append(str(path))
    whole = ("primaryid", "caseid", "drug_seq", "fda_dt", "event_dt", "start_dt")
    parts = []
    for header, paths in by_header.items():
        names = [NAMES.get(name, name) for name in header.lower().split("$")]
        names += ["surplus"] if header.startswith("ISR") else []
        types = {name: "BIGINT" if name in whole else "VARCHAR" for name in names}
        options = "delim = '$', quote = '', skip = 1, header = false, auto_detect = false"
        parts.append(f"SELECT {columns} FROM read_csv({paths}, {options}, columns = {types})")
    return f"({' UNION ALL '.join(parts)})"


def numbered(table: str, source: str, name: str, further: str = "") -> str:
    return f"""
        CREATE TABLE raw AS FROM {source};
        CREATE TABLE spellings AS
            SELECT written, {name} AS name, dense_rank() OVER (ORDER BY {name})::INT AS code
            FROM (SELECT DISTINCT written FROM raw);
        CREATE TABLE {table} AS SELECT primaryid, code {further} FROM raw JOIN spellings USING (written);
        CREATE TABLE {table}_names AS SELECT DISTINCT code, name FROM spellings;
        DROP TABLE raw; DROP TABLE spellings;"""


def load(folder: Path) -> str:
    demo = (
        "primaryid, caseid, fda_dt, event_dt, age::DOUBLE AS age, sex, occp_cod, reporter_country"
    )
    drugs = rows(folder, "DRUG", "primaryid, drug_seq, role_cod, drugname AS written")
    reactions = rows(folder, "REAC", "primaryid, pt AS written")
    deleted = f"read_csv('{folder}/deleted/*', header = false, columns = {{'caseid': 'BIGINT'}})"
    return f"""
        CREATE TABLE demo AS FROM {rows(folder, "DEMO", demo)};
        CREATE TABLE cases AS FROM demo SEMI JOIN (
            SELECT arg_max(primaryid, fda_dt * 10000000000 + primaryid) AS primaryid
            FROM demo ANTI JOIN {deleted} USING (caseid) GROUP BY caseid
        ) USING (primaryid);
        DROP TABLE demo;
        {numbered("drugs", drugs, "upper(rtrim(written, '. '))", ", drug_seq, role_cod")}
        {numbered("reactions", reactions, "upper(written)")}"""


DUPLICATES = """
    CREATE TABLE alike AS
        SELECT primaryid, fda_dt, hash(sex, age, event_dt, reporter_country) AS person FROM cases
        WHERE sex NOT NULL AND age NOT NULL AND event_dt > 1e7 AND reporter_country NOT NULL
        QUALIFY count(*) OVER (PARTITION BY person) > 1;
    DELETE FROM cases WHERE primaryid IN (
        SELECT primaryid FROM alike JOIN (
            SELECT primaryid, sum(DISTINCT hash(code)) AS codes
            FROM (SELECT primaryid, code FROM drugs UNION ALL SELECT primaryid, -code FROM reactions)
            SEMI JOIN alike USING (primaryid) GROUP BY primaryid
        ) USING (primaryid)
        QUALIFY row_number() OVER (PARTITION BY person, codes ORDER BY fda_dt DESC, primaryid DESC) > 1
    );"""


def ranked(counts: str) -> str:
    """`counts` has `seen`, `with_drug`, `with_reaction` and `n`."""
    return f"""
        SELECT count(*) OVER (), seen, {ROR_LOWER} AS lower FROM (
            SELECT seen, with_drug - seen AS drug_only, with_reaction - seen AS reaction_only,
                if(drug_only = 0 OR reaction_only = 0, 0.5, 0)::DOUBLE AS half,
                seen + half AS a, drug_only + half AS b, reaction_only + half AS c,
                n - with_drug - reaction_only + half AS d
            FROM ({counts}) WHERE seen >= 3
        ) ORDER BY lower DESC LIMIT 1000"""


def all_pairs(session: duckdb.DuckDBPyConnection) -> list[float]:
    session.execute("""
        CREATE TABLE suspected AS SELECT DISTINCT primaryid, code AS drug
            FROM drugs SEMI JOIN cases USING (primaryid) WHERE role_cod IN ('PS', 'SS');
        CREATE TABLE reacted AS SELECT DISTINCT primaryid, code AS reaction
            FROM reactions SEMI JOIN cases USING (primaryid);
        DROP TABLE drugs; DROP TABLE reactions""")
    counts = """
        FROM (SELECT drug, reaction, count(*) AS seen FROM suspected JOIN reacted USING (primaryid)
              GROUP BY ALL HAVING seen >= 3)
        JOIN (SELECT drug, count(*) AS with_drug FROM suspected GROUP BY ALL) USING (drug)
        JOIN (SELECT reaction, count(*) AS with_reaction FROM reacted GROUP BY ALL) USING (reaction),
        (SELECT count(*) AS n FROM cases)"""
    return list(session.execute(ranked(counts)).fetchall()[0])


def of_one_drug(cells: str, sizes: str, condition: str = "true") -> str:
    return ranked(f"""
        FROM (SELECT sum(exposed) AS seen, sum(reports) AS with_reaction FROM {cells}
              WHERE {condition} GROUP BY code),
        (SELECT sum(exposed) AS with_drug, sum(reports) AS n FROM {sizes} WHERE {condition})""")


def paper(session: duckdb.DuckDBPyConnection, folder: Path) -> list[float]:
    counted = "count_if(is_exposed) AS exposed, count(*) AS reports"
    session.execute(f"""
        CREATE TABLE suspect AS FROM drugs SEMI JOIN (
            FROM drugs_names WHERE regexp_matches(name, 'ZELVATINIB|ZELVIA|ZELVTINIB')
        ) USING (code) WHERE role_cod = 'PS';
        CREATE TABLE reports AS SELECT primaryid, sex, fda_dt // 10000 * 4 + (fda_dt // 100 % 100 - 1) // 3
            AS quarter, primaryid IN (SELECT primaryid FROM suspect) AS is_exposed FROM cases;
        CREATE TABLE exposed AS FROM cases SEMI JOIN suspect USING (primaryid);
        CREATE TABLE sizes AS SELECT sex, quarter, {counted} FROM reports GROUP BY ALL;
        CREATE TABLE terms AS SELECT code, sex, quarter, {counted}
            FROM (SELECT DISTINCT primaryid, code FROM reactions) JOIN reports USING (primaryid)
            GROUP BY ALL;
        CREATE TABLE class_of AS SELECT code, dense_rank() OVER (ORDER BY organ_class)::INT AS class
            FROM reactions_names JOIN 'organ_classes.csv' ON name = upper(term);
        CREATE TABLE classes AS SELECT class AS code, {counted}
            FROM (SELECT DISTINCT primaryid, class FROM reactions JOIN class_of USING (code))
            JOIN reports USING (primaryid) GROUP BY ALL""")
    start = "arg_min(start_dt, CASE WHEN start_dt > 1e7 THEN start_dt ELSE 0 END)"
    therapy = rows(folder, "THER", "primaryid, drug_seq, start_dt")
    queries = [
        "SELECT count(*), median(age), count_if(sex = 'F'), count_if(occp_cod = 'MD') FROM exposed",
        f"""SELECT count(DISTINCT primaryid) FROM {rows(folder, "OUTC", "primaryid, outc_cod")}
            SEMI JOIN exposed USING (primaryid) WHERE outc_cod = 'DE'""",
        of_one_drug("classes", "sizes"),
        of_one_drug("terms", "sizes"),
        of_one_drug("terms", "sizes", "sex = 'F'"),
        of_one_drug("terms", "sizes", "sex = 'M'"),
        """SELECT sum(sum(exposed)) OVER (ORDER BY quarter) FROM terms JOIN reactions_names USING (code)
            WHERE name = 'LIVER INJURY' GROUP BY quarter QUALIFY quarter = 4 * 2020 + 3""",
        f"""SELECT count(*), median(days) FROM (
                SELECT date_diff('day', strptime(started::TEXT, '%Y%m%d'), strptime(event_dt::TEXT, '%Y%m%d')) AS days
                FROM (FROM exposed WHERE event_dt > 1e7) JOIN (
                    SELECT primaryid, {start} AS started FROM {therapy}
                    SEMI JOIN suspect USING (primaryid, drug_seq) GROUP BY ALL HAVING started > 1e7
                ) USING (primaryid)
            ) WHERE days >= 0""",
    ]
    return [number for query in queries for number in session.execute(query).fetchall()[0]]


def work() -> list[float]:
    with tempfile.TemporaryDirectory(dir=".") as name:
        folder, started = Path(name), time.perf_counter()
        with ThreadPoolExecutor() as threads:
            list(threads.map(lambda path: unpack(path, folder), Path("faers").glob("*.zip")))
        print(f"unpacking took {time.perf_counter() - started:.1f} s", file=sys.stderr)
        settings = {
            "memory_limit": "8GiB",
            "preserve_insertion_order": False,
            "temp_directory": name,
        }
        session = duckdb.connect(config={key: str(value) for key, value in settings.items()})
        session.execute("SET enable_progress_bar = false")
        session.execute(load(folder) + (DUPLICATES if REMOVES_DUPLICATES else ""))
        return paper(session, folder) if IS_PAPER else all_pairs(session)


timed(work)
