"""Checks published figures against the truth: each is right, and gives way only where it must."""

import csv
import html
import math
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import takewhile
from pathlib import Path
from urllib.parse import unquote

from meanings import Count, Share
from people import RARE_JOBS
from published import POOLED, Cell, Finding, by_row, rows_in
from studies import Study

# The key of such a row is only its place in the table.
NUMBERED_TABLES = ("roc", "curves")
# These are worked out from published figures, or from a model that masking changes.
DERIVED_COLUMNS = ("calculator_risk", "fitted", "counterfactual")
SETTING_COLUMNS = ("day", "df")
# With masking, a fitted phenotype's model is rounded before it is applied. These come before that.
BEFORE_ROUNDING = ("coefficients", "model")
ITEM_METHODS = (
    "disproportionality",
    "itemsets",
    "pathways",
    "sequences",
    "network",
    "next_event",
    "comorbidity",
    "symmetry",
)


def check_meanings(full: list[Cell], study: Study) -> Iterator[Finding]:
    """The auditor's own test: its reading of each cell must give the number of an unmasked run."""
    for cell in full:
        if cell.meaning and cell.is_number:
            value = cell.meaning.value(study.people)
            if not math.isnan(value) and not math.isclose(
                value, cell.value, rel_tol=1e-5, abs_tol=1e-7
            ):
                yield Finding("not understood", f"without masking {cell}, but it should be {value}")


def pooled_years(cells: list[Cell], full: list[Cell]) -> Iterator[tuple[tuple, float]]:
    """With masking, `earlier` and `later` also hold the outer years of few people."""
    shown = {cell.key for cell in cells if cell.table == "years"}
    years = {cell.key: cell.value for cell in full if cell.table == "years"}
    for cell in full:
        system, _, band = cell.key.partition(" / ")
        if cell.table == "years" and band in ("earlier", "later"):
            own = [key for key in years if key.startswith(f"{system} / ") and key[-1].isdigit()]
            outer = takewhile(lambda key: key not in shown, own[:: 1 if band == "earlier" else -1])
            yield cell.place, cell.value + sum(years[key] for key in outer)


def greatest_differences(cells: list[Cell], full: list[Cell]) -> Iterator[tuple[tuple, float]]:
    """With masking, `max_smd_after` leaves out a term too rare to have its difference shown.

    Its copies in other tables do too. What it is in a variant is then not known, which is NaN.
    """
    shown = {cell.place for cell in cells if cell.is_number}
    differences = [cell for cell in full if cell.column == "smd_after" and cell.table != "vary"]
    for greatest in (cell for cell in full if cell.column == "max_smd_after" and not cell.table):
        own = [cell for cell in differences if cell.result == greatest.result and cell.is_number]
        kept = [abs(cell.value) for cell in own if cell.place in shown]
        if not kept or len(kept) == len(own):
            continue
        for cell in full:
            if cell.column in ("max_smd_after", "value") and cell.value == greatest.value:
                yield cell.place, max(kept)
            elif cell.column == "max_smd_after" and cell.result == greatest.result:
                yield cell.place, math.nan


def true_values(cells: list[Cell], full: list[Cell], study: Study) -> dict[Cell, float]:
    # Masking puts more people in a row of others, whose truth then follows from its meaning.
    alike = [cell for cell in full if "(other)" not in cell.key]
    unmasked = {cell.place: cell.value for cell in alike if cell.is_number}
    unmasked |= pooled_years(cells, full)
    unmasked |= greatest_differences(cells, full)
    # Dropping rare items, or pooling rare levels, rightly changes tests and the like.
    shown = {cell.row for cell in cells}
    lacking = {cell.result for cell in full if cell.row not in shown}
    changed = {result for result in lacking if result.startswith(ITEM_METHODS)}
    changed |= {cell.result for cell in cells if POOLED in cell.key}
    has_pool = any(POOLED in cell.key for cell in cells)
    if "job" in study.text and (has_pool or set(study.people["job"]) & set(RARE_JOBS)):
        changed |= {result for result in study.readers if result.startswith(("tree", "forest"))}
    unmasked = {
        place: value
        for place, value in unmasked.items()
        if not math.isnan(value)
        and (not place[0].startswith("phenotype_fitted") or place[1] in BEFORE_ROUNDING)
    }
    # Such a profile is that of a range of counts, and not of the true one.
    grouped = {cell.row for cell in cells if cell.column == "form" and cell.value == "grouped"}
    truth = {}
    for cell in cells:
        if cell.table in NUMBERED_TABLES or cell.column in DERIVED_COLUMNS or cell.row in grouped:
            continue
        if cell.column == "pairs" and cell.is_number and cell.value < unmasked.get(cell.place, 0):
            # Masking raises `min_count`, which fewer rows then reach.
            continue
        if cell.place in unmasked and (cell.meaning or cell.result not in changed):
            truth[cell] = unmasked[cell.place]
        elif cell.meaning and not math.isnan(value := cell.meaning.value(study.people)):
            truth[cell] = value
    return truth


