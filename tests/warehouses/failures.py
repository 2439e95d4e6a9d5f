"""What a failure tells, and what it leaves."""

import os
import subprocess
import time

import duckdb
from servers import certificate, psql

STUDY = 'study "S"\ncohort coded { require "Coded": icd10[I50] }\n'
EVENTS = '[[events]]\n{}\nperson = "id"\ndate = "day"\nsystem = "icd10"\ncode = "code"\n'
SECRET = "Halvorsen"


class Site:
    def __init__(self, studyc, folder, engine):
        self.studyc, self.folder, self.engine = studyc, folder, engine
        (folder / "scratch").mkdir(parents=True)
        (folder / "s.study").write_text(STUDY)

    def start(self, source, **environment):
        (self.folder / "data.toml").write_text(f"{EVENTS.format(source)}[engine]\n{self.engine}")
        environment = os.environ | {"TMPDIR": str(self.folder / "scratch")} | environment
        options = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
        command = [self.studyc, "run", "s.study"]
        return subprocess.Popen(command, cwd=self.folder, env=environment, **options)

    def succeeds(self, source, **environment):
        running = self.start(source, **environment)
        said = running.communicate()[1]
        assert running.returncode == 0, said
        self.report = (self.folder / "reports/s/results.json").read_text()

    def fails(self, running, words):
        said = running.communicate()[1]
        assert running.returncode == 1 and words in said, said
        hidden = [os.environ.get(f"PG{name}", SECRET) for name in ["USER", "PASSWORD", "PORT"]]
        assert not any(word in said for word in [SECRET, "127.0.0.1", *hidden]), said
        assert (self.folder / "reports/s/results.json").read_text() == self.report
        assert not list((self.folder / "scratch").glob("studyc-*"))


def of_postgres(studyc, folder):
    site, good = Site(studyc, folder / "failures", 'kind = "postgres"'), 'table = "site.good"'
    psql(f"""CREATE SCHEMA site;
        CREATE TABLE site.good AS SELECT 1 AS id, '2010-01-01' AS day, 'I50' AS code, '{SECRET}' AS name;
        CREATE VIEW site.bad_day AS SELECT id, name AS day, code FROM site.good;
        CREATE VIEW site.bad_cast AS SELECT CAST(name AS int) AS id, day, code FROM site.good;
        CREATE VIEW site.slow AS SELECT id, day, code FROM site.good, pg_sleep(60);
        CREATE ROLE reader LOGIN PASSWORD 'only reads';
        GRANT USAGE ON SCHEMA site TO reader; GRANT SELECT ON site.good TO reader;""")
    count = "SELECT count(*) FROM pg_class WHERE relpersistence <> 't'"
    before = psql(count)
    site.succeeds(good, PGUSER="reader", PGPASSWORD="only reads")
    assert psql(count) == before
    site.fails(site.start('table = "site.absent"'), 'relation "site.absent" does not exist')
    site.fails(site.start('table = "site.bad_day"'), "in the column `day` of `bad_day`")
    site.fails(site.start('table = "site.bad_cast"'), "invalid input syntax for type integer")
    site.fails(site.start(good, PGPASSWORD=SECRET), "password authentication failed")
    site.fails(site.start(good, PGDATABASE=SECRET), "does not exist")
    stranger = str(certificate(site.folder, "stranger"))
    site.fails(site.start(good, PGSSLROOTCERT=stranger), "certificate")
    site.fails(site.start(good, PGHOST="localhost"), "certificate")
    site.succeeds(good, PGHOST="localhost", PGSSLMODE="verify-ca")

    running = site.start('table = "site.slow"')
    asleep = (
        "FROM pg_stat_activity JOIN pg_stat_ssl USING (pid) WHERE wait_event = 'PgSleep' AND ssl"
    )
    while running.poll() is None and not psql(f"SELECT pg_terminate_backend(pid) {asleep}"):
        time.sleep(0.05)
    # The server's last words may or may not arrive before the connection closes.
    site.fails(running, "connection")
    print("postgres: failures tell no cell, and leave the report whole", flush=True)


def of_spark(studyc, folder):
    site = Site(studyc, folder / "failures", 'kind = "spark"\nmaster = "local[1]"')
    row = f"SELECT 1 AS id, '2010-01-01' AS day, 'I50' AS code, '{SECRET}' AS name"
    (site.folder / "tables.sql").write_text(f"""CREATE TABLE good USING parquet AS {row};
        CREATE VIEW bad_cast AS SELECT CAST(name AS INT) AS id, day, code FROM good;""")
    command = ["spark-sql", "--master", "local[1]", "-f", "tables.sql"]
    subprocess.run(command, cwd=site.folder, check=True, capture_output=True)
    site.succeeds('table = "default.good"')
    site.fails(site.start('table = "default.bad_cast"'), "CAST_INVALID_INPUT")
    site.fails(site.start('table = "default.absent"'), "TABLE_OR_VIEW_NOT_FOUND")

    duckdb.sql(row).write_parquet(str(site.folder / "good.parquet"))
    running = site.start('file = "good.parquet"')
    while not list(site.folder.glob("scratch/studyc-*/5.answer")):
        assert running.poll() is None
        time.sleep(0.05)
    (scratch,) = site.folder.glob("scratch/studyc-*")
    assert scratch.stat().st_mode & 0o077 == 0
    running.kill()
    for _ in range(300):
        time.sleep(0.1 * scratch.exists())
    assert not scratch.exists()
    print("spark: failures tell no cell, and leave no scratch folder", flush=True)
