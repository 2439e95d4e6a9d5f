"""Standardised rates and shares, beside an analysis that publishes the counts of their strata."""

from dataclasses import replace

import numpy as np

from analyses import Analysis, Choices, Row
from descriptive import proportion
from follow_up import yearly_incidence
from meanings import Count, Formula, at_least
from variables import Variable

OLD = Variable("old", ("age",), at_least("age", 80), declaration="define old = age >= 80")
STANDARD = "standardise: age  age_groups: 40, 80  to: european_2013"
# Of that standard, the share of those from 40 who are 80 or over.
OLD_SHARE = 5 / 53


def standardised_percent(
    young_cases: np.ndarray, young: np.ndarray, old_cases: np.ndarray, old: np.ndarray
) -> np.ndarray:
    return 100 * ((1 - OLD_SHARE) * young_cases / young + OLD_SHARE * old_cases / old)


def standardised_share(choices: Choices) -> Analysis:
    crude = proportion(choices)

    def read(rows: Count, table: str, key: str) -> Row:
        if table != "standardised":
            return crude.read(rows, table, key)
        row = crude.read(rows, "groups", key)
        bands = (~OLD.holds, OLD.holds)
        counts = tuple(row[column] & band for band in bands for column in ("events", "n"))
        return {"observed": row["events"], "rate": Formula(counts, standardised_percent)}

    return replace(crude, settings=f"{crude.settings}  {STANDARD}", read=read, kind="standardised")


def share_by_age(choices: Choices) -> Analysis:
    crossed = {
        f"{level}, {age}": group & band
        for level, group in choices.by.groups().items()
        for age, band in OLD.groups().items()
    }
    by = replace(choices.by, key=f"{choices.by.key}, old", holds=None, levels=crossed)
    analysis = proportion(replace(choices, by=by))
    return replace(analysis, variables=[choices.by, choices.condition, OLD], kind="by_age")


def standardised_by_year(choices: Choices) -> Analysis:
    crude = yearly_incidence(choices)

    def read(rows: Count, table: str, key: str) -> Row:
        if table == "standardised_trend":
            return {}
        row = crude.read(rows, table, key)
        return {"observed": row["events"]} if table == "standardised" else row

    settings = f"outcome: cancer  period: year  by: {choices.by.key}  {STANDARD}"
    return replace(crude, settings=settings, read=read, kind="standardised")
