"""The designs that compare each case with itself."""

import numpy as np

from analyses import Analysis, Choices, Row, Z
from follow_up import CANCER
from meanings import Count, Formula, at_least
from people import DAYS_OF_YEARS, LAST_DAY
from variables import SEX, TREATED

WINDOWS = """codes cancer_codes = icd10[C50]
outcome diagnosed = cancer_codes
define in_2016 = treated and year(now) = 2016
define in_2017 = treated and year(now) = 2017"""
# A person's second visit falls on these days, and the first on the same days 20 days earlier.
VISITED = """codes clinic = visit[clinic]
define visited = clinic 262 to 280 days before index
define crossing = (treated and visited) or (not treated and not visited)"""


def case_series(choices: Choices) -> Analysis:
    """The treated have a window in each of the last two years."""
    by = SEX if choices.by is TREATED else choices.by

    def in_window(cases: Count, key: str) -> Row:
        first, last = DAYS_OF_YEARS[int(key.removeprefix("in_"))]
        treated = cases & TREATED.holds
        return {
            "events": treated & at_least("stop", first) & ~at_least("stop", last + 1),
            "days": Formula((treated,), lambda people: people * (last - first + 1)),
        }

    def read(rows: Count, table: str, key: str) -> Row:
        cases = rows & CANCER
        if table == "":
            return {"cases": cases, "events": cases}
        if table == "checks":
            return {"events": cases & at_least("stop", LAST_DAY - 29)}
        if table == "interaction":
            return {}
        if table == "adjusted":
            return in_window(cases, key)
        window, _, level = key.partition(" / ")
        cases = cases & by.groups()[level.partition("=")[2]]
        return {"cases": cases} | in_window(cases, window)

    settings = f"outcome: diagnosed  exposure: in_2016, in_2017  subgroups: {by.key}"
    return Analysis(
        "sccs", settings, [TREATED, by], read, "adjusted", ("cases",), WINDOWS, {"ending"}
    )


def case_crossover(_: Choices) -> Analysis:
    """Exposure differs between the two days in those with just one visit."""
    visited = at_least("visits", 2)
    exposed = (TREATED.holds & visited) | (~TREATED.holds & ~visited)

    def read(rows: Count, table: str, key: str) -> Row:
        informative = rows & at_least("visits", 1) & ~visited
        if table == "":
            return {"cases": rows, "informative": informative}

        def limit(z: float) -> Formula:
            cells = (informative & exposed, informative & ~exposed)
            return Formula(cells, lambda a, b: a / b * np.exp(z * np.sqrt(1 / a + 1 / b)))

        ratios = {"odds_ratio": limit(0), "lower": limit(-Z), "upper": limit(Z)}
        return {"events": rows & exposed, **ratios}

    settings = "exposure: crossing  controls: 20 days"
    return Analysis(
        "case_crossover", settings, [TREATED], read, "adjusted", ("cases",), VISITED, {"visits"}
    )
