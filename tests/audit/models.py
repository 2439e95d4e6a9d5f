"""Further models, and the settings that add tables to them."""

from dataclasses import replace

import descriptive
import follow_up
from analyses import Analysis, Choices, Row, complete, distinct, keys
from descriptive import model_terms
from meanings import Count, Share, Summary, equals, has
from people import MINOR_CODES
from variables import DIAGNOSES, INCOME, SEX, TREATED, Variable

STAYS = has("stays")
REPEATED = "codes ward = visit[ward]\noutcome stay { event: ward  repeats: true }"


def only_counts(row: Row) -> Row:
    return {column: meaning for column, meaning in row.items() if isinstance(meaning, Count)}


def with_settings(analysis: Analysis, kind: str, settings: str) -> Analysis:
    """For settings that change the estimates, and leave the counts as they are."""

    def read(rows: Count, table: str, key: str) -> Row:
        return only_counts(analysis.read(rows, table, key))

    return replace(analysis, settings=f"{analysis.settings}  {settings}", read=read, kind=kind)


def cox_by_age(choices: Choices) -> Analysis:
    return with_settings(follow_up.cox(choices), "age", "time: age")


def fine_gray(choices: Choices) -> Analysis:
    cox = follow_up.cox(replace(choices, death_competes=True))
    return with_settings(cox, "subdistribution", "hazard: subdistribution")


def listed(choices: Choices) -> Analysis:
    """Two outcomes that may differ by a few people."""
    outcomes = distinct(choices.condition, DIAGNOSES["type2"], DIAGNOSES["pressure"])
    single = {each.key: descriptive.logistic(replace(choices, condition=each)) for each in outcomes}
    first = single[outcomes[0].key]

    def read(rows: Count, table: str, key: str) -> Row:
        if table == "":
            return {}
        outcome, _, key = key.partition(" / ")
        table = {"overall": "", "outcomes": "adjusted"}.get(table, table)
        return single[outcome].read(rows, table, key)

    settings = first.settings.replace(outcomes[0].key, keys(outcomes), 1)
    return Analysis("logistic", settings, [*outcomes, *first.variables], read, kind="listed")


def repeated(method: str, settings: str, variables: list[Variable], groups: dict) -> Analysis:
    def read(rows: Count, table: str, key: str) -> Row:
        rows, values = complete(rows, variables)
        if table == "":
            return values | {"events": rows & STAYS}
        if table == "proportional":
            return {}
        group = rows if key == "all" else rows & groups[key]
        return {"n": group, "events": group & STAYS}

    added = {"declaration": REPEATED, "columns": {"stays"}, "kind": "repeated"}
    return Analysis(method, f"outcome: stay  {settings}", variables, read, **added)


def repeated_incidence(choices: Choices) -> Analysis:
    return repeated("incidence", f"by: {choices.by.key}", [choices.by], choices.by.groups())


def repeated_cox(choices: Choices) -> Analysis:
    variables = distinct(TREATED, choices.by, choices.number)
    settings = f"exposure: treated  adjust: {keys(variables[1:])}"
    return repeated("cox", settings, variables, model_terms(variables))


def linear(choices: Choices) -> Analysis:
    """With one term, the standardised means are those of the two arms."""
    number = choices.number

    def read(rows: Count, table: str, key: str) -> Row:
        rows, values = complete(rows, [number])
        if table == "marginal":
            arms = {"exposed": TREATED.holds, "unexposed": ~TREATED.holds}
            return {name: Summary("mean", number.key, rows & arm) for name, arm in arms.items()}
        return {"n": rows & TREATED.holds} if table else values

    settings = f"outcome: {number.key}  exposure: treated  marginal: true"
    return Analysis("linear", settings, [TREATED, number], read)


def poisson(choices: Choices) -> Analysis:
    return replace(follow_up.cox(choices), method="poisson")


def risk_ratio(choices: Choices) -> Analysis:
    return replace(with_settings(descriptive.logistic(choices), "risk", ""), method="poisson")


def marginal(choices: Choices) -> Analysis:
    """With one term, the standardised risks are those of the two arms."""
    outcome = choices.condition

    def read(rows: Count, table: str, key: str) -> Row:
        arms = {"exposed": rows & TREATED.holds, "unexposed": rows & ~TREATED.holds}
        if table == "marginal":
            return {name: Share(arm & outcome.holds, arm, 1) for name, arm in arms.items()}
        these = arms["exposed"] if table else rows
        return {"n": these, "events": these & outcome.holds}

    settings = f"outcome: {outcome.key}  exposure: treated  marginal: true"
    return Analysis("logistic", settings, [TREATED, outcome], read, kind="marginal")


