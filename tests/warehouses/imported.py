"""Cohorts from ATLAS in a warehouse, against the rows that Circe gives."""

import csv
import tarfile
from pathlib import Path

import duckdb
from servers import HERE, load, quietly

MADE_UP = HERE.parent / "against_circe"


def made_up(folder, count):
    """The first few of the random definitions that have any rows."""
    expected = duckdb.read_csv(str(MADE_UP / "expected.csv")).fetchall()
    lines = (MADE_UP / "definitions.jsonl").read_text().splitlines()
    folder.mkdir(parents=True)
    for number in sorted({row[0] for row in expected})[:count]:
        (folder / f"{number}.json").write_text(lines[number - 1])
    return folder, MADE_UP / "cdm", expected


def of_library(folder, library):
    """Few definitions of the library that have every feature between them."""
    with (library / "index.csv").open(encoding="utf-8") as file:
        index = [row for row in csv.DictReader(file) if int(row["rows"]) > 0]
    features = {row["id"]: set(row["features"].split()) for row in index}
    left = set().union(*features.values())
    folder.mkdir(parents=True)
    with tarfile.open(library / "definitions.tar.gz") as archive:
        while left:
            number = max(features, key=lambda number: len(features[number] & left))
            left -= features[number]
            text = archive.extractfile(f"definitions/{number}.json").read()
            (folder / f"{number}.json").write_bytes(text)
    expected = duckdb.read_parquet(str(library / "expected.parquet")).fetchall()
    return folder, library / "cdm", expected


def data_file(engine: str, cdm: Path, folder: Path) -> Path:
    place = f'folder = "{cdm}"'
    if engine == "postgres":
        for path in cdm.glob("*.parquet"):
            load(path, f"{folder.name}.{path.stem}")
        place = f'schema = "{folder.name}"\nwithout = ["note"]\n[engine]\nkind = "postgres"'
    (folder / "data.toml").write_text(f'layout = "omop"\nmin_cell = 1\n{place}\n')
    return folder / "data.toml"


def agree(studyc, engine, sample, listed):
    """`listed` runs a study's script, and gives the entries of some cohorts."""
    folder, cdm, rows = sample
    numbers = {int(path.stem) for path in folder.glob("*.json")}
    quietly(studyc, "import", "atlas", folder, "--to", folder)
    cohorts = [f"cohort_{number}" for number in sorted(numbers)]
    found = listed(engine, folder / "all.study", data_file(engine, cdm, folder), cohorts, folder)
    expected = sorted("cohort_{}|{}|{}|{}".format(*row) for row in rows if row[0] in numbers)
    assert expected and found == expected, sorted(set(found) ^ set(expected))[:20]
    print(f"{engine}: {len(numbers)} cohorts from ATLAS have Circe's rows", flush=True)
