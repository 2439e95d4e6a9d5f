"""Reads the tables inside a Bayesian network's calculator as published shares."""

import html
import json
import math
import re
from collections.abc import Iterator
from itertools import product
from pathlib import Path

from meanings import Share, all_of
from published import Cell, Finding
from studies import Study
from variables import DIAGNOSES, TREATED


def page_shares(path: Path, study: Study) -> Iterator[tuple[Share, float, float]]:
    """Each row's meaning, its share, and the number of people that the page gives it."""
    keys = re.search(rf"analysis {path.stem} = .* variables: (.*?)  ", study.text)[1]
    conditions = [DIAGNOSES[key].holds for key in keys.split(", ")] + [TREATED.holds]
    rows = study.readers[path.stem]("", "")["n"]
    for text in re.findall(r'data-table="([^"]*)"', path.read_text()):
        node = json.loads(html.unescape(text))
        own, *parents = (conditions[at] for at in node["variables"])
        # The first variable changes fastest, and "no" comes before "yes".
        states = product(*[(~parent, parent) for parent in reversed(parents)])
        for state, shown, size in zip(states, node["cells"][1::2], node["sizes"], strict=False):
            whole = rows & all_of(list(state))
            yield Share(whole & own, whole, 1), shown, size


def calculator_cells(folder: Path, study: Study) -> Iterator[Cell]:
    """The shares of each page that holds them in full. A rounded page does not give its steps."""
    for path in sorted(folder.glob("calculators/*.html")):
        shares = [
            (share, shown, share.value(study.people))
            for share, shown, _ in page_shares(path, study)
        ]
        if all(math.isclose(shown, value, rel_tol=1e-8) for _, shown, value in shares):
            for share, _, value in shares:
                yield Cell(path.stem, "calculator", share.part.name, "share", value, 0, share)


def check_row_sizes(folder: Path, study: Study) -> Iterator[Finding]:
    """The sizes behind a risk's interval are sums of smoothed counts, and alike for all small rows."""
    half = study.min_cell / 2
    step = max(study.min_cell, study.round_to)
    for path in sorted(folder.glob("calculators/*.html")):
        for share, _, size in page_shares(path, study):
            is_smoothed = any((size - small * half) % step == 0 for small in range(3))
            is_small = share.whole.value(study.people) < study.min_cell
            if not is_smoothed or is_small and size != half:
                yield Finding("small count", f"{path.name} has a row of {size} people")
