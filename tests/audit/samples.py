"""The samples that other analyses use, and the facts about people that only studyc can give."""

from dataclasses import dataclass

from cohorts import Cohort, Step
from follow_up import CANCER
from meanings import Count, at_least, has

BY_SCORE = ("match", "weight", "stratify")
SAMPLERS = (*BY_SCORE, "risk_sets")
CASES = CANCER & has("drawn_as_case")
CONTROLS = has("drawn_as_control")


@dataclass(frozen=True)
class Export:
    """Fills `column` with each person's entries in a cohort, or those where `field` has `value`.

    With `is_copy`, it has the export's own column of that name instead, or 0 for other people.
    """

    column: str
    cohort: str
    field: str = ""
    value: str = ""
    is_copy: bool = False


def kept_of(method: str, kind: str, used: Count) -> Count:
    if method == "match":
        return used & has("matched")
    if method == "stratify":
        return used & at_least("set", 1)
    return used & at_least("sample_weight", 1e-9) if kind else used


def sample_of(method: str, kind: str, name: str, used: Count) -> tuple[Cohort, list[Export]]:
    """`used` are the rows that the sample is drawn from."""
    if method != "risk_sets":
        exports = {
            "match": [Export("matched", name)],
            "stratify": [Export("set", name, is_copy=True)],
            "weight": [Export("sample_weight", name, is_copy=True)] if kind else [],
        }
        steps = [Step("", kept_of(method, kind, used))]
        return Cohort(name, "", steps, sample=method), exports[method]
    exports = [
        Export("drawn_as_case", name, "case", "1"),
        Export("drawn_as_control", name, "case", "0"),
    ]
    steps = [Step("", used & (CASES + CONTROLS))]
    return Cohort(name, "", steps, has_one_entry=False, sample=method), exports
