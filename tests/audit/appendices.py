"""What the appendices count, which no author asked for."""

import re

from analyses import Row
from follow_up import CANCER, DEATH
from meanings import EVERYONE, NOBODY, Count, Share, at_least, equals, has, sum_of
from people import CODES, MINOR_CODES, NEVER

RECORDS = {code: has(column) for column, code in CODES.items()}
RECORDS |= {"C50": CANCER, "CLINIC": has("visits"), "WARD": has("stays")}
RECORDS |= {code: equals("minor", code) for code in MINOR_CODES}
RECORDS["L02X"] = ~at_least("start", NEVER)
MISSING = {column: equals(column, "") for column in ["sex", "job", "region"]}
MISSING |= {"income": ~has("has_income"), "chart": ~has("reviewed")}
# The other conditions of the score have no records.
CHARLSON = {"heart_failure": "I50", "hiv": "B20", "cancer": "C50"}
SYSTEMS = {"CLINIC": "visit", "WARD": "visit", "L02X": "atc"}
FIRST_DAYS = {2015: 0, 2016: 365, 2017: 731, 2018: 1096}


def records_of(codes: list[str]) -> Count:
    return sum_of([RECORDS[code] for code in codes])


def records_in_year(codes: list[str], year: int) -> Count:
    if year == 2013:
        return records_of([code for code in codes if code in CODES.values()])
    if year == 2014:
        return records_of([code for code in codes if code == "CLINIC"])
    if year == 2015 and (early := [code for code in codes if code in ("WARD", "L02X")]):
        return records_of(early)
    if "C50" not in codes or year + 1 not in FIRST_DAYS:
        return NOBODY
    cancers = CANCER & at_least("stop", FIRST_DAYS[year]) & ~at_least("stop", FIRST_DAYS[year + 1])
    minor = [RECORDS[code] for code in codes if code in MINOR_CODES and year == 2015]
    return sum_of([cancers, *minor]) if minor else cancers


class Appendices:
    def __init__(self, study: str):
        declared = re.findall(r"codes (\w+) = \w+\[(.*)\]", study)
        self.lists = {name: codes.upper().split(", ") for name, codes in declared}
        if "codes_of(icd10" in study:
            self.lists["icd10"] = [*CODES.values(), "C50"]
        if "charlson(" in study:
            self.lists |= {f"charlson_{key}": [code] for key, code in CHARLSON.items()}
        self.used = sorted({code for codes in self.lists.values() for code in codes})

    def read_code_lists(self, table: str, key: str) -> Row:
        if table == "lists":
            records = records_of(self.lists.get(key, []) if "charlson" in key else self.lists[key])
            return {"people": records.people(), "records": records}
        return {"people": RECORDS[key.partition(" / ")[2]].people()} if table else {}

    def read_data(self, table: str, key: str) -> Row:
        if table == "":
            return {"people": EVERYONE, "deaths": DEATH}
        if table == "missing":
            return {"percent": Share(MISSING.get(key, NOBODY), EVERYONE)}
        if key == "people.csv":
            return {"rows": EVERYONE, "used": EVERYONE}
        if key == "events.csv":
            return {
                "rows": records_of(list(RECORDS)),
                "used": records_of(self.used),
                "not_needed": records_of([code for code in RECORDS if code not in self.used]),
            }
        system, _, detail = key.partition(" / ")
        codes = [code for code in self.used if SYSTEMS.get(code, "icd10") == system]
        if table == "systems":
            return {"records": records_of(codes), "people": records_of(codes).people()}
        if table == "years":
            return {"records": records_in_year(codes, int(detail))} if detail.isdigit() else {}
        return {"people": RECORDS[detail].people()}
