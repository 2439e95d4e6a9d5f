"""Sets real engines beside the built-in one. Usage: run.py ENGINE… [--short] [--cases FOLDER]

The engines are postgres, duckdb and spark. STUDYC names the binary, or else a debug one is built.
"""

import argparse
import contextlib
import csv
import json
import math
import os
import re
import sys
import tempfile
import time
from pathlib import Path

import connections
import duckdb
import failures
import imported
import propensity
import refreshes
import rules
import zones
from servers import HERE, moved, postgres, psql, quietly

CHECKOUT = HERE.parent.parent
STUDYC = os.environ.get("STUDYC", CHECKOUT / "target/debug/studyc")
AWKWARD = HERE / "awkward"
# The generated studies of a full run, and of a short one.
SEEDS = {"postgres": (1000, 120), "duckdb": (250, 20), "spark": (8, 0)}
# The random definitions from ATLAS, likewise.
IMPORTED = {"postgres": (60, 12), "duckdb": (60, 12), "spark": (6, 0)}
EXAMPLES = ["first_study", "new_users", "comorbidity", "heart_failure", "diabetes_complications"]


def differences(one, other, where=""):
    """Engines add in other orders, and take logarithms in their own ways."""
    if isinstance(one, dict) and isinstance(other, dict) and list(one) == list(other):
        return [gap for key in one for gap in differences(one[key], other[key], f"{where}.{key}")]
    if isinstance(one, list) and isinstance(other, list) and len(one) == len(other):
        return differences(dict(enumerate(one)), dict(enumerate(other)), where)
    is_near = float in [type(one), type(other)] and None not in [one, other]
    is_same = math.isclose(one, other, rel_tol=1e-9, abs_tol=1e-12) if is_near else one == other
    return [] if is_same else [f"{where}: {str(one)[:300]} against {str(other)[:300]}"]


def results(study, data, out):
    quietly(STUDYC, "run", study, "--data", data, "--out", out)
    found = json.loads((out / study.stem / "results.json").read_text())
    # The ledger's rows go by the names of files or of tables.
    for row in found["appendices"]["data"]["tables"]["ledger"]:
        row["key"] = None
    return {part: found[part] for part in ["results", "appendices", "claims"]}


def agree(engine, studies, data, folder, as_text=False):
    folder.mkdir()
    remote = moved(data, engine, folder, as_text)
    for study in studies:
        start = time.perf_counter()
        found = differences(results(study, data, folder / "files"), results(study, remote, folder))
        assert not found, f"{study} differs in {engine}:\n" + "\n".join(found[:20])
        print(f"{engine}: {study.name} agrees ({time.perf_counter() - start:.0f} s)", flush=True)
    return remote


def entries(study: Path, data: Path, cohort: str, folder: Path) -> list[str]:
    quietly(STUDYC, "export", study, "--data", data, "--cohort", cohort, "--to", folder / "ids.csv")
    with (folder / "ids.csv").open() as exported:
        return ["|".join([cohort, *row[:3]]) for row in list(csv.reader(exported))[1:]]


def entries_by_script(engine, study, remote, cohorts, folder):
    script = quietly(STUDYC, "sql", study, "--data", remote, "--dialect", engine)
    columns = ["id", "index_date", "exit_date"]
    cells = [f"coalesce(CAST({column} AS VARCHAR(99)), '')" for column in columns]
    listing = f"SELECT concat_ws('|', '{{0}}', {', '.join(cells)}) FROM cohort_{{0}}"
    query = " UNION ALL ".join(listing.format(cohort) for cohort in cohorts) + ";"
    if engine == "postgres":
        printed = psql(script + query).splitlines()
    elif engine == "duckdb":
        printed = [row[0] for row in duckdb.connect().execute(script + query).fetchall()]
    else:
        (folder / "script.sql").write_text(script + query)
        options = ["--master", "local-cluster[2,1,2048]", "-f", "script.sql"]
        printed = quietly("spark-sql", *options, cwd=folder).splitlines()
        assert not list(folder.glob("spark-warehouse/**/*.parquet")), "records are left behind"
    return sorted(line for line in printed if "|" in line)


def script_runs_alone(engine, study, data, remote, cohorts, folder):
    expected = sorted(entry for cohort in cohorts for entry in entries(study, data, cohort, folder))
    found = entries_by_script(engine, study, remote, cohorts, folder)
    assert expected and found == expected, (study, set(found) ^ set(expected))
    print(f"{engine}: the script of {study.name} runs alone", flush=True)