def with_subgroups(model: Analysis, choices: Choices) -> Analysis:
    """`model` has no term for the subgroups, so those of an unknown one are in all else."""
    by = SEX if choices.by is TREATED else choices.by

    def read(rows: Count, table: str, key: str) -> Row:
        if table == "interaction":
            return {}
        if table != "subgroups":
            return model.read(rows, table, key)
        group = rows & by.groups()[key.partition("=")[2]]
        exposed, reference = (model.read(group, "crude", arm) for arm in ("treated", "not treated"))
        counted = [column for column in ("n", "events", "person_years") if column in exposed]
        row = {column: exposed[column] for column in counted}
        return row | {f"reference_{column}": reference[column] for column in counted}

    settings = f"{model.settings}  subgroups: {by.key}"
    return replace(model, settings=settings, read=read, kind="subgroups")


def logistic_subgroups(choices: Choices) -> Analysis:
    return with_subgroups(descriptive.logistic(replace(choices, by=TREATED)), choices)


def cox_subgroups(choices: Choices) -> Analysis:
    return with_subgroups(follow_up.cox(replace(choices, by=TREATED)), choices)


def spline(choices: Choices) -> Analysis:
    """Its knots and its reference are quantiles, which must be no one's income."""
    outcome = choices.condition

    def read(rows: Count, table: str, key: str) -> Row:
        rows, values = complete(rows, [INCOME])
        if table == "":
            return values | {"events": rows & outcome.holds}
        these = rows & TREATED.holds
        return {"n": these, "events": these & outcome.holds} if key == "treated" else {}

    settings = f"outcome: {outcome.key}  exposure: spline(income)  adjust: treated"
    return Analysis("logistic", settings, [TREATED, outcome, INCOME], read, kind="spline")


def imputed(choices: Choices) -> Analysis:
    outcome = choices.condition
    variables = distinct(TREATED, choices.by, INCOME)

    def read(rows: Count, table: str, key: str) -> Row:
        if table == "":
            lacking = complete(rows, variables)[1]["n_incomplete"]
            return {"n": rows, "n_imputed": lacking, "events": rows & outcome.holds}
        term = rows & model_terms(variables)[key]
        return {"n": term, "events": term & outcome.holds}

    adjusted = keys(variables[1:])
    settings = f"outcome: {outcome.key}  exposure: treated  adjust: {adjusted}  impute: 3"
    return Analysis("logistic", settings, [outcome, *variables], read, kind="imputed")


def meta(choices: Choices) -> Analysis:
    """With equal errors, each pooled estimate is the mean of people's own numbers."""
    number = choices.number

    def read(rows: Count, table: str, key: str) -> Row:
        rows, values = complete(rows, [number])
        pooled = {"coefficient": Summary("mean", number.key, rows)}
        return {"": values, "pooled": pooled}.get(table, {})

    return Analysis("meta", f"estimate: {number.key}  se: 1 + 0 * {number.key}", [number], read)


def controlled(choices: Choices) -> Analysis:
    """One control is rare, and a few people have had another."""
    cox = follow_up.cox(choices)
    variables = distinct(TREATED, choices.by, choices.number)
    lists = [f"codes {code.lower()} = icd10[{code}]" for code in MINOR_CODES]
    controls = ", ".join([*(code.lower() for code in MINOR_CODES), "hiv_codes"])

    def read(rows: Count, table: str, key: str) -> Row:
        if table != "controls":
            return cox.read(rows, table, key)
        rows = complete(rows, variables)[0]
        at_risk = rows & ~DIAGNOSES["hiv"].holds if key == "hiv_codes" else rows
        arms = {"": at_risk & TREATED.holds, "reference_": at_risk & ~TREATED.holds}
        row: Row = {f"{prefix}n": arm for prefix, arm in arms.items()}
        cases = equals("minor", key.upper())
        return row | {f"{prefix}events": arm & cases for prefix, arm in arms.items()}

    return replace(
        cox,
        settings=f"{cox.settings}  negative_controls: {controls}",
        variables=[*cox.variables, DIAGNOSES["hiv"]],
        read=read,
        declaration="\n".join([cox.declaration, *lists]),
        columns=cox.columns | {"minor"},
        kind="controlled",
    )
