"""Audits disclosure control: runs generated studies, and tries to learn about a few people.

It shares no code with studyc. Each study also runs with `min_cell = 1`, which serves to check that
figures are true and that the auditor reads them rightly, and never as the auditor's knowledge.
"""

import argparse
import csv
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

# Must be set before numpy is loaded. The matrices are small, and threads only slow them.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import numpy as np

import curves
import digits
import honesty
import texts
from calculators import calculator_cells, check_row_sizes
from people import MAPPING, write_people
from published import Finding, read_cells
from report_counts import branch_cells, denominator_cells, reference_cells
from small_groups import check_small_groups
from studies import METHODS, Study, draw_plain_study, draw_study

FIRST_METHODS = 53

# The seeds and rounds, among 58 methods, of further studies that each need a rule of their own.
HARD_ROUNDS = [(1, 88), (1, 90), (1, 95), (1, 172), (1, 289), (7, 174), (7, 328), (7, 413), (8, 52)]
SHOWN_OF_EACH_KIND = 3


class RunFailed(Exception):
    """A generated study was refused, or studyc stopped."""


def call(studyc: Path, folder: Path, *arguments: str) -> str:
    done = subprocess.run(
        [studyc, *arguments], cwd=folder, capture_output=True, text=True, check=False
    )
    if done.returncode != 0:
        raise RunFailed(f"studyc {' '.join(arguments)} failed in {folder}:\n{done.stderr}")
    return done.stdout + done.stderr


def write_study(study: Study, folder: Path) -> None:
    folder.mkdir()
    write_people(study.people, folder)
    (folder / "case.study").write_text(study.text)
    settings = f"min_cell = {study.min_cell}\nround_to = {study.round_to}\n"
    (folder / "data.toml").write_text(settings + MAPPING)
    (folder / "full.toml").write_text("min_cell = 1\n" + MAPPING)


def with_exports(studyc: Path, study: Study, folder: Path, mapping: str) -> Study:
    """Who was drawn or found is a fact about people that only studyc knows."""
    people = dict(study.people)
    for export in study.exports:
        file = f"{export.column}-{mapping}.csv"
        source = ["case.study", "--data", mapping, "--cohort", export.cohort]
        call(studyc, folder, "export", *source, "--to", file)
        with open(folder / file, newline="") as lines:
            rows = [
                row for row in csv.DictReader(lines) if row.get(export.field, "") == export.value
            ]
        positions = np.array([int(row["id"]) - 1 for row in rows], dtype=int)
        values = [float(row[export.column]) for row in rows] if export.is_copy else None
        people[export.column] = np.bincount(positions, values, len(people["sex"]))
    return replace(study, people=people)


def with_stated_references(text: str, report: Path) -> str:
    """Masking rounds a spline's reference, so the run in full is given the one that it reports."""
    for section in (report / "report.md").read_text().split("\n## "):
        if reference := re.search(r"by “Income”, against ([\d.]*\d)", section):
            name = section.partition("\n")[0].lower().replace(" ", "_")
            start = f"analysis {name} = logistic {{"
            text = text.replace(start, f"{start} reference: income = {reference[1]} ")
    return text