def check_rules(engine: str, folder: Path) -> None:
    """Whole reports and scripts. Typed columns would lose the `NA` and the zeros of the cells."""
    sites = {"cells": rules.write_cells, "omop": rules.write_omop, "scores": propensity.write_site}
    for name, write_site in sites.items():
        study = write_site(folder / f"{name}_files")
        data = remote = study.with_name("data.toml")
        if engine == "duckdb":
            results(study, data, folder / "reports")
        else:
            remote = agree(engine, [study], data, folder / name, as_text=name == "cells")
        cohorts = re.findall(r"^cohort (\w+)", study.read_text(), re.MULTILINE)
        script_runs_alone(engine, study, data, remote, cohorts, folder)
    rules.are_refused(STUDYC, engine, folder / "refused")
    if engine == "spark":
        rules.spark_reads_partitions_as_text(STUDYC, folder / "partitions")


def check_imported(engine, is_short, cases, folder):
    samples = [imported.made_up(folder / "made_up", IMPORTED[engine][is_short])]
    if cases and not is_short:
        samples.append(imported.of_library(folder / "library", cases.parent / "atlas"))
    for sample in samples:
        imported.agree(STUDYC, engine, sample, entries_by_script)


def check(engine, is_short, cases, folder):
    def place(name, studies, data, as_text=False):
        return data if engine == "duckdb" else agree(engine, studies, data, folder / name, as_text)

    if seeds := SEEDS[engine][is_short]:
        settings = os.environ | {"STUDYC_DIALECT": engine, "STUDYC_SEEDS": f"1..{seeds + 1}"}
        test = ["cargo", "test", "--locked", "--test", "differential", "--", "--ignored"]
        assert "1 passed" in quietly(*test, cwd=CHECKOUT, env=settings)
        print(f"{engine}: {seeds} generated studies agree", flush=True)

    is_brief = is_short and engine == "spark"
    if not is_brief:
        check_imported(engine, is_short, cases, folder)
    study, data = HERE / "forms/forms.study", HERE / "forms/data.toml"
    remote = place("forms", [study], data)
    if not is_brief:
        script_runs_alone(engine, study, data, remote, ["timed"], folder)
    study, data = AWKWARD / "awkward.study", AWKWARD / "data.toml"
    if not is_brief:
        remote = place("awkward", [study], data, as_text=True)
        script_runs_alone(engine, study, data, remote, ["quoted"], folder)
        place("codes", [HERE / "codes/codes.study"], HERE / "codes/data.toml", as_text=True)
        check_rules(engine, folder)
        against_r = CHECKOUT / "tests/against_r"
        place("series", [against_r / "series.study"], against_r / "series.toml")
    quietly(STUDYC, "simulate", HERE / "population.toml", "--out", folder / "made")
    study, data = HERE / ("brief.study" if is_brief else "stages.study"), folder / "made/data.toml"
    remote = place("stages", [study], data)
    if engine != "duckdb" and not is_brief:
        # Which counts are coarse depends on whose they are, which both engines must tell alike.
        published = json.loads((folder / "stages/stages/results.json").read_text())
        assert '"masked"' in json.dumps(published["results"])
        assert '"approximate"' in json.dumps(published["appendices"])
    script_runs_alone(engine, HERE / "brief.study", data, remote, ["drawn"], folder)
    if engine != "duckdb" and not is_brief:
        refreshes.agree(STUDYC, engine, folder)
    if engine == "postgres":
        failures.of_postgres(STUDYC, folder)
    elif engine == "spark" and not is_short:
        failures.of_spark(STUDYC, folder)

    for name in EXAMPLES if engine == "postgres" and not is_short else []:
        example = CHECKOUT / "studies" / name
        quietly(STUDYC, "simulate", example / "population.toml", "--out", folder / f"{name}_files")
        place(name, [example / f"{name}.study"], folder / f"{name}_files/data.toml")
    for name in ["nafld", "mimic", "gibleed"] if cases and not is_brief else []:
        studies, data = sorted((cases / name).glob("*.study")), cases / name / "data.toml"
        remote = place(
            name, studies[:1] if engine == "spark" and name == "nafld" else studies, data
        )
        if name == "gibleed":
            script_runs_alone(engine, studies[0], data, remote, ["new_users"], folder)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("engines", nargs="+", choices=list(SEEDS))
    parser.add_argument("--short", action="store_true")
    parser.add_argument("--cases", type=lambda path: Path(path).resolve())
    arguments = parser.parse_args()
    if "STUDYC" not in os.environ:
        quietly("cargo", "build", "--locked", cwd=CHECKOUT)
    os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", SPARK_CONF_DIR=str(HERE / "spark"))
    for engine in arguments.engines:
        started = postgres() if engine == "postgres" else contextlib.nullcontext()
        with started as server, tempfile.TemporaryDirectory() as scratch:
            check(engine, arguments.short, arguments.cases, Path(scratch))
            if engine == "postgres":
                zones.of_postgres(STUDYC, server, Path(scratch, "zones"))
                connections.agree(STUDYC, server, Path(scratch, "connections"))
            elif engine == "duckdb":
                zones.of_duckdb(STUDYC, Path(scratch, "zones"))
