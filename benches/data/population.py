"""A model for `studyc simulate`, which gives about 104 events a person.

Usage: population.py CODES [--treated]. The codes' frequencies fall in steps, each twice as wide as
the last. `--treated` adds courses of two drugs, a laboratory test and reviewed charts.
"""

import itertools
import json
import string
import sys
from pathlib import Path

# Each condition's onsets and further records, per 1,000 person-years, and what raises its hazard.
CONDITIONS: dict[str, tuple[float, float, list[str]]] = {
    "I10": (12, 700, []),
    "E11": (5, 700, []),
    "E78": (8, 400, ["E11"]),
    "I25": (4, 400, ["I10", "E78"]),
    "I48": (2, 500, ["I10"]),
    "N18": (2, 600, ["E11", "I10"]),
    "I50": (2, 900, ["I25", "I48"]),
    "I21": (2, 50, ["I25"]),
    "I63": (2, 50, ["I48"]),
    "M17": (5, 300, []),
    "F32": (4, 300, []),
    "J44": (3, 400, []),
    "C50": (2, 500, []),
}
BACKGROUND_RATE = 4_680
COURSE = """[[conditions]]
name = '{0}'
system = 'atc'
codes = ['{1}']
days = 90
rate = 40
refills = 0.8
late = 20
restarts = 400
"""
TESTS = """[[background]]
system = 'lab'
codes = ['hba1c']
rate = 300
value = { mean = 5.4, sd = 0.4, shifts = { e11 = 1.0 } }
[[reviews]]
name = 'reviewed'
of = 'e11'
share = 0.05
"""

lines = ["people = 1600000", "start = 2005-01-01", "end = 2024-12-31", "ages = [0, 80]"]
lines += ["[death]", "rate = 6", "doubles_every = 8"]
for stem, (rate, repeats, causes) in CONDITIONS.items():
    effects = ", ".join(f"{cause.lower()} = 2" for cause in causes)
    lines += ["[[conditions]]", f"name = '{stem.lower()}'", "system = 'icd10'"]
    lines += [f"codes = ['{stem}0']", f"rate = {rate}", "doubles_every = 15"]
    lines += [f"repeats = {repeats}", f"effects = {{ {effects} }}"]

letters = string.ascii_uppercase.replace("C", "")
stems = [f"{letter}{number:02}" for number in range(100) for letter in letters]
names = (f"{stem}{last:02}" for last in range(100) for stem in stems if stem not in CONDITIONS)
left = list(itertools.islice(names, int(sys.argv[1]) - len(CONDITIONS)))
steps: list[list[str]] = []
while left:
    width = 32 << len(steps)
    steps.append(left[:width])
    del left[:width]
for codes in steps:
    # Older people, who have hypertension more often, have more of everything.
    lines += ["[[background]]", "system = 'icd10'", f"codes = {json.dumps(codes)}"]
    lines += [f"rate = {BACKGROUND_RATE / len(steps)}", "effects = { i10 = 1.5 }"]
if "--treated" in sys.argv:
    lines += [COURSE.format("anticoagulant", "B01AF01"), COURSE.format("statin", "C10AA01"), TESTS]
Path("population.toml").write_text("\n".join(lines) + "\n")
