"""The installed wheel: run `python -m unittest discover tests/python` with the Python that has it."""

import json
import math
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import unittest
from pathlib import Path

import studyc

CHECKOUT = Path(__file__).resolve().parents[2]
STUDY = """study "Small"
param limit = 40
param is_strict = false
cohort chosen { require "Small enough": size < limit or not is_strict }
analysis sizes = describe { cohort: chosen  variables: kind }
"""
MAPPING = '[people]\nfile = "people.csv"\nid = "id"\nnumbers = ["size"]\ncategories = ["kind"]\n'


def blocks(page):
    text = (CHECKOUT / "docs" / page).read_text(encoding="utf-8")
    return [(fence.split(), code) for fence, code in re.findall(r"```(.+)\n((?s:.*?))```", text)]


class Wheel(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.addCleanup(os.chdir, Path.cwd())
        os.chdir(folder.name)

    def write_small_study(self, more=""):
        kinds = ["a"] * 60 + ["b"] * 38 + [""] * 2
        rows = "".join(f"{at},{at},{kind}\n" for at, kind in enumerate(kinds))
        Path("people.csv").write_text("id,size,kind\n" + rows)
        Path("data.toml").write_text(MAPPING)
        Path("my study.study").write_text(STUDY + more)
        return "my study.study"

    def run_manual(self, language, *command):
        script = ""
        for fence, code in blocks("example_data.md") + blocks("python_and_r.md"):
            if len(fence) > 1:
                Path(fence[1]).write_text(code, encoding="utf-8")
            script += code if fence == [language] else ""
        Path("script").write_text(script, encoding="utf-8")
        path = sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]
        environment = os.environ | {"PATH": path}
        return subprocess.check_output([*command, "script"], env=environment, text=True)

    def test_the_python_of_the_manual_prints_the_published_ratio(self):
        printed = self.run_manual("python", sys.executable)
        stored = json.loads(Path("reports/risk/results.json").read_text(encoding="utf-8"))
        ratio = stored["results"]["hazards"]["tables"]["adjusted"][0]["hazard_ratio"]
        self.assertRegex(printed, rf"hazard_ratio +{ratio}")

    @unittest.skipUnless(shutil.which("Rscript"), "R is not installed")
    def test_the_r_of_the_manual_fits_the_same_model_to_an_export(self):
        self.assertIn("hazard_ratio", self.run_manual("r", "Rscript"))

    def test_a_masked_cell_is_missing_and_named_and_its_column_stays_numeric(self):
        results = studyc.run(self.write_small_study(), out="elsewhere")
        summary = results.table("sizes", "summary")
        self.assertEqual(summary["missing"].dtype, float)
        self.assertTrue(math.isnan(summary.loc["kind=a", "missing"]))
        self.assertIn("missing", summary.loc["kind=a", "masked"])
        self.assertTrue(any("n" in steps for steps in summary["approximate"]))
        self.assertIn("smd", results.table("sizes", "tests").columns)
        with self.assertRaisesRegex(KeyError, "there are: summary"):
            results.table("sizes", "sumary")

    def test_parameters_reach_the_study(self):
        results = studyc.run(self.write_small_study(), params={"limit": 30, "is_strict": True})
        self.assertEqual(results.values("chosen")["n"], 30)

    def test_other_formats_are_written_on_request(self):
        folder = studyc.run(self.write_small_study(), formats=["docx", "tex"]).folder
        self.assertTrue((folder / "report.docx").exists() and (folder / "report.tex").exists())

    def test_faults_broken_claims_and_dummy_data_are_not_silent(self):
        with self.assertRaisesRegex(studyc.StudyError, "unknown name `sise`"):
            studyc.run(self.write_small_study('cohort other { require "Big": sise > 1 }'))
        with self.assertRaisesRegex(studyc.ClaimError, "does not hold") as raised:
            studyc.run(self.write_small_study("expect chosen.n = 7"))
        self.assertEqual(raised.exception.results.values("chosen")["n"], 100)
        with self.assertWarnsRegex(UserWarning, "Dummy data"):
            studyc.run(self.write_small_study(), out="dummy", dummy=True)
        with self.assertWarnsRegex(UserWarning, "never used"):
            studyc.run(self.write_small_study("define spare = 1"))

    def test_every_table_of_the_committed_and_the_stored_reports_opens(self):
        paths = [*CHECKOUT.glob("reports/*/results.json"), *CHECKOUT.glob("tests/stored/*.json")]
        self.assertGreater(len(paths), 10)
        for path in paths:
            results = studyc.read(path)
            for name, part in json.loads(path.read_text(encoding="utf-8"))["results"].items():
                lengths = {table: len(frame) for table, frame in results.tables(name).items()}
                self.assertEqual(
                    lengths, {table: len(rows) for table, rows in part["tables"].items()}
                )
                self.assertLessEqual(set(part["values"]), set(results.values(name).index))
