"""Reads what a run wrote, cell by cell."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from meanings import Meaning, Reader

# Numbers are written with 12 significant digits.
PRECISION = 1e-10
POOLED = "(rare levels)"


@dataclass(frozen=True)
class Finding:
    kind: str
    account: str


@dataclass(frozen=True)
class Cell:
    """`step` is 0 for a number that is published as exact."""

    result: str
    table: str
    key: str
    column: str
    value: object
    step: float
    meaning: Meaning | None

    @property
    def place(self) -> tuple[str, str, str, str]:
        return self.result, self.table, self.key, self.column

    @property
    def row(self) -> tuple[str, str, str]:
        return self.result, self.table, self.key

    @property
    def is_masked(self) -> bool:
        return self.value == "masked"

    @property
    def is_number(self) -> bool:
        return type(self.value) in (int, float)

    @property
    def is_exact(self) -> bool:
        return self.is_number and not self.step

    def interval(self) -> tuple[float, float]:
        margin = self.step / 2 + PRECISION * max(abs(self.value), self.step)
        return self.value - margin, self.value + margin

    def allows(self, value: float) -> bool:
        low, high = self.interval()
        return low <= value <= high

    def __str__(self) -> str:
        row = f'.{self.table}["{self.key}"]' if self.table else ""
        step = f" (step {self.step:g})" if self.step else ""
        return f"{self.result}{row}.{self.column} = {self.value}{step}"


def rows_in(folder: Path) -> Iterator[tuple[str, str, dict]]:
    """Each result, table and row. A result's values come as a row of the table ""."""
    written = json.loads((folder / "results.json").read_text())
    for name, result in (written["results"] | written["appendices"]).items():
        yield name, "", result["values"] | {"key": "", "approximate": result.get("approximate", {})}
        for table, rows in result["tables"].items():
            yield from ((name, table, row) for row in rows)


def spelled_out(table: str, key: str, absent: set[str]) -> str:
    """Names the levels in a pooled row, which are those whose own rows are absent."""
    before, pooled, after = key.partition("(other)" if table in ("pathways", "lines") else POOLED)
    if not pooled:
        return key
    matches = (
        re.fullmatch(f"{re.escape(before)}([^/=]+){re.escape(after)}", each) for each in absent
    )
    return before + "|".join(sorted(match[1] for match in matches if match)) + after


def read_cells(
    folder: Path, readers: dict[str, Reader], full: list[Cell]
) -> tuple[list[Cell], list[Finding]]:
    cells, findings = [], []
    rows = list(rows_in(folder))
    absent: dict[tuple[str, str], set[str]] = defaultdict(set)
    shown = {(name, table, row["key"]) for name, table, row in rows}
    for name, table, key in {cell.row for cell in full} - shown:
        absent[name, table].add(key)
    for name, table, row in rows:
        key, steps = str(row["key"]), row.get("approximate") or {}
        try:
            meanings = readers[name](table, spelled_out(table, key, absent[name, table]))
        except KeyError:
            meanings = {}
            account = f'the auditor cannot say what {name}.{table}["{key}"] counts'
            findings.append(Finding("not understood", account))
        cells += [
            Cell(name, table, key, column, value, steps.get(column, 0), meanings.get(column))
            for column, value in row.items()
            if column not in ("key", "approximate")
        ]
    return cells, findings


def by_row(cells: list[Cell]) -> list[dict[str, Cell]]:
    rows: dict[tuple, dict[str, Cell]] = {}
    for cell in cells:
        rows.setdefault(cell.row, {})[cell.column] = cell
    return list(rows.values())
