"""A registry: 70,000 people in CSV, and their 9.4 million events in both CSV and Parquet.

Events come in visits, in order of date. Each person has some chronic diseases, each with an onset
and a few codes of its own. The other codes are unrelated to the person, and most of them are rare.
"""

import numpy as np
import polars as pl

PEOPLE = 70_000
VISITS = 3_130_000
DISEASES, CODES_A_DISEASE, DISEASES_A_PERSON = 50, 8, 3
FIRST_DAY, LAST_DAY = 12_784, 20_088  # 2005 to 2024, in days since 1970
# The codes that the studies name, by the disease that brings them.
NAMED = [
    ["I10", "C09", "E78", "C10", "I25", "I50"],
    ["E11", "A10", "I10", "N18"],
    ["I48", "B01", "I50", "C03", "I21", "I63"],
    ["F32", "N06"],
    ["J44", "R03"],
    ["M17", "M01"],
    ["C50"],
]
DRUGS = ["A10", "B01", "C03", "C09", "C10", "M01", "N06", "R03"]

random = np.random.default_rng(1)
stems = [f"{letter}{number:02}" for letter in "ABCDEFGHIJKLMNO" for number in range(100)]
codes = [("ICD10", f"{stem}{digit}") for stem in stems for digit in range(4)]
codes += [("ATC", f"{stem}AA01") for stem in [*stems, "R03"]]
frequencies = (4.0 + random.permutation(len(codes))) ** -1.1
disease_codes = random.choice(len(codes), (DISEASES, CODES_A_DISEASE), replace=False)
for own, named in zip(disease_codes, NAMED, strict=False):
    for slot, stem in enumerate(named):
        own[slot] = codes.index(("ATC", f"{stem}AA01") if stem in DRUGS else ("ICD10", f"{stem}0"))

births = random.integers(FIRST_DAY - 75 * 365, FIRST_DAY, PEOPLE)
prevalences = 1 / (3 + np.arange(DISEASES))
diseases = random.choice(DISEASES, (PEOPLE, DISEASES_A_PERSON), p=prevalences / prevalences.sum())
onsets = births[:, None] + random.normal(60 * 365, 15 * 365, diseases.shape)
people = {"id": np.arange(PEOPLE), "sex": random.choice(["F", "M"], PEOPLE), "birth_date": births}
pl.DataFrame(people).cast({"birth_date": pl.Date}).write_csv("people.csv")

care = random.gamma(1.5, size=PEOPLE)
sizes = random.geometric(1 / 3, VISITS)
person = random.choice(PEOPLE, VISITS, p=care / care.sum()).repeat(sizes)
day = np.sort(random.integers(FIRST_DAY, LAST_DAY, VISITS)).repeat(sizes)
which = random.integers(DISEASES_A_PERSON, size=len(day))
of_disease = disease_codes[diseases[person, which], random.integers(CODES_A_DISEASE, size=len(day))]
unrelated = random.choice(len(codes), len(day), p=frequencies / frequencies.sum())
is_of_disease = (onsets[person, which] <= day) & (random.random(len(day)) < 0.4)
drawn = np.where(is_of_disease, of_disease, unrelated)
events = {
    "id": person,
    "date": day,
    "system": pl.Series([system for system, _ in codes]).gather(drawn),
    "code": pl.Series([code for _, code in codes]).gather(drawn),
}
table = pl.DataFrame(events).cast({"date": pl.Date})
table.write_csv("events.csv")
table.write_parquet("events.parquet", compression="snappy", row_group_size=1 << 19)
