"""The methods that follow people over time, and the sampling of risk sets."""

from analyses import Analysis, Choices, Row, complete, distinct, keys
from descriptive import model_terms
from meanings import Count, Risk, Summary, at_least, equals
from people import DAYS_OF_YEARS
from variables import TREATED

CANCER = equals("ending", "cancer")
DEATH = equals("ending", "death")


def outcome(choices: Choices) -> dict:
    """What an analysis of the outcome adds to the study."""
    competing = "  competing: death" if choices.death_competes else ""
    text = f"codes cancer_codes = icd10[C50]\noutcome cancer {{ event: cancer_codes{competing} }}"
    return {"declaration": text, "columns": {"ending"}}


def exposure_row(rows: Count) -> Row:
    return {"n": rows, "events": rows & CANCER, "person_years": Summary("years", "stop", rows)}


def incidence(choices: Choices) -> Analysis:
    by = choices.by

    def read(rows: Count, table: str, key: str) -> Row:
        rows, values = complete(rows, [by])
        if table == "":
            return values | {"events": rows & CANCER}
        return exposure_row(rows if key == "all" else rows & by.groups()[key])

    settings = f"outcome: cancer  by: {by.key}"
    return Analysis("incidence", settings, [by], read, "rates", **outcome(choices))


def cox(choices: Choices) -> Analysis:
    variables = distinct(TREATED, choices.by, choices.number)

    def read(rows: Count, table: str, key: str) -> Row:
        rows, values = complete(rows, variables)
        if table == "":
            return values | exposure_row(rows)
        return {} if table == "proportional" else exposure_row(rows & model_terms(variables)[key])

    settings = f"outcome: cancer  exposure: treated  adjust: {keys(variables[1:])}"
    return Analysis(
        "cox", settings, variables, read, "adjusted", ("n", "events"), **outcome(choices)
    )


def yearly_incidence(choices: Choices) -> Analysis:
    by = choices.by

    def read(rows: Count, table: str, key: str) -> Row:
        rows, values = complete(rows, [by])
        if table == "":
            return values | {"events": rows & CANCER}
        if table == "trend":
            return {}
        if key == "all":
            return exposure_row(rows)
        year, _, group = key.partition(", ")
        first, last = DAYS_OF_YEARS[int(year)]
        rows = rows & by.groups()[group] & at_least("stop", first)
        events = rows & CANCER & ~at_least("stop", last + 1)
        years = Summary("years", f"days_in_{year}", rows)
        return {"n": rows, "events": events, "person_years": years}

    settings = f"outcome: cancer  split: new_year  by: year(now), {by.key}"
    return Analysis("incidence", settings, [by], read, "rates", kind="yearly", **outcome(choices))


def split_cox(choices: Choices) -> Analysis:
    """The treated are exposed from the second year on."""
    variables = distinct(choices.by, choices.number)
    exposed = TREATED.holds & at_least("stop", DAYS_OF_YEARS[2016][0])

    def read(rows: Count, table: str, key: str) -> Row:
        rows, values = complete(rows, variables)
        if table == "":
            return values | exposure_row(rows)
        if table == "proportional":
            return {}
        if key == "exposed":
            return {"n": rows & exposed, "events": rows & exposed & CANCER}
        return exposure_row(rows & model_terms(variables)[key])

    settings = f"outcome: cancer  split: new_year  exposure: exposed  adjust: {keys(variables)}"
    added = outcome(choices)
    added["declaration"] += "\ndefine exposed = treated and year(now) > 2015"
    variables_used = [TREATED, *variables]
    return Analysis(
        "cox", settings, variables_used, read, "adjusted", ("n", "events"), kind="split", **added
    )


def survival(choices: Choices) -> Analysis:
    by = choices.by

    def read(rows: Count, table: str, key: str) -> Row:
        rows, values = complete(rows, [by])
        if table == "":
            return values | {"events": rows & CANCER}
        name, _, time = key.partition(" / ")
        group = rows & by.groups()[name]
        if table == "groups":
            competing = {"competing": group & DEATH} if choices.death_competes else {}
            return {"n": group, "events": group & CANCER} | competing
        day = int(time.split()[0].replace(",", ""))
        at_risk = group & at_least("stop", day) if day else group
        risk = Risk(group, day, choices.death_competes)
        if table in ("contrast", "restricted_mean"):
            return {"basis": risk.events()}
        if table == "risk":
            return {"at_risk": at_risk, "events": risk.events(), "risk": risk}
        return {"n": at_risk} if table == "at_risk" else {"risk": risk}

    # Few events fall between these two days.
    first = choices.last_day // 3
    settings = f"outcome: cancer  by: {by.key}  at: {first} days, {first + first // 25} days"
    return Analysis("survival", settings, [by], read, "risk", ("n",), **outcome(choices))


def risk_sets(choices: Choices) -> Analysis:
    by = choices.by

    def read(rows: Count, table: str, key: str) -> Row:
        rows, values = complete(rows, [by])
        return values | {"events": rows & CANCER}

    settings = f"outcome: cancer  on: {by.key}  ratio: 2"
    return Analysis("risk_sets", settings, [by], read, "sets", **outcome(choices))
