"""Public data in its several forms: `python tests/public/forms.py STUDYC DATA_FOLDER`."""

import json
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import polars as pl

STUDYC, DATA = (Path(argument).resolve() for argument in sys.argv[1:3])


def run(mapping, study):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "data.toml").write_text("min_cell = 1\n" + mapping.replace("DATA", str(DATA)))
        (folder / "s.study").write_text('study "S" { data: "data.toml" }\n' + study)
        subprocess.run([STUDYC, "run", "s.study"], cwd=folder, check=True, stdout=subprocess.PIPE)
        return json.loads((folder / "reports/s/results.json").read_text())["results"]


def count(mapping, *conditions):
    cohorts = (f'cohort c{at} {{ require "It": {own} }}' for at, own in enumerate(conditions))
    return [own["values"]["n"] for own in run(mapping, "\n".join(cohorts)).values()]


def layout(name, folder):
    return f"layout = '{name}'\nfolder = 'DATA/{folder}'\n"


def table(path, **options):
    return pl.read_csv(DATA / path, infer_schema=False, **options)


class Forms(unittest.TestCase):
    def test_mimic_has_the_same_heart_failure_raw_and_as_omop_and_meds(self):
        raw = """[[events]]
            file = 'DATA/mimic-iv-demo/hosp/diagnoses_icd.csv.gz'
            person = 'subject_id'
            system = { column = 'icd_version', values = { 9 = 'icd9', 10 = 'icd10' } }
            code = 'icd_code'"""
        omop = layout("omop", "mimic-iv-demo-omop") + "systems.source.hierarchical = true"
        coded = table("mimic-iv-demo/hosp/diagnoses_icd.csv.gz")
        failure = coded.filter(pl.col("icd_code").str.contains("^(428|I50)"))
        people = [failure["subject_id"].n_unique()]
        self.assertEqual(count(raw, "icd9[428] or icd10[I50]"), people)
        self.assertEqual(count(omop, 'source[428, I50] where domain = "condition"'), people)
        meds = layout("meds", "mimic-iv-demo-meds")
        self.assertEqual(count(meds, "icd9[428] or icd10[I50]"), people)

    def test_mimic_has_the_stays_with_kidney_injury_that_r_finds(self):
        """R counts 71 admissions in which creatinine is 0.3 above its least of the last 48 hours.

        It counts 69 if it compares in binary, and 73 or 85 by calendar days.
        """
        raw = """[[events]]
            file = 'DATA/mimic-iv-demo/hosp/admissions.csv.gz'
            person = 'subject_id'
            date = 'admittime'
            end = 'dischtime'
            system = 'stay'
            code = 'admission_type'
            [[events]]
            file = 'DATA/mimic-iv-demo/hosp/labevents.csv.gz'
            person = 'subject_id'
            date = 'charttime'
            system = 'lab'
            code = 'itemid'
            value = 'valuenum'"""
        study = """codes creatinine = lab[50912]
            define injury = creatinine where
              value >= min((creatinine within 48 hours before this).value) + 0.3
            cohort stays { index: each(stay where (injury during this)) }"""
        self.assertEqual(run(raw, study)["stays"]["values"], {"n": 71, "people": 44})

    def test_nhefs_gives_the_same_results_in_four_formats(self):
        study = """analysis t = describe { cohort: everyone  variables: wt82_71, income  by: qsmk = 1 }
            analysis m = logistic { cohort: everyone  outcome: qsmk = 1  exposure: age, wt71, race }"""
        people = "[people]\nid = 'seqn'\nnumbers = ['qsmk', 'age', 'wt71', 'wt82_71', 'income']"
        results = [
            run(f"{people}\ncategories = ['race']\nfile = 'DATA/nhefs/{name}'", study)
            for name in ["nhefs.csv", "nhefs.sas7bdat", "nhefs.dta", "NHEFS.xls"]
        ]
        self.assertEqual(results[0]["m"]["values"]["n"], 1629)
        for other in results[1:]:
            self.assertEqual(other, results[0])

    def test_synthea_agrees_with_polars(self):
        drugs = table("synthea-unmc/medications.csv.gz")
        start, stop = (pl.col(name).str.head(10) for name in ["START", "STOP"])
        taking = drugs.filter(start <= "2020-06-01", stop.fill_null("9999") >= "2020-06-01")
        found = count(layout("synthea", "synthea-unmc"), "rxnorm covering 2020-06-01")
        self.assertEqual(found, [taking["PATIENT"].n_unique()])

    def test_faers_agrees_with_polars(self):
        def reports(name, column, value):
            paths = DATA.glob(f"faers-sample/*/{name}*")
            tables = (table(path, separator="$", quote_char=None) for path in paths)
            return sum(
                own.filter(pl.col(column).str.to_uppercase() == value)[:, 0].n_unique()
                for own in tables
            )

        found = count(layout("faers", "faers-sample"), "reaction[nausea]", 'drug where role = "SS"')
        self.assertEqual(
            found, [reports("REAC", "pt", "NAUSEA"), reports("DRUG", "role_cod", "SS")]
        )

    def test_omop_in_parquet_agrees_with_polars(self):
        folder = DATA / "synthea27nj-omop-parquet"
        rows = pl.read_parquet(folder / "condition_occurrence.parquet")
        concept = pl.read_parquet(folder / "concept.parquet").filter(concept_code="444814009")
        having = rows.filter(condition_concept_id=concept["concept_id"][0])
        found = count(layout("omop", folder.name), "snomed[444814009]")
        self.assertEqual(found, [having["person_id"].n_unique()])


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