def audit(studyc: Path, study: Study, folder: Path) -> list[Finding]:
    write_study(study, folder)
    report, full_report = folder / "masked" / "case", folder / "full" / "stated"
    run = ["run", "--threads", "1"]
    terminal = call(studyc, folder, *run, "case.study", "--out", "masked")
    (folder / "stated.study").write_text(with_stated_references(study.text, report))
    call(studyc, folder, *run, "stated.study", "--out", "full", "--data", "full.toml")
    full, _ = read_cells(full_report, study.readers, [])
    cells, findings = read_cells(report, study.readers, full)
    unmasked = with_exports(studyc, study, folder, "full.toml")
    if misread := list(honesty.check_meanings(full, unmasked)):
        return misread
    study = with_exports(studyc, study, folder, "data.toml")
    cells += [
        *reference_cells(report, cells, study),
        *branch_cells(report, cells, study),
        *denominator_cells(cells, study),
    ]
    truth = honesty.true_values(cells, full, study)
    written = texts.written_texts(report, terminal)
    return [
        *findings,
        *check_small_groups([*cells, *calculator_cells(report, study)], study),
        *digits.check_subtraction(cells, truth, study),
        *digits.check_steps(cells, study),
        *digits.check_quantiles(cells, study),
        *digits.check_estimates(cells, truth),
        *digits.check_exact_fractions(cells),
        *curves.check_curves(cells, study),
        *curves.check_drawn_curves(cells, report),
        *texts.check_names(written, study),
        *texts.check_small_numbers(written, study),
        *texts.check_incomes(written, cells, study),
        *texts.check_prose(written, texts.written_texts(full_report, ""), cells, truth),
        *texts.check_terminal(terminal, truth),
        *honesty.check_honesty(truth, study),
        *honesty.check_small_rows(cells, study),
        *honesty.check_profiles(cells),
        *honesty.check_csv_files(report),
        *honesty.check_embedded_files(report),
        *check_row_sizes(report, study),
        *(honesty.check_exactness(cells) if study.is_plain else []),
    ]


def account(findings: list[Finding]) -> str:
    lines = []
    for kind, total in Counter(finding.kind for finding in findings).items():
        accounts = [finding.account for finding in findings if finding.kind == kind]
        lines += [f"  {kind}: {text}" for text in accounts[:SHOWN_OF_EACH_KIND]]
        if total > SHOWN_OF_EACH_KIND:
            lines.append(f"  {kind}: and {total - SHOWN_OF_EACH_KIND} more")
    return "\n".join(lines) + "\n"


def standing_rounds() -> list[tuple[int, int]]:
    """Two for each method, with the number of methods that they are drawn among. So a new method
    adds its own rounds, and those of the others remain the same studies."""
    rounds = [(0, len(METHODS))]
    for earlier, methods in pairwise([0, FIRST_METHODS, len(METHODS)]):
        added = range(earlier + 1, methods + 1)
        rounds += [(turn * methods + number, methods) for turn in (0, 1) for number in added]
    return rounds


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studyc", type=Path)
    parser.add_argument("--rounds", type=int, help="so many, in place of the standing ones")
    parser.add_argument("--methods", type=int, default=len(METHODS), help="the first so many")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument(
        "--only", type=int, nargs="+", help="just these rounds; 0 has no small group"
    )
    options = parser.parse_args()
    numbers = options.only or (range(options.rounds + 1) if options.rounds else [])
    rounds = [(options.seed, number, options.methods) for number in numbers]
    if not rounds:
        rounds = [(options.seed, *standing) for standing in standing_rounds()]
        rounds += [(*hard, 58) for hard in HARD_ROUNDS]
    work = Path(tempfile.mkdtemp(prefix="studyc-audit-"))
    failures: Counter[str] = Counter()
    for seed, number, methods in rounds:
        study = draw_study(seed, number - 1, methods) if number else draw_plain_study(seed)
        folder = work / f"seed{seed}-round{number}-methods{methods}"
        try:
            findings = audit(options.studyc.resolve(), study, folder)
        except RunFailed as error:
            findings = [Finding("not run", str(error))]
        print(
            f"{'FAIL' if findings else 'ok  '} round {number} of {methods} methods: {study.title}",
            flush=True,
        )
        if findings:
            (folder / "findings.txt").write_text(account(findings))
            print(f"{account(findings)}  to reproduce: studyc run {folder}/case.study", flush=True)
            failures.update({finding.kind for finding in findings})
        else:
            shutil.rmtree(folder)
    if not failures:
        work.rmdir()
        print(f"Nothing was found in {len(rounds)} studies.")
    for kind, studies in failures.most_common():
        print(f"{kind}: in {studies} of {len(rounds)} studies")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
