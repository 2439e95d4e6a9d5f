"""Draws a study and its data. The number of a round decides its design and its first method."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

import cohorts
import descriptive
import follow_up
import models
import patterns
import prediction
import rates
import scores
import self_controlled
import series
import signals
import trials
import utilisation
from analyses import Analysis, Choices
from appendices import Appendices
from meanings import Reader
from people import LAST_DAY, Table, draw_people, keep_events
from samples import BY_SCORE, CASES, CONTROLS, SAMPLERS, Export, sample_of
from variables import DAYS_OLD, DIAGNOSES, INCOME, JOB, REGION, SEX, TREATED

Method = Callable[[Choices], Analysis]

METHODS = [
    descriptive.describe,
    follow_up.incidence,
    descriptive.logistic,
    follow_up.survival,
    descriptive.proportion,
    follow_up.cox,
    scores.match,
    patterns.itemsets,
    scores.weight,
    patterns.disproportionality,
    patterns.sequences,
    prediction.tree,
    patterns.network,
    prediction.bayes_net,
    follow_up.risk_sets,
    patterns.next_event,
    prediction.phenotype,
    patterns.comorbidity,
    prediction.forest,
    follow_up.yearly_incidence,
    prediction.fitted_phenotype,
    follow_up.split_cox,
    models.listed,
    models.repeated_incidence,
    models.fine_gray,
    models.repeated_cox,
    models.cox_by_age,
    models.linear,
    models.poisson,
    models.risk_ratio,
    models.marginal,
    models.logistic_subgroups,
    models.cox_subgroups,
    models.spline,
    models.imputed,
    models.controlled,
    rates.standardised_share,
    rates.standardised_by_year,
    utilisation.pathways,
    utilisation.scored,
    utilisation.match_within_calipers,
    utilisation.matched_cohort,
    models.meta,
    scores.stratify,
    scores.limited_weight,
    scores.match_on_codes,
    scores.weight_on_codes,
    self_controlled.case_series,
    self_controlled.case_crossover,
    series.time_series,
    series.symmetry,
    trials.trial,
    trials.trial_subgroups,
    series.time_series_subgroups,
    series.symmetry_subgroups,
    signals.subgroups,
    signals.trend,
    signals.onset,
]
FOR_SEVERAL_ENTRIES = [descriptive.describe, descriptive.proportion, descriptive.logistic]
OF_FOLLOW_UP = [follow_up.incidence, follow_up.cox, follow_up.survival]
BY_GROUP = [descriptive.describe, descriptive.proportion, follow_up.incidence, follow_up.survival]
SPLIT = [follow_up.yearly_incidence, follow_up.split_cox, rates.standardised_by_year]
SPLIT += [series.time_series, series.time_series_subgroups, self_controlled.case_series]
PHENOTYPES = [prediction.phenotype, prediction.fitted_phenotype]
SIZES = [60, 120, 300, 300, 1000, 3000]
SMALL_GROUPS = ["sex", "job", "region", "has_income", "type1", "syndrome", "stays"]


@dataclass(frozen=True)
class Study:
    """`matching` names the sample whose members make the column `matched`, if there is one."""

    title: str
    text: str
    readers: dict[str, Reader]
    people: Table
    min_cell: int
    round_to: int
    matching: str | None
    exports: list[Export]
    is_plain: bool


def pick(random: np.random.Generator, options: list):
    return options[random.integers(len(options))]


def draw_choices(random: np.random.Generator) -> Choices:
    by = pick(random, [SEX, SEX, JOB, REGION, TREATED])
    condition = DIAGNOSES[pick(random, ["type2", "diabetes", "pressure"])]
    if condition.key == "diabetes":
        further = [DIAGNOSES["type2"], DIAGNOSES["type1"]][: random.integers(1, 3)]
    else:
        further = [pick(random, [SEX, JOB])]
    number = pick(random, [INCOME, INCOME, DAYS_OLD])
    last_day = pick(random, [90, LAST_DAY])
    has_bands = random.random() < 0.25
    death_competes = random.random() < 0.5
    return Choices(by, condition, further, number, death_competes, last_day, has_bands)


def suits(design: cohorts.Design, method: Method) -> bool:
    if not all(cohort.has_one_entry for cohort in design.analysed):
        return method in FOR_SEVERAL_ENTRIES
    if design.by:
        return method in BY_GROUP
    if method in (series.time_series, series.time_series_subgroups):
        # With twelve quarters in each of several stacked cohorts, the solver takes minutes.
        return not any(cohort.stacked for cohort in design.analysed)
    if method is prediction.fitted_phenotype and DIAGNOSES["failure"] in design.variables:
        return False
    return method not in PHENOTYPES or not any(cohort.stacked for cohort in design.analysed)


def draw_design(random: np.random.Generator, method: Method, turn: int) -> Callable:
    design = cohorts.DESIGNS[turn % len(cohorts.DESIGNS)]
    if suits(design(), method):
        return design
    return pick(random, [cohorts.nested, cohorts.varied, cohorts.single])


def draw_second_method(random: np.random.Generator, first: Method, design: Callable) -> Method:
    if design is cohorts.by_cohort:
        return pick(random, BY_GROUP)
    if first is rates.standardised_share:
        return rates.share_by_age
    if first is utilisation.matched_cohort:
        return utilisation.deaths
    if first is scores.limited_weight:
        return pick(random, FOR_SEVERAL_ENTRIES)
    if first.__module__ == scores.__name__ or first is utilisation.match_within_calipers:
        return pick(random, FOR_SEVERAL_ENTRIES + OF_FOLLOW_UP)
    if design is cohorts.partition and first.__module__ == patterns.__name__:
        # With a second method there would be too many kinds of people to solve for quickly.
        return first
    if first is utilisation.scored:
        return first
    return pick(random, FOR_SEVERAL_ENTRIES if random.random() < 0.5 else [descriptive.describe])


def draw_study(seed: int, number: int, methods: int) -> Study:
    """The rounds take the first so many methods in turn."""
    random = np.random.default_rng([seed, number])
    method = METHODS[number % methods]
    design = draw_design(random, method, number + number // methods + seed)
    second = draw_second_method(random, method, design)
    choices = draw_choices(random)
    choices = replace(choices, by=design().by or choices.by)
    choices = replace(choices, last_day=LAST_DAY) if method in SPLIT else choices
    analyses = [each(choices) for each in dict.fromkeys([method, second])]
    size = pick(random, SIZES)
    plants = {column for column in SMALL_GROUPS if random.random() < 0.5}
    plants |= {"absent"} if random.random() < 0.2 else set()
    plants |= design().plants
    min_cell = pick(random, [5, 5, 5, 5, 3, 11])
    if method is patterns.next_event and (design is cohorts.partition or min_cell > 5):
        # It drops a rare item from every sequence, and its counts then mean something else.
        size = max(size, 300)
    if method is prediction.fitted_phenotype:
        # A model needs 10 reviewed cases in each cohort.
        size = max(size, 300)
    people = draw_people(random, size, plants, min_cell, choices.last_day)
    if method in (series.symmetry, series.symmetry_subgroups):
        people["stop"] = np.maximum(people["stop"], series.LAST_START)
    round_to = 5 if random.random() < 0.1 else 1
    return assemble(design.__name__, design(), analyses, people, min_cell, round_to)


def draw_plain_study(seed: int) -> Study:
    """Many people and nothing small, so that every count should be exact."""
    random = np.random.default_rng([seed])
    choices = Choices(
        SEX, DIAGNOSES["type2"], [JOB], INCOME, death_competes=True, last_day=LAST_DAY
    )
    methods = [*FOR_SEVERAL_ENTRIES, follow_up.incidence, follow_up.cox, patterns.itemsets]
    people = draw_people(random, 3000, set(), 5)
    analyses = [method(choices) for method in methods]
    return assemble("plain", cohorts.single(), analyses, people, 5, 1)


@dataclass
class StudyDraft:
    """The lines of a study so far. `analysed` gains each sample as it is drawn."""

    lines: list[str]
    readers: dict[str, Reader]
    analysed: list[cohorts.Cohort]
    exports: list[Export] = field(default_factory=list)
    matching: str | None = None

    def add(self, analysis: Analysis, cohort: cohorts.Cohort) -> None:
        # One column says who was drawn, so only the first such sample is known.
        is_first = not any(each.sample for each in self.analysed)
        is_plain_weight = (analysis.method, analysis.kind) == ("weight", "")
        if analysis.method in BY_SCORE and not is_plain_weight and not is_first:
            return
        result = "_".join(filter(None, [analysis.method, analysis.kind, cohort.name]))
        self.lines.append(analysis.text(result, cohort))
        self.readers[result] = partial(analysis.read_in, cohort)
        if analysis.kind == "fitted":
            column = f"found_in_{cohort.name}"
            self.lines.append(f"define {column} = {result}.case")
            self.exports.append(Export(column, cohort.name, column, "1"))
        if is_plain_weight or analysis.method in SAMPLERS and is_first:
            self.add_sample(analysis.method, analysis.kind, result)

    def add_sample(self, method: str, kind: str, result: str) -> None:
        read = self.readers[result]
        used = read("", "")["n"]
        sample, exports = sample_of(method, kind, result, used)
        self.analysed.append(sample)
        self.exports += exports
        if method == "match":
            self.matching = result
        elif method == "risk_sets":
            drawn = {"sets": used & CASES, "controls": used & CONTROLS}
            self.readers[result] = lambda table, key: read(table, key) | ({} if table else drawn)


def assemble(
    name: str,
    design: cohorts.Design,
    analyses: list[Analysis],
    people: Table,
    min_cell: int,
    round_to: int,
) -> Study:
    variables = design.variables + [each for analysis in analyses for each in analysis.variables]
    parts = [part for cohort in design.analysed for part in cohort.stacked or [cohort]]
    declared = [*variables, *parts, *analyses]
    lines = list(dict.fromkeys(each.declaration for each in declared if each.declaration))
    readers = {cohort.name: cohort.read for cohort in parts}
    draft = StudyDraft(lines, readers, list(design.analysed))
    for analysis in analyses:
        for cohort in list(draft.analysed):
            draft.add(analysis, cohort)
    text = 'study "Audit"\n\n' + "\n".join(lines) + "\n"
    appendices = Appendices(text)
    readers |= {"code_lists": appendices.read_code_lists, "data": appendices.read_data}

    columns = {column for each in [*variables, *analyses] for column in each.columns}
    keep_events(people, columns | design.plants)
    methods = ", ".join(f"{analysis.kind} {analysis.method}".strip() for analysis in analyses)
    title = f"{name}; {methods}; {len(people['sex'])} people; min_cell {min_cell}"
    title += f"; round_to {round_to}" if round_to > 1 else ""
    return Study(
        title,
        text,
        readers,
        people,
        min_cell,
        round_to,
        draft.matching,
        draft.exports,
        name == "plain",
    )
