"""Comorbidity scores, calipers, matched cohorts and lines of treatment."""

from dataclasses import dataclass, replace
from itertools import product

import descriptive
import follow_up
import scores
from analyses import Analysis, Choices, Row, complete
from follow_up import CANCER, DEATH
from meanings import Count, Share, all_of, any_of, at_least, has
from variables import DIAGNOSES, Variable

SCORED = Variable(
    "scored",
    ("failure", "hiv"),
    has("failure") | has("hiv"),
    declaration="define scored = charlson(icd10 before index) > 0",
)
# Each supply lasts 30 days, so that c follows a and b without a gap.
DRUGS = """define a = if type2 then index else unknown
define b = if pressure then index else unknown
define c = if failure then index + 30 days else unknown"""
ENDINGS = ["added", "switched", "reduced", "stopped", "ongoing"]


@dataclass(frozen=True)
class History:
    """Each line is its treatment and its ending."""

    people: Count
    lines: list[tuple[str, str]]

    def pathway(self) -> str:
        steps = [f"{drugs} > (stop)" if end == "stopped" else drugs for drugs, end in self.lines]
        return " > ".join(steps)

    def treatment(self, line: int) -> str | None:
        return self.lines[line - 1][0] if line <= len(self.lines) else None

    def after(self, line: int) -> str | None:
        has_stopped = self.lines[line - 1][1] == "stopped"
        return self.treatment(line + 1) or ("(stop)" if has_stopped else None)


def treated_histories() -> list[History]:
    reaching = [at_least("stop", day) | CANCER for day in (30, 60)]
    tests = [has("type2"), has("pressure"), has("failure"), *reaching]
    histories = []
    for facts in product([False, True], repeat=len(tests)):
        a, b, c, reaches_30, reaches_60 = facts
        lines = []
        if first := " + ".join(["a"] * a + ["b"] * b):
            lines.append((first, "ongoing" if not reaches_30 else "switched" if c else "stopped"))
        if c and reaches_30:
            lines.append(("c", "stopped" if reaches_60 else "ongoing"))
        if lines and reaches_30 >= reaches_60:
            people = [test if fact else ~test for test, fact in zip(tests, facts, strict=True)]
            histories.append(History(all_of(people), lines))
    return histories


HISTORIES = treated_histories()


def among(rows: Count, histories: list[History]) -> Count:
    return rows & any_of([history.people for history in histories])


def line_row(rows: Count, line: int, drugs: str) -> Row:
    whole = [each for each in HISTORIES if each.treatment(line)]
    these = [each for each in whole if drugs == "(all)" or each.treatment(line) in drugs.split("|")]
    count = among(rows, these)
    row: Row = {
        ending: among(rows, [each for each in these if each.lines[line - 1][1] == ending])
        for ending in ENDINGS
    }
    denominator = among(rows, HISTORIES if drugs == "(all)" else whole)
    return row | {"n": count, "percent": Share(count, denominator)}


def pathways(choices: Choices) -> Analysis:
    def read(rows: Count, table: str, key: str) -> Row:
        treated = among(rows, HISTORIES)
        if table == "":
            return {"n": rows, "treated": treated, "untreated": rows & ~treated.people()}
        if "(other)" in key:
            # A pooled row of `flows` or `vary` is not spelled out.
            return {}
        if table == "pathways":
            count = among(rows, [each for each in HISTORIES if each.pathway() in key.split("|")])
            return {"n": count, "percent": Share(count, treated)}
        number, _, drugs = key.partition(" / ")
        line = int(number)
        if table == "lines":
            return line_row(rows, line, drugs)
        before, after = drugs.split(" > ")
        these = [each for each in HISTORIES if each.treatment(line) == before]
        return {"n": among(rows, [each for each in these if each.after(line) == after])}

    variables = [DIAGNOSES[key] for key in ("type2", "pressure", "failure")]
    settings = "items: a, b, c  lasting: 30 days  gap: 1 day"
    return Analysis("pathways", settings, variables, read, "pathways", declaration=DRUGS)


def scored(choices: Choices) -> Analysis:
    return descriptive.describe(replace(choices, condition=SCORED))


def match_within_calipers(choices: Choices) -> Analysis:
    analysis = scores.match(choices)
    return replace(analysis, settings=f"{analysis.settings}  calipers: {choices.number.key} = 3000")


def matched_cohort(choices: Choices) -> Analysis:
    """The sets, in which `deaths` then follows an outcome."""
    return follow_up.risk_sets(choices)


def deaths(choices: Choices) -> Analysis:
    """The day of a risk set is at risk, so that none of its members is left out."""
    by = choices.by

    def read(rows: Count, table: str, key: str) -> Row:
        rows, values = complete(rows, [by])
        if table == "":
            return values | {"events": rows & DEATH}
        group = rows if key == "all" else rows & by.groups()[key]
        return {"n": group, "events": group & DEATH}

    declaration = "outcome dies { event: death  risk: 0 to 2000 days after index }"
    settings = f"outcome: dies  by: {by.key}"
    return Analysis("incidence", settings, [by], read, "rates", declaration=declaration)
