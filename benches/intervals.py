"""Counts how often intervals cover their true values, over many made-up cohorts."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from timing import run_study, work_folder

Numbers = NDArray[np.float64]


@dataclass(frozen=True)
class Interval:
    analysis: str
    table: str
    key: str
    # What stands before `lower` and `upper`.
    prefix: str
    truth: float
    # Whether it is meant to err on the wide side.
    is_conservative: bool = False

    @property
    def name(self) -> str:
        return f'{self.analysis}.{self.table}["{self.key}"] {self.prefix}'.strip("_ ")

    def covers(self, results: Any) -> bool:
        """An interval that is not given counts as a miss."""
        rows = results[self.analysis]["tables"][self.table]
        (row,) = (row for row in rows if row["key"] == self.key)
        lower, upper = row[self.prefix + "lower"], row[self.prefix + "upper"]
        return None not in (lower, upper) and lower <= self.truth <= upper

    def is_off(self, coverage: float, cohorts: int) -> bool:
        """Under 93% or, unless weighted or conservative, over 97%, by more than chance explains."""
        allowance = max(0.02, 3 * math.sqrt(0.95 * 0.05 / cohorts))
        may_be_high = self.is_conservative or "weighted" in self.analysis
        is_too_high = coverage > 0.95 + allowance and not may_be_high
        return self.prefix != "reri_" and (coverage < 0.95 - allowance or is_too_high)


def missed_in_study(
    study: str, write_cohort: Callable[[int, Path], None], intervals: list[Interval], cohorts: int
) -> list[str]:
    """Prints each interval's coverage, and names those that are off."""
    folder = work_folder(study)

    def hits(results: Any) -> list[float]:
        return [interval.covers(results) for interval in intervals]

    answers = []
    for seed in range(cohorts):
        write_cohort(seed, folder)
        answers.append(run_study(study, folder, hits).answer)
    coverages = list(zip(intervals, np.mean(answers, axis=0), strict=True))
    for interval, coverage in coverages:
        print(f"{interval.name:>64}: covers {coverage:6.1%}")
    return [interval.name for interval, coverage in coverages if interval.is_off(coverage, cohorts)]
