"""An analysis of a generated study: its text, and what each number of its results means."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from cohorts import Cohort
from meanings import Count, Formula, Meaning, all_of
from variables import Variable

Row = dict[str, Meaning]
Z = 1.959963984540054


@dataclass(frozen=True)
class Choices:
    """The variables that the analyses of one study share, so that their counts overlap."""

    by: Variable
    condition: Variable
    further: list[Variable]
    number: Variable
    death_competes: bool
    last_day: int
    has_bands: bool = False


@dataclass(frozen=True)
class Analysis:
    """`read` takes the cohort's rows, a table and a key. `varied` is the table behind `vary`."""

    method: str
    settings: str
    variables: list[Variable]
    read: Callable[[Count, str, str], Row]
    varied: str = ""
    # The columns of `vary` that hold the analysis's values, and not those of the row.
    varied_values: tuple[str, ...] = ()
    declaration: str = ""
    columns: set[str] = field(default_factory=set)
    # What tells it from another analysis by the same method.
    kind: str = ""

    def text(self, name: str, cohort: Cohort) -> str:
        vary = "  vary: oldest = 85" if cohort.varies and self.varied else ""
        settings = f"cohort: {cohort.setting()}  {self.settings}{vary}"
        return f"analysis {name} = {self.method} {{ {settings} }}"

    def read_in(self, cohort: Cohort, table: str, key: str) -> Row:
        if table.startswith("vary_") or table == "diagnostics":
            # These hold only estimates, and their differences.
            return {}
        if cohort.sample and (cohort.sample, self.method) != ("match", "describe"):
            # The other figures are weighted, or conditional on the sets.
            row = self.read(cohort.rows(), table, key)
            return {column: row[column] for column in row if isinstance(row[column], Count)}
        if not cohort.has_one_entry:
            # Errors are then clustered by person, and no longer follow from the counts.
            row = self.read(cohort.rows(), table, key)
            return {column: row[column] for column in row if column not in ("se", "lower", "upper")}
        if table != "vary":
            return self.read(cohort.rows(), table, key)
        variant, _, key = key.partition(" / ")
        rows = cohort.rows(variant)
        values = self.read(rows, "", "")
        row = self.read(rows, self.varied, key)
        return row | {column: values[column] for column in self.varied_values}


def keys(variables: list[Variable]) -> str:
    return ", ".join(variable.key for variable in variables)


def distinct(*variables: Variable) -> list[Variable]:
    return list({variable.key: variable for variable in variables}.values())


def complete(rows: Count, variables: list[Variable]) -> tuple[Count, Row]:
    """The rows in which all the variables are known, and the values that count them."""
    known = all_of([variable.known for variable in variables])
    return rows & known, {"n": rows & known, "n_incomplete": rows & ~known}


def two_by_two(rows: Count, exposed: Count, case: Count) -> tuple[Count, ...]:
    return tuple(rows & side & state for side in (exposed, ~exposed) for state in (case, ~case))


def odds_ratio(cells: tuple[Count, ...], ratio: str, lower: str, upper: str) -> Row:
    def limit(z: float) -> Formula:
        return Formula(
            cells, lambda a, b, c, d: a * d / (b * c) * np.exp(z * standard_error(a, b, c, d))
        )

    return {ratio: limit(0), lower: limit(-Z), upper: limit(Z)}


def standardised_difference(cells: tuple[Count, ...], is_pooled: bool) -> Formula:
    """Of two shares, over their pooled standard deviation or else that of the first."""

    def difference(a: np.ndarray, b: np.ndarray, c: np.ndarray, d: np.ndarray) -> np.ndarray:
        first, second = a / (a + b), c / (c + d)
        variances = first * (1 - first), second * (1 - second)
        return (first - second) / np.sqrt(sum(variances) / 2 if is_pooled else variances[0])

    return Formula(cells, difference)


def standard_error(*cells: np.ndarray) -> np.ndarray:
    return np.sqrt(sum(1 / cell for cell in cells))