def check_honesty(truth: dict[Cell, float], study: Study) -> Iterator[Finding]:
    for cell, value in truth.items():
        if cell.is_number and not cell.allows(value):
            yield Finding("untrue figure", f"{cell}, but the truth is {value}")
        elif cell.is_number and cell.step:
            multiple = cell.value / cell.step
            if not math.isclose(multiple, round(multiple), rel_tol=1e-9, abs_tol=1e-6):
                yield Finding("untrue figure", f"{cell} is no multiple of its step")
        if isinstance(cell.meaning, Count):
            people = cell.meaning.people().value(study.people)
            if cell.is_masked and people >= study.min_cell:
                yield Finding("needless blank", f"{cell}, though it counts {people} people")
            if cell.is_exact and 0 < people < study.min_cell:
                yield Finding("small count", f"{cell} counts {people} people")


def check_small_rows(cells: list[Cell], study: Study) -> Iterator[Finding]:
    """Weighted figures and estimates have no meaning here, but none may be about a few people.

    Those are a row's `n`, or the `basis` that its reader gives.
    """
    for row in by_row(cells):
        first = next(iter(row.values()))
        counts = [row[column].meaning for column in ("n", "reference_n") if column in row]
        with suppress(KeyError):
            counts.append(study.readers[first.result](first.table, first.key)["basis"])
        sizes = [count.people().value(study.people) for count in counts if isinstance(count, Count)]
        if first.table and any(0 < size < study.min_cell for size in sizes):
            for cell in row.values():
                if cell.is_number and not cell.meaning and cell.column not in SETTING_COLUMNS:
                    yield Finding("small summary", f"{cell} is about {min(sizes)} people")


def check_profiles(cells: list[Cell]) -> Iterator[Finding]:
    """A profile's slopes are each arm's events, and those of a grouped one tell their total."""
    events = {cell.row: cell for cell in cells if cell.column == "events"}
    for cell in cells:
        if cell.table == "profile" and cell.column == "form":
            outcome = cell.key.rpartition(" / ")[0]
            arm = (cell.result, "outcomes" if outcome else "adjusted", cell.key)
            total = (cell.result, "overall" if outcome else "", outcome)
            told = events.get({"profile": arm, "grouped": total}.get(cell.value))
            if told and not told.is_exact:
                yield Finding("telling profile", f"{cell}, though {told}")


def check_exactness(cells: list[Cell]) -> Iterator[Finding]:
    """For a study with nothing small in it."""
    for cell in cells:
        # The appendix always rounds these two.
        if cell.place[:2] == ("data", ""):
            continue
        if isinstance(cell.meaning, Count | Share) and (cell.is_masked or cell.step):
            yield Finding("needless rounding", f"{cell}, though nothing small is near")


def check_csv_files(folder: Path) -> Iterator[Finding]:
    """A table's own file says the same as results.json, and no more."""
    tables: dict[str, list[dict]] = {}
    for name, table, row in rows_in(folder):
        tables.setdefault(f"{name}-{table}", []).append(row)
    for path in sorted(folder.glob("tables/*.csv")):
        with open(path, newline="") as file:
            lines = list(csv.DictReader(file))
        rows = tables.get(path.stem, [])
        if len(lines) != len(rows):
            yield Finding("files differ", f"{path.name} has {len(lines)} rows, not {len(rows)}")
            continue
        for line, row in zip(lines, rows, strict=True):
            pairs = (pair.split("=") for pair in line.pop("approximate", "").split())
            steps = {column: float(step) for column, step in pairs}
            is_same = all(agrees(text, row.get(column)) for column, text in line.items())
            if not is_same or steps != (row.get("approximate") or {}):
                yield Finding("files differ", f"{path.name} has {line} and {steps} for {row}")


def check_embedded_files(folder: Path) -> Iterator[Finding]:
    """What the page offers to save is the table's own file."""
    page = (folder / "report.html").read_text()
    for name, text in re.findall(r'<template data-file="([^"]*)" data-text="([^"]*)"', page):
        if unquote(html.unescape(text)) != (folder / name).read_text():
            yield Finding("files differ", f"report.html has another {name}")


def agrees(text: str, value: object) -> bool:
    if type(value) in (int, float):
        return text not in ("", "masked") and math.isclose(float(text), value, rel_tol=1e-10)
    if value is None or value == "masked":
        return text == (value or "")
    return True
