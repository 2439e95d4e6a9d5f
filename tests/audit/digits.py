"""Checks that means, totals, quantiles and estimates have no digits that tell of one person."""

import math
from collections.abc import Iterator
from itertools import permutations

import numpy as np

from honesty import DERIVED_COLUMNS
from meanings import QUANTILES, Count, Summary
from published import Cell, Finding, by_row
from studies import Study

DAYS_IN_YEAR = 365.25
RATIOS = ("odds_ratio", "hazard_ratio", "rate_ratio", "risk_ratio")
SLACK = 1 - 1e-9


def summaries(cells: list[Cell], *statistics: str) -> list[Cell]:
    return [
        cell
        for cell in cells
        if cell.is_number
        and isinstance(cell.meaning, Summary)
        and cell.meaning.statistic in statistics
    ]


def least_step(statistic: str, values: np.ndarray) -> float:
    """A tenth of the standard error, and enough to hide a value 3 standard deviations out."""
    size, spread = len(values), values.std(ddof=1)
    if statistic == "sd":
        return spread / math.sqrt(2 * size) / 10
    of_mean = max(spread / math.sqrt(size) / 10, 3 * spread / size)
    return of_mean * size / DAYS_IN_YEAR if statistic == "years" else of_mean


def check_steps(cells: list[Cell], study: Study) -> Iterator[Finding]:
    for cell in summaries(cells, "mean", "sd", "years", *QUANTILES):
        people = cell.meaning.rows.people().value(study.people)
        values = cell.meaning.values(study.people)
        if 0 < people < study.min_cell:
            yield Finding("small summary", f"{cell} is about {people} people")
        elif people and cell.meaning.statistic not in QUANTILES:
            least = least_step(cell.meaning.statistic, values)
            if cell.step < least * SLACK:
                yield Finding("too many digits", f"{cell} needs a step of {least:.4g}")


def check_quantiles(cells: list[Cell], study: Study) -> Iterator[Finding]:
    """The data are whole numbers, so a step of 1 or less rounds nothing away."""
    for cell in summaries(cells, *QUANTILES):
        values = study.people[cell.meaning.column][cell.meaning.rows.of(study.people) > 0]
        holders = (abs(values - cell.meaning.value(study.people)) <= 0.5).sum()
        if cell.step <= 1 and holders < study.min_cell:
            yield Finding("one person's value", f"{cell} comes from one or two people's values")


def totals(cells: list[Cell], truth: dict[Cell, float], study: Study) -> Iterator[tuple]:
    """Each published total of a column, with its limits for a reader who knows every count."""
    for cell in summaries(cells, "mean", "years"):
        is_mean = cell.meaning.statistic == "mean"
        factor = cell.meaning.rows.value(study.people) if is_mean else DAYS_IN_YEAR
        yield cell, cell.meaning, cell.step * factor
    for row in by_row(cells):
        rate = row.get("rate") if "person_years" in row else None
        if rate and rate.is_number and rate.interval()[0] > 0 and row["events"] in truth:
            least, most = rate.interval()
            width = 1000 * DAYS_IN_YEAR * truth[row["events"]] * (1 / least - 1 / most)
            if isinstance(row["n"].meaning, Count):
                yield rate, Summary("years", "stop", row["n"].meaning), width


def check_subtraction(
    cells: list[Cell], truth: dict[Cell, float], study: Study
) -> Iterator[Finding]:
    """Two totals that differ by a few people must leave those people's total wide open."""
    for first, second in permutations(totals(cells, truth, study), 2):
        (larger, whole, whole_width), (smaller, part, part_width) = first, second
        difference = whole.rows.of(study.people) - part.rows.of(study.people)
        people = np.count_nonzero(difference)
        if whole.column != part.column or difference.min() < 0 or not 0 < people < study.min_cell:
            continue
        width = whole_width + part_width
        spread = whole.values(study.people).std(ddof=1)
        if width < 3 * spread:
            total = difference @ study.people[whole.column]
            yield Finding(
                "subtraction",
                f"{larger} less {smaller} gives the `{whole.column}` of {people} people, {total:g}, "
                f"within a range of {width:.3g}; the standard deviation is {spread:.3g}",
            )


def check_estimates(cells: list[Cell], truth: dict[Cell, float]) -> Iterator[Finding]:
    for row in by_row(cells):
        error = truth.get(row.get("se"), 0)
        # Beside a rate ratio, `days` is a total of time, and the error is not its own.
        means = () if "rate_ratio" in row else ("days",)
        for column in ("coefficient", "risk", *means, *RATIOS):
            cell = row.get(column)
            if cell and cell.is_number and cell in truth:
                least = error / 10 * (truth[cell] if column in RATIOS else 1)
                if cell.step < least * SLACK:
                    yield Finding("too many digits", f"{cell} needs a step of {least:.4g}")


def check_exact_fractions(cells: list[Cell]) -> Iterator[Finding]:
    """All twelve digits of any figure would undo the rounding of the counts in its row.

    A network's `metrics` come from which edges there are, and not from their counts.
    """
    for row in by_row(cells):
        counts = [cell for cell in row.values() if isinstance(cell.meaning, Count)]
        # A masked count beside the rows that were used, such as `missing`, is in no formula.
        hidden = [cell for cell in counts if cell.step > 1 or cell.is_masked and cell.column == "n"]
        for cell in row.values():
            is_long = cell.is_exact and float(f"{cell.value:.6g}") != cell.value
            is_exempt = cell.column in (*DERIVED_COLUMNS, "pagerank") or cell.table in (
                "",
                "metrics",
            )
            if hidden and is_long and cell.meaning is None and not is_exempt:
                yield Finding("too many digits", f"{cell} is exact beside {hidden[0]}")
