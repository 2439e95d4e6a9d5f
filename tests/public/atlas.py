"""Imported cohorts against Circe's rows: `python tests/public/atlas.py STUDYC FOLDER`.

FOLDER holds `definitions.tar.gz`, a `cdm`, and `index.csv` with a digest of Circe's rows for each.
All definitions run in one pass. Some also run alone, enough to cover every feature that the index lists.
"""

import argparse
import csv
import hashlib
import subprocess
import sys
import tarfile
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path


def rows_of(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def digest(rows):
    ordered = sorted(rows, key=lambda row: (int(row[0]), *row[1:]))
    return hashlib.sha256("".join(",".join(row) + "\n" for row in ordered).encode()).hexdigest()


def studyc(binary, *arguments):
    done = subprocess.run(
        [binary, *map(str, arguments)], check=False, capture_output=True, text=True
    )
    if done.returncode != 0:
        sys.exit(f"studyc {' '.join(map(str, arguments[:4]))} failed:\n{done.stderr[:4000]}")
    return done


def covering_features(index):
    """Few definitions that have every feature between them, and some rows each."""
    features = {row["id"]: set(row["features"].split()) for row in index if int(row["rows"]) > 0}
    left = set().union(*features.values())
    chosen = []
    while left:
        chosen.append(max(features, key=lambda number: len(features[number] & left)))
        left -= features[chosen[-1]]
    return chosen


def imported(binary, folder, scratch):
    with tarfile.open(folder / "definitions.tar.gz") as archive:
        archive.extractall(scratch, filter="data")
    studyc(binary, "import", "atlas", scratch / "definitions", "--to", scratch / "cohorts")
    return scratch / "cohorts"


def together(binary, study, data):
    table = study.with_suffix(".csv")
    studyc(binary, "export", study, "--data", data, "--ohdsi", "--to", table)
    cohorts = defaultdict(list)
    for number, *row in map(dict.values, rows_of(table)):
        cohorts[number].append(row)
    return cohorts


def alone(binary, cohorts, number, data):
    study = cohorts / f"cohort_{number}.study"
    table = study.with_suffix(".csv")
    studyc(binary, "export", study, "--data", data, "--cohort", study.stem, "--to", table)
    return [(row["id"], row["index"], row["exit"]) for row in rows_of(table)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studyc", type=lambda path: Path(path).resolve())
    parser.add_argument("folder", type=lambda path: Path(path).resolve())
    parser.add_argument("--each", action="store_true", help="run every definition alone too")
    args = parser.parse_args()
    index = [row for row in rows_of(args.folder / "index.csv") if row["status"] == "ok"]
    expected = {row["id"]: row["sha256"] for row in index}
    sample = list(expected) if args.each else covering_features(index)
    data = args.folder / "data.toml"
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(2) as pool:
        cohorts = imported(args.studyc, args.folder, Path(scratch))
        studyc(args.studyc, "fmt", "--check", *(cohorts / f"cohort_{it}.study" for it in sample))
        found = together(args.studyc, cohorts / "all.study", data)
        wrong = [f"{it} in one pass" for it in expected if digest(found[it]) != expected[it]]
        singles = pool.map(lambda number: alone(args.studyc, cohorts, number, data), sample)
        wrong += [
            f"{it} alone" for it, rows in zip(sample, singles) if digest(rows) != expected[it]
        ]
    if wrong:
        sys.exit(f"{len(wrong)} differ from Circe's rows: {', '.join(wrong)}")
    print(f"{len(expected)} definitions give Circe's rows in one pass, and {len(sample)} alone.")


if __name__ == "__main__":
    main()
