"""Checks that the arithmetic of each known leak no longer works. Usage: cases.py STUDYC FOLDER

FOLDER has a study for each leak, whose first comment gives the arithmetic.
"""

import json
import math
import subprocess
import sys
import tempfile
from pathlib import Path

MIN_CELL = 5


class Report:
    def __init__(self, out):
        self.whole = json.loads((out / "results.json").read_text())
        self.tables = "".join(
            path.read_text() for path in out.rglob("*.*") if path.stem != "report"
        )

    def rows(self, name, table):
        return (self.whole["results"] | self.whole["appendices"])[name]["tables"][table]

    def range(self, name, column, table=None, key=None):
        """The least and the greatest that a cell may truly be."""
        if table is None:
            result = (self.whole["results"] | self.whole["appendices"])[name]
            row = result["values"] | {"approximate": result.get("approximate", {})}
        else:
            (row,) = [row for row in self.rows(name, table) if row["key"] == key]
        if row[column] == "masked":
            return -math.inf, math.inf
        reach = row.get("approximate", {}).get(column, 0) / 2
        return row[column] - reach, row[column] + reach

    def step(self, *address):
        low, high = self.range(*address)
        return high - low


def is_open(greater, *lesser):
    """Whether one count less some others could be any small number."""
    low = greater[0] - sum(count[1] for count in lesser)
    high = greater[1] - sum(count[0] for count in lesser)
    return low <= 1 and high >= MIN_CELL - 1


def hides_one_value(report, name, table, key):
    """One person of 61 moves a mean by their distance from it, over 61."""
    sd = report.range(name, "sd", table, key)[0]
    return report.step(name, "mean", table, key) >= 3 * sd / 61


def two_cohorts(report):
    def count(name, sex):
        return report.range(name, "n", "summary", f"sex={sex}")

    return (
        is_open(report.range("ta", "n"), report.range("tb", "n"))
        and all(is_open(count("ta", sex), count("tb", sex)) for sex in ["female", "male"])
        and all(hides_one_value(report, name, "summary", "income") for name in ["ta", "tb"])
    )


def attrition_describe(report):
    listed = [
        report.range("code_lists", "people", "lists", row["key"])
        for row in report.rows("code_lists", "lists")
    ]
    diabetes = next(count for count in listed if count[0] > 0)
    removed = report.range("a", "removed", "attrition", "Diabetes")
    system = report.range("data", "people", "systems", "icd10")
    everyone, left = report.range("data", "people"), report.range("a", "n")
    return all(
        is_open(system, count) and is_open(everyone, count, left) for count in [diabetes, removed]
    )


def complete_case(report):
    ill = report.range("t", "n", "summary", "ill")
    return is_open(report.range("t", "n"), report.range("m", "n")) and is_open(
        ill, report.range("m", "events")
    )


def curve_ties(report):
    return not {row["day"] for row in report.rows("k", "curve")} & {
        6,
        7,
        36,
        37,
        41,
        76,
        77,
        82,
        83,
    }


def date_from_person_years(report):
    events = [report.range(name, "events") for name in ["ra", "rb"]]
    steps = [report.step(name, "person_years", "rates", "all") for name in ["ra", "rb"]]
    return is_open(*events) and min(steps) >= 5


def entries_of_one_person(report):
    return report.step("rate", "n") + report.step("rate", "events") >= 12


def five_values(report):
    quartiles = [
        report.step("t", column, "summary", "income / a") for column in ["q1", "median", "q3"]
    ]
    return (
        min(quartiles) == math.inf
        and report.step("t", "mean", "summary", "income / a") >= 3 * 390369 / 5
    )


def match_balance(report):
    (row,) = [row["key"] for row in report.rows("w", "balance") if row["key"].startswith("r")]
    return 120 * report.step("w", "unexposed_after", "balance", row) / 100 >= MIN_CELL - 1


def median_is_person(report):
    (row,) = report.rows("t", "summary")
    return all(
        report.step("t", column, "summary", row["key"]) >= 365 for column in ["q1", "median", "q3"]
    )


def missing_group(report):
    groups = [
        report.range("t", "n", "groups", row["key"]) for row in report.rows("t", "groups")[:2]
    ]
    women = report.step("t", "n", "summary", "sex=female / (missing)")
    return is_open(report.range("t", "n"), *groups) and women == math.inf


def overlap_codes(report):
    return is_open(*[report.range("t", "n", "summary", key) for key in ["any_dm", "t2"]])


def rare_level_name(report):
    rows = [
        row for name in "tu" for row in report.rows(name, "summary") if "rare levels" in row["key"]
    ]
    # The report lists the study, whose comment names the level.
    has_name = "lighthouse" in report.tables.lower()
    return rows and all(row["n"] == "masked" for row in rows) and not has_name


def vary_cox(report):
    def counts(name, column):
        return [report.range(name, column, "vary", row["key"]) for row in report.rows(name, "vary")]

    variant = report.rows("p", "vary")[1]["key"]
    are_open = all(is_open(*counts(name, column)) for name in "rp" for column in ["n", "events"])
    return are_open and report.step("p", "percent", "vary", variant) >= 4


def vary_mean(report):
    main, variant = [
        row["key"] for row in report.rows("t", "vary") if row["key"].endswith("income")
    ]
    sizes = [report.range("t", "n", "vary", key) for key in [main, variant]]
    return is_open(*sizes) and all(
        hides_one_value(report, "t", "vary", key) for key in [main, variant]
    )


CHECKS = {"mean_two_cohorts": two_cohorts, "round_to": two_cohorts} | {
    check.__name__: check
    for check in [
        attrition_describe,
        complete_case,
        curve_ties,
        date_from_person_years,
        entries_of_one_person,
        five_values,
        match_balance,
        median_is_person,
        missing_group,
        overlap_codes,
        rare_level_name,
        vary_cox,
        vary_mean,
    ]
}


def main():
    studyc, folder = sys.argv[1:]
    failed = []
    for name, check in CHECKS.items():
        with tempfile.TemporaryDirectory() as out:
            study = Path(folder, name, "case.study")
            subprocess.run([studyc, "run", study, "--out", out], check=True, capture_output=True)
            if not check(Report(Path(out, "case"))):
                failed.append(name)
    print(f"{len(CHECKS) - len(failed)} of {len(CHECKS)} known leaks are closed")
    if failed:
        raise SystemExit(f"still open: {', '.join(failed)}")


if __name__ == "__main__":
    main()
