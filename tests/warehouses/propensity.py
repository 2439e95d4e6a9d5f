"""A made-up OMOP site whose scores roll codes up through `concept_ancestor`."""

import random
from pathlib import Path

PEOPLE = 400
# Conditions 100 to 115 lie under four of SNOMED, and the last is of another vocabulary.
CONDITIONS = range(100, 116)
CONCEPTS = [
    *(f"{id},Group {id},SNOMED,9{id}" for id in range(10, 15)),
    *(f"{id},Condition {id},SNOMED,9{id}" for id in CONDITIONS[:-1]),
    f"{CONDITIONS[-1]},Local condition,OMOP Extension,OMOP1",
    "200,Statins,ATC,C10AA",
    "201,Simvastatin,ATC,C10AA01",
    "202,Simvastatin tablet,RxNorm,202",
    "203,Atorvastatin,ATC,C10AA05",
    "204,Atorvastatin tablet,RxNorm,204",
]
ANCESTORS = [
    *(f"{above},{id}" for id in CONDITIONS for above in (id, 10 + id % 4, 14)),
    *("200,201", "200,202", "201,202", "200,203", "200,204", "203,204"),
]
STUDY = """study "Scores from every code"
cohort all { index: 2015-01-01 }
define male = sex = "male"
define year = codes_of(omop within 1 year before index)
define ever = codes_of((snomed or atc) before index)
analysis fifths = stratify { cohort: all  exposure: male  propensity: age, year, ever }
analysis weighted = weight { cohort: all  exposure: male  propensity: ever  truncate: 99% }
analysis ages = linear { cohort: fifths  outcome: age  exposure: male }
# 15 conditions, the 4 groups that not everyone is in, 2 drugs, and the 4 levels of ATC above those.
expect weighted.terms = 25
"""


def write_site(folder: Path) -> Path:
    draw = random.Random(1)
    people, conditions, drugs = [], [], []
    for person in range(1, PEOPLE + 1):
        own = draw.sample(CONDITIONS, 2)
        is_male = draw.random() < (0.7 if any(id % 4 == 0 for id in own) else 0.3)
        people.append(f"{person},{8507 if is_male else 8532},{draw.randint(1940, 1980)}")
        conditions += [f"{person},{id},{draw.choice([2013, 2014])}-06-01" for id in own]
        if draw.random() < 0.4:
            drugs.append(f"{person},{draw.choice([202, 204])},2014-03-01,2014-03-30")
    tables = {
        "person": ["person_id,gender_concept_id,year_of_birth", *people],
        "condition_occurrence": [
            "person_id,condition_concept_id,condition_start_date",
            *conditions,
        ],
        "drug_exposure": [
            "person_id,drug_concept_id,drug_exposure_start_date,drug_exposure_end_date",
            *drugs,
        ],
        "concept": ["concept_id,concept_name,vocabulary_id,concept_code", *CONCEPTS],
        "concept_ancestor": ["ancestor_concept_id,descendant_concept_id", *ANCESTORS],
    }
    folder.mkdir(parents=True)
    for name, lines in tables.items():
        (folder / f"{name}.csv").write_text("\n".join(lines) + "\n")
    (folder / "data.toml").write_text('layout = "omop"\nfolder = "."\n')
    study = folder / "propensity.study"
    study.write_text(STUDY)
    return study
