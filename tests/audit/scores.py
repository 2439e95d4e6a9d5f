"""The samples that are drawn by a propensity score."""

from dataclasses import replace

from analyses import (
    Analysis,
    Choices,
    Row,
    complete,
    distinct,
    keys,
    standardised_difference,
    two_by_two,
)
from descriptive import model_terms
from meanings import Count, Share, Summary, any_of, at_least, equals, has
from people import CODES
from samples import kept_of
from variables import TREATED

SIDES = {"exposed": TREATED.holds, "unexposed": ~TREATED.holds}
# A few have the last two, so that an ancestor may differ from its child by those few.
CODED = ["type2", "pressure", "type1", "syndrome"]


def under(code: str) -> Count:
    return any_of([has(column) for column in CODES if CODES[column].startswith(code)])


def in_band(key: str) -> Count:
    """The key is as in `<2`, `2 to <5` or `5+`."""
    least, _, limit = key.replace("Any", "").removesuffix("+").partition("<")
    band = at_least("sample_weight", float(least.removesuffix(" to ") or 0))
    return band & ~at_least("sample_weight", float(limit)) if limit else band


def sample(method: str, choices: Choices, kind: str = "", more: str = "") -> Analysis:
    """`more` follows the variables of the score."""
    variables = distinct(choices.condition, *choices.further, choices.number)
    variables = [choices.number] if kind == "coded" else variables

    def balance(rows: Count, kept: Count, holders: Count | None) -> Row:
        times = {"before": rows} | ({"after": kept} if method == "match" else {})
        groups = {f"{side}_{time}": times[time] & SIDES[side] for side in SIDES for time in times}
        if holders is None:
            return {name: Summary("mean", choices.number.key, groups[name]) for name in groups}
        row: Row = {name: Share(group & holders, group) for name, group in groups.items()}
        cells = two_by_two(rows, TREATED.holds, holders)
        return row | {"smd_before": standardised_difference(cells, is_pooled=method != "match")}

    def read(rows: Count, table: str, key: str) -> Row:
        rows, values = complete(rows, variables)
        kept = kept_of(method, kind, rows)
        match table:
            case "":
                return values | {"kept": kept, "sets": kept & TREATED.holds}
            case "groups":
                group = TREATED.groups()[key]
                row: Row = {"n": rows & group, "kept": kept & group}
                return row | ({"effective_n": kept & group} if method == "match" else {})
            case "weights":
                # Only one sample's weights are exported.
                return {side: kept & SIDES[side] & in_band(key) for side in SIDES} if kind else {}
            case "strata":
                return {side: rows & SIDES[side] & equals("set", int(key)) for side in SIDES}
            case "strongest":
                return {s: Share(rows & SIDES[s] & under(key), rows & SIDES[s]) for s in SIDES}
            case "code_balance":
                return balance(rows, kept, under(key))
        is_number = key == choices.number.key
        return balance(rows, kept, None if is_number else model_terms(variables)[key])

    settings = f"exposure: treated  propensity: {keys(variables)}{more}"
    return Analysis(method, settings, [TREATED, *variables], read, "balance", ("n",), kind=kind)


def match(choices: Choices) -> Analysis:
    return sample("match", choices)


def weight(choices: Choices) -> Analysis:
    return sample("weight", choices)


def limited_weight(choices: Choices) -> Analysis:
    limits = "  score_range: 0.25, 0.6  retained: not missing(region)  truncate: 95%"
    return sample("weight", choices, "limited", limits)


def stratify(choices: Choices) -> Analysis:
    return sample("stratify", choices, more="  strata: 3")


def coded(method: str, choices: Choices) -> Analysis:
    analysis = sample(method, choices, "coded", ", codes_of(icd10 before index)")
    return replace(analysis, columns=set(CODED))


def match_on_codes(choices: Choices) -> Analysis:
    return coded("match", choices)


def weight_on_codes(choices: Choices) -> Analysis:
    return coded("weight", choices)
