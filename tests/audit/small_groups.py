"""Looks for a small group whose size, or whose number with an attribute, the report fixes.

A number is not fixed if some other population would publish the same figures and has another
number there. Most are settled by moving one person, and the rest by integer programming.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

import knowledge
from kinds import Kinds, distinct_rows, possible_kinds
from meanings import EVERYONE, Count, Formula, Share
from program import Program, Undecided
from published import Cell, Finding
from studies import Study

MOST_LEAKS = 3
MOST_SOURCES = 20
MOST_TRIALS = 25
MOVES_OF_ONE_KIND = 12


@dataclass(frozen=True)
class Group:
    """A group `is_evident` if a reader sees it: a masked cell, or a count less one within it."""

    name: str
    adds: np.ndarray
    is_evident: bool = False
    masked_in: str = ""


def build_program(cells: list[Cell], usable: list[Cell], kinds: Kinds, study: Study) -> Program:
    bounds = [knowledge.Bound(kinds.of(EVERYONE), 0, np.inf, ())]
    bounds += knowledge.count_bounds(usable, kinds) + knowledge.share_bounds(usable, kinds)
    bounds += knowledge.masked_bounds(usable, kinds, study.min_cell)
    bounds += knowledge.rate_bounds(cells, kinds)
    if study.matching:
        sample = study.readers[study.matching]("", "")
        pairs = kinds.of(sample["kept"]) - 2 * kinds.of(sample["sets"])
        bounds.append(knowledge.Bound(pairs, 0, 0, ()))
    fractions = [cell for cell in usable if not isinstance(cell.meaning, Count)]
    whole = [kinds.of(count) for count in knowledge.counts_in(fractions)]
    program = Program(bounds, whole, kinds.actual)
    formulas: dict[tuple[str, ...], list[Cell]] = {}
    for cell in usable:
        if isinstance(cell.meaning, Formula):
            names = tuple(count.name for count in cell.meaning.counts)
            formulas.setdefault(names, []).append(cell)
    for names, figures in formulas.items():
        ranges = [program.range_of(kinds.adds[name]) for name in names]
        bounds += knowledge.formula_bounds(figures, ranges, kinds)
    return Program(bounds, whole, kinds.actual)


def published_groups(usable: list[Cell], kinds: Kinds) -> list[Group]:
    groups: dict[bytes, Group] = {}
    for cell in sorted(usable, key=lambda cell: not cell.is_masked):
        for count in knowledge.counts_in([cell]):
            adds = kinds.of(count)
            name = f"<{cell}>" if count is cell.meaning else count.name
            masked_in = cell.result if cell.is_masked else ""
            groups.setdefault(adds.tobytes(), Group(name, adds, cell.is_masked, masked_in))
    return [group for group in groups.values() if group.adds.any()]


def holds_within(groups: list[Group]) -> np.ndarray:
    """[a, b] is whether b lies within a in every population."""
    adds = np.array([group.adds for group in groups])
    return np.array([(adds <= outer).all(axis=1) for outer in adds])


def is_least_difference(outer: int, inner: int, within: np.ndarray, totals: np.ndarray) -> bool:
    """Whether one count lies within another, with none between them that equals either.

    Otherwise the same few are a narrower difference, and only that one is about them alone.
    """
    between = within[outer] & within[:, inner] & ~within[:, outer] & ~within[inner]
    return within[outer, inner] and not np.isin(totals[between], totals[[outer, inner]]).any()


def small_groups(
    published: list[Group], within: np.ndarray, tests: list[Group], kinds: Kinds, min_cell: int
) -> list[Group]:
    """Published counts, their overlaps, and what is left of one without one or two others."""
    occupied = kinds.actual > 0
    sizes = kinds.actual[occupied].astype(np.float32)
    sets = published + tests
    adds = np.array([group.adds[occupied] for group in sets])
    totals = adds[: len(published)] @ sizes
    found: dict[bytes, Group] = {}

    def is_small(people: np.ndarray) -> np.ndarray:
        return (people > 0) & (people < min_cell)

    def note(name: str, weights: np.ndarray, is_evident: bool = False) -> None:
        key = weights.tobytes()
        if key not in found or is_evident and not found[key].is_evident:
            found[key] = Group(name, weights, is_evident)

    large = np.flatnonzero((adds > 0) @ sizes >= min_cell)
    for at in np.flatnonzero(is_small((adds > 0) @ sizes)):
        found.setdefault(sets[at].adds.tobytes(), sets[at])
    for at in large[large < len(published)]:
        whole = sets[at]
        for other in np.flatnonzero(is_small((adds < adds[at]) @ sizes)):
            is_nested = other < len(published) and is_least_difference(at, other, within, totals)
            rest = np.maximum(whole.adds - sets[other].adds, 0)
            note(f"{whole.name} less {sets[other].name}", rest, is_nested)
        for other in np.flatnonzero(is_small(((adds > 0) & (adds[at] > 0)) @ sizes)):
            if other in large or other >= len(published):
                both = np.minimum(whole.adds, sets[other].adds)
                note(f"{whole.name} with {sets[other].name}", both)
        parts = [part for part in np.flatnonzero(within[at]) if part in large]
        parts = [part for part in parts if (adds[part] < adds[at]) @ sizes >= min_cell]
        outside = (adds[parts] < adds[at]).astype(np.float32)
        for first, second in np.argwhere(np.triu(is_small((outside * sizes) @ outside.T))):
            one, another = sets[parts[first]], sets[parts[second]]
            rest = whole.adds - np.maximum(one.adds, another.adds)
            note(f"{whole.name} less {one.name} and {another.name}", rest)
    return list(found.values())


def empty_sets(published: list[Group], within: np.ndarray, kinds: Kinds) -> np.ndarray:
    """Published counts of no one, and the differences of nested counts that are equal."""
    values = np.array([group.adds @ kinds.actual for group in published])
    empty = [group.adds > 0 for group, value in zip(published, values, strict=True) if value == 0]
    for outer, inner in np.argwhere(within & (values[:, None] == values)):
        empty.append(published[outer].adds > published[inner].adds)
    return np.array(empty)


def published_zeros(usable: list[Cell], kinds: Kinds, round_to: int) -> dict[str, np.ndarray]:
    """For each result, the kinds of which it publishes a 0, exactly or to `round_to`.

    The 0 of a trait is no excuse where another result masks the same cell.
    """
    zeros: dict[str, np.ndarray] = {}
    traits = {cell.row for cell in usable if isinstance(cell.meaning, Share)}
    masked = {cell.place[1:] for cell in usable if cell.is_masked}
    for cell in usable:
        if cell.row in traits and cell.column in ("n", "events") and cell.place[1:] in masked:
            continue
        if isinstance(cell.meaning, Count) and cell.value == 0 and cell.step in (0, round_to):
            zeros[cell.result] = (kinds.of(cell.meaning) > 0) | zeros.get(cell.result, False)
    return zeros


def open_questions(
    groups: list[Group],
    attributes: np.ndarray,
    large: np.ndarray,
    empty: np.ndarray,
    zeros: dict[str, np.ndarray],
    actual: np.ndarray,
) -> np.ndarray:
    """[group, attribute] is whether it would be a leak if that number were fixed.

    That no one in a group has an attribute is no leak if it is so of a wider set of people.
    Nor is it if that is published as a 0, unless by the result that masks the group.
    """
    lacks = (large * actual) @ attributes.T == 0
    questions = []
    for group in groups:
        is_asked = attributes @ (group.adds * actual) > 0
        if group.is_evident:
            members = group.adds > 0
            wider = empty[empty[:, ~members].any(axis=1)].any(axis=0)
            for result in zeros.keys() - {group.masked_in}:
                wider = wider | zeros[result]
            holders = large[:, members].all(axis=1)
            is_asked |= (attributes @ (members & ~wider) > 0) & ~lacks[holders].any(axis=0)
        questions.append(is_asked)
    return np.array(questions)


def single_moves(program: Program) -> np.ndarray:
    """Pairs of kinds between which one person can move unseen. The kind -1 is no person."""
    sums = np.vstack([program.weights.T, np.zeros(len(program.weights))])
    _, exact = distinct_rows(
        np.column_stack([sums[:, program.low == program.high], sums[:, 0] * 0]) + 0.0
    )
    random = np.random.default_rng(0)
    moves = []
    for source in [*np.flatnonzero(program.actual), -1]:
        targets = random.permutation(np.flatnonzero(exact == exact[source]))[:200]
        targets = targets[program.allows(sums[targets] - sums[source])]
        moves += [(source, target) for target in targets[:MOVES_OF_ONE_KIND]]
    return np.array(moves)


def changed_by(moves: np.ndarray, groups: np.ndarray, attributes: np.ndarray) -> np.ndarray:
    """[group, attribute] is whether a move changes that number, by the sum of squared changes."""
    group_before, group_after = (np.pad(groups, ((0, 0), (0, 1)))[:, end] for end in moves.T)
    before, after = (np.pad(attributes, ((0, 0), (0, 1)))[:, end].T for end in moves.T)
    squares = group_before**2 @ before + group_after**2 @ after
    return squares - 2 * (group_before * group_after) @ (before * after) > 0.5


def sources_of(weights: np.ndarray, program: Program) -> list[str]:
    """The figures that fix a sum, or none if that needs people to be whole."""
    ends = [program.relaxed(sign * weights) for sign in (1, -1)]
    if any(change <= -1 + 1e-6 for change, _ in ends):
        return []
    return list(dict.fromkeys(str(cell) for _, cells in ends for cell in cells))


def needed_figures(
    weights: np.ndarray, usable: list[Cell], kinds: Kinds, study: Study
) -> list[str]:
    """Leaves out each result, then each table, then each row, as long as the sum stays fixed."""
    for depth in (1, 2, 3):
        parts = list(dict.fromkeys(cell.place[:depth] for cell in usable))
        for part in parts[:MOST_TRIALS]:
            rest = [cell for cell in usable if cell.place[:depth] != part]
            with suppress(Undecided):
                if (
                    rest
                    and other_population(build_program([], rest, kinds, study), weights) is None
                ):
                    usable = rest
    return [str(cell) for cell in usable]


def check_small_groups(cells: list[Cell], study: Study) -> Iterator[Finding]:
    usable = knowledge.usable_cells(cells, study)
    counts = knowledge.counts_in(usable)
    if study.matching:
        counts += study.readers[study.matching]("", "").values()
    tests = {name: test for count in counts for name, test in count.tests.items()}
    sides: list[Count] = [side for test in tests.values() for side in (test.people(), ~test)]
    kinds = possible_kinds(counts + sides, study.people)
    program = build_program(cells, usable, kinds, study)
    published = published_groups(usable, kinds)
    within = holds_within(published)
    traits = [Group(count.name, kinds.of(count)) for count in [EVERYONE, *sides]]
    groups = small_groups(published, within, traits, kinds, study.min_cell)
    if not groups:
        return
    adds = np.array([group.adds for group in groups], dtype=np.float32)
    attributes = np.array([trait.adds for trait in traits], dtype=np.float32)
    members = np.array([group.adds > 0 for group in published])
    large = members[members @ kinds.actual >= study.min_cell]
    empty = empty_sets(published, within, kinds)
    zeros = published_zeros(usable, kinds, study.round_to)
    is_open = open_questions(groups, attributes, large, empty, zeros, kinds.actual)
    # That none of them is observed at all is a fact about every cohort, each of which is large.
    for at in [at for at, trait in enumerate(traits) if trait.name == "not [absent]"]:
        is_open[:, at] &= (adds * attributes[at]) @ kinds.actual > 0
    is_open &= ~changed_by(single_moves(program), adds, attributes)

    leaks = 0
    fixed: set[bytes] = set()
    # Sizes come first, since they make the plainest accounts.
    for attribute, group in np.argwhere(is_open.T):
        weights = adds[group] * attributes[attribute]
        if not is_open[group, attribute] or weights.tobytes() in fixed:
            continue
        name = groups[group].name + (f" with {traits[attribute].name}" if attribute else "")
        try:
            change = other_population(program, weights)
        except Undecided:
            yield Finding("undecided", f"the solver could not settle {name}")
        else:
            if change is not None:
                moved = np.flatnonzero(change)
                changes = (adds[:, moved] * change[moved]) @ attributes[:, moved].T
                is_open &= (abs(changes) < 0.5) | (abs(changes - np.round(changes)) > 1e-4)
                continue
            kind = "fixed count" if weights @ kinds.actual else "fixed zero"
            sources = sources_of(weights, program) or needed_figures(weights, usable, kinds, study)
            claim = f"{name} must be {int(weights @ kinds.actual)}, from"
            yield Finding(kind, "\n    ".join([claim, *sources[:MOST_SOURCES]]))
        fixed.add(weights.tobytes())
        leaks += 1
        if leaks == MOST_LEAKS:
            return


def other_population(program: Program, weights: np.ndarray) -> np.ndarray | None:
    undecided = None
    for sign in (1, -1):
        try:
            if (change := program.change_that_raises(sign * weights)) is not None:
                return change
        except Undecided as error:
            undecided = error
    if undecided:
        raise undecided
    return None
