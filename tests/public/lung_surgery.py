"""`trial` against R's clones of Maringe et al. (2020): `lung_surgery.py STUDYC SHARED`.

Their weights are from other models, so only the counts and the unweighted results are compared.
"""

import csv
import json
import subprocess
import sys
import tempfile
from datetime import date, timedelta
from pathlib import Path

STUDYC, SHARED = (Path(argument).resolve() for argument in sys.argv[1:3])
MAPPING = """min_cell = 1
data_end = 2010-12-31
[people]
file = "people.csv"
id = "id"
numbers = ["years"]
[[events]]
file = "events.csv"
person = "id"
date = "date"
system = "record"
code = "code"
"""
STUDY = """study "Surgery for lung cancer" { data: "data.toml" }
cohort diagnosed { index: 2009-12-31  until: first(record[last]) }
outcome died = record[death]
analysis main = trial {
  cohort: diagnosed  treatment: record[surgery]  grace: 182 days  outcome: died
  adjust: years  at: 365 days  resamples: 20
}
"""


def rows_of(path):
    with (SHARED / "reference" / path).open() as file:
        return list(csv.DictReader(file))


def event(person, column, code):
    return f"{person['id']},{date(2009, 12, 31) + timedelta(int(float(person[column])))},{code}"


def tables_of_trial(folder):
    people, events = ["id,years"], ["id,date,code"]
    for person in rows_of("data/target_trial/lung_surgery.csv"):
        people.append(f"{person['id']},{person['age']}")
        events.append(event(person, "fup_obs", "last"))
        if person["death"] == "1":
            events.append(event(person, "fup_obs", "death"))
        if person["surgery"] == "1":
            events.append(event(person, "timetosurgery", "surgery"))
    (folder / "people.csv").write_text("\n".join(people))
    (folder / "events.csv").write_text("\n".join(events))
    (folder / "data.toml").write_text(MAPPING)
    (folder / "lung.study").write_text(STUDY)
    subprocess.run([STUDYC, "run", "lung.study"], cwd=folder, check=True)
    tables = json.loads((folder / "reports/lung/results.json").read_text())["results"]["main"]
    return {name: {row["key"]: row for row in rows} for name, rows in tables["tables"].items()}


with tempfile.TemporaryDirectory() as scratch:
    tables = tables_of_trial(Path(scratch))
found = {}
for number, (arm, name) in enumerate([("untreated", "no_surgery"), ("treated", "surgery")]):
    unweighted = tables["unweighted"][f"{arm} / 365 days"]
    found[f"clone.arm{number}.deaths"] = tables["arms"][arm]["events"]
    found[f"clone.arm{number}.censored_for_deviating"] = tables["arms"][arm]["deviated"]
    found[f"clone.unweighted.survival_{name}"] = 1 - unweighted["risk"]
    found[f"clone.unweighted.rmst_{name}"] = unweighted["days"]
figures = {row["id"]: row for row in rows_of("figures.csv")}
wrong = [
    f"{name}: found {value}, expected {figures[name]['value']}"
    for name, value in found.items()
    if not abs(value - float(figures[name]["value"])) <= float(figures[name]["tolerance"])
]
print(f"{len(found) - len(wrong)} of {len(found)} figures agree")
sys.exit("\n".join(wrong) or 0)
