"""Made-up people with small groups planted among them, and the files that hold them."""

import csv
from datetime import date, timedelta
from itertools import permutations
from pathlib import Path

import numpy as np

Table = dict[str, np.ndarray]

INDEX = date(2015, 1, 1)
LAST_DAY = 1095
# The day of a start that never comes.
NEVER = 9999
# The first and the last day at risk.
DAYS_OF_YEARS = {2015: (1, 364), 2016: (365, 730), 2017: (731, LAST_DAY)}
COMMON_JOBS = ["farmer", "nurse", "teacher"]
RARE_JOBS = ["Lighthouse keeper", "Zeppelin pilot"]
REGIONS = ["east", "north", "south"]
CODES = {
    "type2": "E11",
    "pressure": "I10",
    "failure": "I50",
    "type1": "E10",
    "hiv": "B20",
    "syndrome": "Q874",
}
# Most have one on the day after index, and few have the last.
MINOR_CODES = ["L01", "L02", "L03", "L04", "L05", "L06"]
ORDERED = ["type2", "pressure", "failure"]
ORDERS = list(permutations(ORDERED))

MAPPING = """data_end = 2017-12-31

[people]
file = "people.csv"
id = "id"
sex = "sex"
birth = "birth"
death = "death"
observed = ["entry", "exit"]
categories = ["job", "region", "arm"]
numbers = ["income", "chart"]

[[events]]
file = "events.csv"
person = "id"
date = "date"
system = { column = "system" }
code = "code"
"""


def draw_people(
    random: np.random.Generator,
    size: int,
    plants: set[str],
    min_cell: int,
    last_day: int = LAST_DAY,
) -> Table:
    """Each column in `plants` gets a value that only 1 to `min_cell` - 1 people have."""

    def chance(share: float | np.ndarray) -> np.ndarray:
        return random.random(size) < share

    def few(plant: str) -> np.ndarray:
        count = random.choice([1, random.integers(1, min_cell)]) if plant in plants else 0
        return random.permutation(size) < count

    people = {"sex": np.where(few("sex"), "", random.choice(["female", "male"], size))}
    people["job"] = random.choice(COMMON_JOBS, size).astype("U20")
    for job in RARE_JOBS[: random.integers(1, 3)]:
        people["job"][few("job")] = job
    people["region"] = np.where(few("region"), "", random.choice(REGIONS, size))
    people["age"] = np.where(few("age"), 91, random.integers(40, 85, size))
    people["days_old"] = np.ceil(people["age"] * 365.25) + random.integers(2, 360, size)
    # An income ends in 1, 3, 7 or 9, so that no rounded figure is one by chance.
    tens = np.round(2000 + random.lognormal(8, 0.5, size))
    people["income"] = 10 * tens + random.choice([1, 3, 7, 9], size)
    people["has_income"] = ~few("has_income")
    people["type2"] = chance(0.4)
    people["pressure"] = chance(0.35 + 0.25 * people["type2"])
    people["failure"] = chance(0.2 + 0.25 * people["pressure"])
    people["order"] = random.integers(len(ORDERS), size=size)
    people["treated"] = chance(0.3 + 0.2 * people["type2"])
    people["reviewed"] = chance(0.7)
    for plant in ["type1", "hiv", "syndrome", "absent"]:
        people[plant] = few(plant)
    people["visits"] = np.where(few("visits"), 14, random.integers(0, 4, size))

    onset = random.exponential(2500 / (1 + people["type2"] + people["failure"]))
    death = random.exponential(random.choice([6000, 60000]) if plants else 6000, size)
    leaving = np.where(chance(random.choice([0, 0.3])), random.uniform(0, LAST_DAY, size), LAST_DAY)
    days = np.ceil(np.array([onset, death, leaving]) * last_day / LAST_DAY)
    people["stop"] = days.min(axis=0).astype(int)
    people["ending"] = np.array(["cancer", "death", "censored"])[days.argmin(axis=0)]
    people["ending"][people["absent"]] = "censored"
    stays = np.where(few("stays"), 14, random.integers(0, 3, size))
    people["stays"] = np.minimum(stays, people["stop"]) * ~people["absent"]
    minor = np.array(["", "", *MINOR_CODES])[people["days_old"].astype(int) % 7]
    people["minor"] = np.where(people["type1"] | people["syndrome"], MINOR_CODES[-1], minor)
    start = people["days_old"].astype(int) % 37
    starts = people["treated"] & (start < people["stop"]) & ~people["absent"]
    people["start"] = np.where(starts, start, NEVER)
    for year, (first, last) in DAYS_OF_YEARS.items():
        people[f"days_in_{year}"] = np.clip(people["stop"], first - 1, last) - first + 1
    return people


def keep_events(people: Table, columns: set[str]) -> None:
    """Removes the events that a study has no use for, which keeps the kinds of people few."""
    for column in {*CODES, "visits", "stays"} - columns:
        people[column][:] = 0
    people["lag"] = np.where(people["type1"], 200, 12 * (people["days_old"] % 4))
    if "minor" not in columns:
        people["minor"][:] = ""
    if "start" not in columns:
        people["start"][:] = NEVER
    if "ending" not in columns:
        people["ending"][people["ending"] == "cancer"] = "censored"


def day(offset: float) -> str:
    return (INDEX + timedelta(days=int(offset))).isoformat()


def person_row(number: int, person: dict) -> dict[str, object]:
    last_day = LAST_DAY if person["ending"] == "cancer" else person["stop"]
    return {
        "id": number,
        "sex": person["sex"],
        "birth": day(-person["days_old"]),
        "death": day(last_day) if person["ending"] == "death" else "",
        "entry": "2010-01-01",
        "exit": day(-1 if person["absent"] else last_day),
        "job": person["job"],
        "region": person["region"],
        "arm": "treated" if person["treated"] else "control",
        "income": int(person["income"]) if person["has_income"] else "",
        "chart": int(person["failure"]) if person["reviewed"] else "",
    }


def event_rows(number: int, person: dict) -> list[tuple[int, str, str, str]]:
    """Diagnoses fall on different days of 2013, visits in 2014, and stays and cancer after the index."""
    order = [*ORDERS[person["order"]], "type1", "hiv", "syndrome"]
    rows = [
        (number, day(-700 + 30 * place + number % 29), "icd10", CODES[name])
        for place, name in enumerate(order)
        if person[name]
    ]
    for visit in range(person["visits"]):
        rows.append((number, day(-300 + 20 * visit + number % 19), "visit", "clinic"))
    rows += [(number, day(stay + 1), "visit", "ward") for stay in range(person["stays"])]
    if person["minor"]:
        rows.append((number, day(1), "icd10", person["minor"]))
    if person["start"] < NEVER:
        rows.append((number, day(person["start"]), "atc", "L02X"))
    if person["ending"] == "cancer":
        rows.append((number, day(person["stop"]), "icd10", "C50"))
    return rows


def write_people(people: Table, folder: Path) -> None:
    columns = [column.tolist() for column in people.values()]
    persons = [dict(zip(people, values, strict=True)) for values in zip(*columns, strict=True)]
    rows = [person_row(number, person) for number, person in enumerate(persons, 1)]
    with open(folder / "people.csv", "w", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)
    with open(folder / "events.csv", "w", newline="") as file:
        events = csv.writer(file)
        events.writerow(["id", "date", "system", "code"])
        for number, person in enumerate(persons, 1):
            events.writerows(event_rows(number, person))
