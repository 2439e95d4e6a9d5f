"""A warehouse warns of a broken refresh as the built-in engine does."""

import json
import random

from servers import moved, quietly

STUDY = """study "S"
cohort coded { require "Coded": icd10[I50] or atc[C07] or lab[hba1c] }
"""
PEOPLE = 'data_end = 2019-12-31\n[people]\nfile = "people.csv"\nid = "id"\n'
LIFE = 'sex = "sex"\nbirth = "birth"\ndeath = "death"\nobserved = ["entry", "death"]\n'
RECORDS = '[[events]]\nfile = "{}.csv"\nperson = "id"\ncode = "code"\n'
DATED = """date = "day"
end = "last"
system = { column = "system" }
set = { setting = "hospital" }
"""


def write(path, header, rows):
    path.write_text("".join(",".join(map(str, row)) + "\n" for row in [header.split(), *rows]))


def registry(folder):
    """Returns what its warnings must say. The code of `lab` is new, which is no fault."""
    dice, people, records = random.Random(1), [], []
    for person in range(600):
        death = f"{dice.randint(2010, 2015)}-{dice.randint(1, 12):02}-28" if person % 2 else ""
        birth = f"19{dice.randint(30, 80)}-01-{dice.randint(10, 28)}"
        people += [[copy + person, "", birth, death, "2010-01-01"] for copy in [0, 1000]]
        for _ in range(80):
            day = f"{dice.randint(2010, 2019)}-{dice.randint(1, 12):02}-{dice.randint(10, 28)}"
            kinds = "icd10 I50,icd10 I10,icd10cm I50,atc C07,lab hba1c,lab ldl"
            system, code = dice.choice(kinds.split(",")).split()
            is_lost = system == "icd10" and day[:4] == "2014" or code == "hba1c" and day < "2016"
            if not is_lost and day <= (death or day):
                records += [[person, day, day, system, code]] * (2 if system == "atc" else 1)
    write(folder / "people.csv", "id sex birth death entry", people)
    write(folder / "records.csv", "id day last system code", records)
    (folder / "data.toml").write_text(PEOPLE + LIFE + RECORDS.format("records") + DATED)
    return [
        "Deaths stop after 2015",
        "people are doubled",
        "“sex” is missing",
        "in 2014",
        "“atc” are doubled",
        "“icd10cm” seem to be",
    ]


def reports(folder):
    """Undated records, of which those of one quarter's people are lost."""
    people = [[person, f"2019-{1 + person % 12:02}-15"] for person in range(600)]
    drugs = [[person, "C07"] for person, day in people if not "2019-04" < day < "2019-07"]
    write(folder / "people.csv", "id received", people)
    write(folder / "drugs.csv", "id code", drugs)
    mapping = PEOPLE + 'dates = ["received"]\n' + RECORDS.format("drugs") + 'system = "atc"\n'
    (folder / "data.toml").write_text(mapping)
    return ["in 2019 Q2"]


def agree(studyc, engine, folder):
    for make in [registry, reports]:
        site = folder / make.__name__
        (site / "remote").mkdir(parents=True)
        expected = make(site)
        (site / "s.study").write_text(STUDY)
        found = []
        for data in [site / "data.toml", moved(site / "data.toml", engine, site / "remote")]:
            quietly(studyc, "run", site / "s.study", "--data", data, "--out", data.parent / "out")
            found.append(json.loads((data.parent / "out/s/results.json").read_text())["notices"])
        assert found[0] == found[1] and len(found[0]) == len(expected), found
        assert all(words in notice for words, notice in zip(expected, found[0], strict=True)), found
    print(f"{engine}: the warnings of a broken refresh agree", flush=True)
