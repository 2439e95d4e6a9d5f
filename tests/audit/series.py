"""The interrupted time series, and the sequence symmetry analysis."""

from dataclasses import replace
from datetime import date

from analyses import Analysis, Choices, Row, complete, distinct
from follow_up import CANCER, exposure_row, outcome
from meanings import Count, Formula, at_least
from patterns import ITEMS, in_order
from people import INDEX

CHANGE = date(2016, 7, 1)
LAST_START = 90


def first_day(year: int, quarter: int) -> int:
    """Counted from index. The fifth quarter is the next year's first."""
    return (date(year + (quarter - 1) // 4, 3 * ((quarter - 1) % 4) + 1, 1) - INDEX).days


def level_of(choices: Choices, key: str) -> Count:
    """From a key such as `step / sex=female`."""
    return choices.by.groups()[key.partition("=")[2]]


def with_subgroups(analysis: Analysis, choices: Choices) -> Analysis:
    settings = f"{analysis.settings}  subgroups: {choices.by.key}"
    variables = distinct(*analysis.variables, choices.by)
    return replace(analysis, settings=settings, variables=variables, kind="subgroups")


def time_series(choices: Choices) -> Analysis:
    is_after = at_least("stop", (CHANGE - INDEX).days)

    def read(rows: Count, table: str, key: str) -> Row:
        rows, values = complete(rows, [])
        if table == "":
            return values | {"events": rows & CANCER}
        if table == "subgroups":
            rows &= level_of(choices, key)
        before, after = rows & CANCER & ~is_after, rows & CANCER & is_after
        if table in ("series", "subgroups"):
            return {"events_before": before, "events_after": after}
        if table != "rates":
            return {"basis": after}
        if key == "all":
            return exposure_row(rows)
        year, quarter = map(int, key.split("-Q"))
        rows = rows & at_least("stop", first_day(year, quarter))
        return {
            "n": rows,
            "events": rows & CANCER & ~at_least("stop", first_day(year, quarter + 1)),
        }

    settings = f"outcome: cancer  period: quarter  change: {CHANGE}"
    return Analysis("time_series", settings, [], read, "effects", ("events",), **outcome(choices))


def time_series_subgroups(choices: Choices) -> Analysis:
    return with_subgroups(time_series(choices), choices)


def symmetry(choices: Choices) -> Analysis:
    """The diagnoses are moved to the first `LAST_START` days after index, where they are starts."""
    drug, *markers = (item.key for item in ITEMS)

    def read(rows: Count, table: str, key: str) -> Row:
        if table == "":
            return {"n": rows}
        if table == "interaction":
            return {}
        if table == "subgroups":
            rows &= level_of(choices, key)
        marker, _, days = key.partition(" / ")
        marker = marker.removesuffix("_later")
        orders = rows & in_order([drug, marker]), rows & in_order([marker, drug])
        if table == "gaps":
            # All gaps are within the first bin.
            return {"n": orders[days.endswith("before")]} if days.startswith("1 to") else {}
        crude = Formula(orders, lambda drug_first, marker_first: drug_first / marker_first)
        return {"drug_first": orders[0], "marker_first": orders[1], "crude_ratio": crude}

    moved = "\n".join(f"define {item.key}_later = {item.key}_codes + 701 days" for item in ITEMS)
    settings = f"drug: {drug}_later  markers: {', '.join(f'{key}_later' for key in markers)}"
    return Analysis("symmetry", settings, ITEMS, read, "ranking", declaration=moved)


def symmetry_subgroups(choices: Choices) -> Analysis:
    return with_subgroups(symmetry(choices), choices)
