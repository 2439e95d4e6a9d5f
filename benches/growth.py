"""Runs every method, operator and command at a usual size and at ten times it.

Usage: growth.py [NAME…]. It prints processor time, peak memory and how many times the time grew.
"""

import os
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import tomllib

from timing import BENCHES, Command, measure, module, prepared, studyc

CASES = tomllib.loads((BENCHES / "growth.toml").read_text())
PEOPLE, DAYS, LINES = 20_000, 3_000, 1_000
# Sorting grows by about 12, and memory that outgrows the caches by a little more.
MOST_GROWTH = 16
HEADER = 'study "Growth"\n'
EXAMPLE = (
    'example "e{0}" {{ person: birth = 1950-01-01\n 2012-01-05 icd10[A01]\n check: d{0} = 1 }}\n'
)


@dataclass(frozen=True)
class Case:
    name: str
    # From the factor of its size, the folder to run in and the study to write there.
    prepare: Callable[[int], tuple[Path, str]]
    arguments: tuple[str, ...] = ("run", "case.study")
    fails: bool = False


def people(study: str, factor: int) -> tuple[Path, str]:
    size = str(PEOPLE * factor)
    model = module("data.population", "300", "--treated")
    simulate: Command = [studyc(), "simulate", "population.toml", "--people", size, "--out", "made"]
    folder = prepared(f"growth_people_{size}", model, simulate) / "made"
    return folder, HEADER + CASES["common"]["people"] + study


def history(variable: str, factor: int) -> tuple[Path, str]:
    days = DAYS * factor
    folder = prepared(f"growth_days_{days}", module("data.crowded", str(3 * days), str(days)))
    analysis = f"analysis a = describe {{ cohort: days  variables: {variable} }}"
    return folder, HEADER + CASES["common"]["history"] + analysis


def text(line: str, factor: int) -> tuple[Path, str]:
    lines = (line.format(at) for at in range(LINES * factor))
    return people("", 1)[0], HEADER + "".join(lines)


def cases() -> Iterator[Case]:
    yield from (Case(name, partial(people, study)) for name, study in CASES["people"].items())
    yield from (Case(name, partial(history, value)) for name, value in CASES["history"].items())
    model = partial(people, CASES["people"]["cox"])
    yield Case("export", model, ("export", "case.study", "--cohort", "adults", "--to", "rows.csv"))
    yield Case("explain", model, ("explain", "case.study", "--person", "7"))
    definition = "define d{0} = count(icd10[A01] 0 to {0} days after 2012-01-05)\n"
    cohort = "cohort c{0} {{ index: first(icd10[A01]) + {0} days }}\n"
    for command in ["check", "plan", "fmt"]:
        yield Case(command, partial(text, definition + cohort), (command, "case.study"))
    yield Case("test", partial(text, definition + EXAMPLE), ("test", "case.study"))
    errors = partial(text, "define d{0} = unknown_{0} + other_{0}\n")
    yield Case("errors", errors, ("check", "case.study"), fails=True)


def timed(case: Case, factor: int) -> tuple[float, float]:
    folder, study = case.prepare(factor)
    (folder / "case.study").write_text(study + "\n")
    before = os.times()
    _, mebibytes, _ = measure([studyc(), *case.arguments], folder, int(case.fails), is_quiet=True)
    return sum(os.times()[2:4]) - sum(before[2:4]), mebibytes


def main(names: list[str]) -> list[str]:
    """Gives the names of the cases that grow too fast."""
    print("| Case | Usual | Ten times | Memory | Growth |\n|---|--:|--:|--:|--:|")
    too_fast = []
    for case in cases():
        if names and case.name not in names:
            continue
        usual, _ = timed(case, 1)
        large, mebibytes = timed(case, 10)
        growth = large / max(usual, 0.01)
        row = (
            f"| {case.name} | {usual:.2f} s | {large:.2f} s | {mebibytes:.0f} MiB | {growth:.1f} |"
        )
        print(row, flush=True)
        if growth > MOST_GROWTH:
            too_fast.append(case.name)
    return too_fast


if __name__ == "__main__":
    slow = main(sys.argv[1:])
    sys.exit(f"These grow faster than their input: {', '.join(slow)}." if slow else 0)
