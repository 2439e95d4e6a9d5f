"""Reads a report's `results.json` as data frames."""

import csv
import json
import math
import warnings
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

FORMAT = 1
HIDDEN = ("masked", "withheld")
NOTES = (*HIDDEN, "approximate")
NOT_FINITE = {None: math.nan, "inf": math.inf, "-inf": -math.inf}
# These hold the study's or the data's own words, which may be any at all.
NAMES = ("key", "label")


def decoded(row: Mapping[str, Any]) -> dict[str, Any]:
    """Makes hidden cells missing, and adds the notes that say which they were."""
    cells: dict[str, Any] = {}
    hidden: dict[str, list[str]] = {word: [] for word in HIDDEN}
    for column, cell in row.items():
        if column == "approximate":
            continue
        if column in NAMES:
            cells[column] = cell
        elif cell in HIDDEN:
            hidden[cell].append(column)
            cells[column] = math.nan
        else:
            cells[column] = NOT_FINITE.get(cell, cell)
    return cells | hidden | {"approximate": dict(row.get("approximate", {}))}


def named(entries: Mapping[str, Any], name: str, kind: str) -> Any:
    if name not in entries:
        raise KeyError(f"there is no {kind} `{name}`; there are: {', '.join(entries) or 'none'}")
    return entries[name]


class Results:
    """What one run of a study published."""

    def __init__(self, folder: Path, parts: Mapping[str, Any]) -> None:
        self.folder = folder
        self._parts = parts

    def __repr__(self) -> str:
        return f"<studyc.Results of {self.folder}: {', '.join(self.names)}>"

    @property
    def names(self) -> list[str]:
        """The cohorts, analyses and appendices."""
        return list(self._parts)

    def values(self, name: str) -> "pd.Series[Any]":
        """The single values of a cohort or an analysis, such as `n`."""
        part = named(self._parts, name, "result")
        row = part["values"] | {"approximate": part.get("approximate", {})}
        return pd.Series(decoded(row), name=name, dtype=object)

    def table(self, name: str, table: str) -> pd.DataFrame:
        """One table, with its keys as the index. A masked or withheld cell is missing."""
        rows = named(named(self._parts, name, "result")["tables"], table, "table")
        columns = None if rows else [*self._columns(name, table), *NOTES]
        frame = pd.DataFrame([decoded(row) for row in rows], columns=columns).set_index("key")
        # A column of yes and no with a missing cell would hold objects, and NaN counts as true.
        truths = {column for row in rows for column, cell in row.items() if isinstance(cell, bool)}
        return frame.astype(dict.fromkeys(truths, "boolean"))

    def tables(self, name: str) -> dict[str, pd.DataFrame]:
        """All tables of a cohort or an analysis."""
        tables = named(self._parts, name, "result")["tables"]
        return {table: self.table(name, table) for table in tables}

    def _columns(self, name: str, table: str) -> list[str]:
        """Only its CSV file names the columns of a table without rows."""
        path = self.folder / "tables" / f"{name}-{table}.csv"
        if not path.exists():
            return ["key"]
        header = next(csv.reader(path.read_text(encoding="utf-8").splitlines()))
        return [column for column in header if column not in ("approximate", "dummy_data")]


def read(folder: str | PathLike[str]) -> Results:
    """Reads a report, given its folder or its `results.json`."""
    path = Path(folder) / "results.json" if Path(folder).is_dir() else Path(folder)
    stored = json.loads(path.read_text(encoding="utf-8"))
    if not isinstance(stored, dict) or stored.get("format") != FORMAT:
        raise ValueError(
            f"{path} is not a results.json of format {FORMAT}, which this version reads"
        )
    if "stamp" in stored:
        warnings.warn(stored["stamp"], stacklevel=2)
    # A result of the study's own wins over an appendix of the same name.
    appendices = {
        name: part for name, part in stored["appendices"].items() if name not in stored["results"]
    }
    return Results(path.parent, stored["results"] | appendices)
