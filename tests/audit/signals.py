"""Signals within groups and over time, and times to onset."""

from analyses import Analysis, Choices, Row
from meanings import EVERYONE, NOBODY, QUANTILES, Count, Share, Summary, at_least, has
from patterns import ranking_row
from people import CODES
from variables import DAYS_OLD, DIAGNOSES, TREATED

COLUMNS = {code: column for column, code in CODES.items()}
# The few with type 1 diabetes have a quarter of their own, between the others.
RECEIVED = (
    "define received = if type1 then 2013-11-01 else if failure then 2014-02-01 "
    "else if pressure then 2013-08-01 else 2013-05-01"
)
KNOWN_BY = {
    "2013-Q2": ~has("type1") & ~has("failure") & ~has("pressure"),
    "2013-Q3": ~has("type1") & ~has("failure"),
    "2013-Q4": has("type1") | ~has("failure"),
    "2014-Q1": EVERYONE,
}
LAG = "define lag = if type1 then 200 else 12 * (days_old - 4 * floor(days_old / 4))"


def subgroups(choices: Choices) -> Analysis:
    groups = choices.by.groups()

    def read(rows: Count, table: str, key: str) -> Row:
        if table == "":
            return {"n": rows, "cases": rows & TREATED.holds}
        if table == "groups":
            return {"n": rows & groups[key]}
        if table == "interaction":
            return {}
        code, _, group = key.partition(" / ")
        return ranking_row(rows & groups[group] if group else rows, has(COLUMNS[code]))

    settings = f"items: codes_of(icd10 before index)  cases: treated  by: {choices.by.key}"
    variables, columns = [TREATED, choices.by], {"type2", "syndrome"}
    return Analysis(
        "disproportionality", settings, variables, read, "ranking", columns=columns, kind="groups"
    )


def trend(choices: Choices) -> Analysis:
    def read(rows: Count, table: str, key: str) -> Row:
        if table == "":
            return {"n": rows, "cases": rows & TREATED.holds, "n_undated": NOBODY}
        if table == "detection":
            return {}
        item, _, period = key.partition(" / ")
        holders = DIAGNOSES[item].holds
        if table == "years":
            early = KNOWN_BY["2013-Q4"]
            return {"n": rows & holders & {"2013": early, "2014": ~early}[period]}
        return ranking_row(rows & KNOWN_BY[period] if period else rows, holders)

    variables = [TREATED, *(DIAGNOSES[key] for key in ["type1", "type2", "pressure", "failure"])]
    settings = "items: type2  cases: treated  over: received"
    return Analysis(
        "disproportionality",
        settings,
        variables,
        read,
        "ranking",
        declaration=RECEIVED,
        kind="trend",
    )


def onset(choices: Choices) -> Analysis:
    groups = choices.by.groups() | {"all": EVERYONE, "(missing)": ~choices.by.known}

    def read(rows: Count, table: str, key: str) -> Row:
        if table == "":
            return {"n": rows, "n_incomplete": NOBODY, "n_negative": NOBODY}
        group, _, days = key.partition(" / ")
        these = rows & groups[group]
        if table == "groups":
            return {"n": these} | {name: Summary(name, "lag", these) for name in QUANTILES}
        if days.startswith(">"):
            part = these & at_least("lag", int(days[1:]) + 1)
        else:
            first, _, last = days.rpartition("-")
            part = these & at_least("lag", int(first or 0)) & ~at_least("lag", int(last) + 1)
        return {"n": part, "percent": Share(part, these)}

    variables = [choices.by, DAYS_OLD, DIAGNOSES["type1"]]
    settings = f"days: lag  by: {choices.by.key}"
    return Analysis("onset", settings, variables, read, "groups", declaration=LAG)
