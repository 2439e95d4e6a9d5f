"""Clicks through the committed pages in headless Chromium: `python tests/browser/pages.py`."""

import json
import math
import shutil
import unittest
from pathlib import Path

from playwright.sync_api import sync_playwright

REPORTS = Path(__file__).resolve().parents[2] / "reports"
QUIET = ["--disable-quic", "--disable-background-networking", "--disable-component-update"]
# For each network and query of the comorbidity study, the states to click.
QUERIES = {
    ("transplants", "both"): {"Milrinone": "Present", "Cardiomyopathy": "Present"},
    ("transplants", "milrinone_only"): {"Milrinone": "Present", "Cardiomyopathy": "Absent"},
    ("transplants", "cardiomyopathy"): {"Cardiomyopathy": "Present"},
    ("sinus", "af_b"): {"Atrial fibrillation": "Present", "Ancestry": "B"},
    ("malformations", "exposed"): {"Mother’s hypertension": "Present"},
    ("malformations", "atresia"): {"Intestinal atresia": "Present"},
}


class Pages(unittest.TestCase):
    def setUp(self):
        playwright = self.enterContext(sync_playwright())
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        self.addCleanup(browser.close)
        self.page, self.requests = browser.new_page(), []
        self.page.on("request", lambda request: self.requests.append(request.url))

    def risk(self):
        return float(self.page.locator("#risk").get_attribute("data-value"))

    def choose(self, variable, state):
        group = self.page.get_by_role("radiogroup", name=variable, exact=True)
        group.get_by_role("radio", name=state, exact=True).check()

    def test_calculators_give_the_risks_of_the_engine_and_fetch_nothing(self):
        results = json.loads((REPORTS / "comorbidity/results.json").read_text())["results"]
        for (network, query), states in QUERIES.items():
            address = (REPORTS / f"comorbidity/calculators/{network}.html").as_uri()
            self.requests.clear()
            self.page.goto(address)
            overall = self.risk()
            for variable, state in states.items():
                self.choose(variable, state)
            row = next(row for row in results[network]["tables"]["risks"] if row["key"] == query)
            self.assertTrue(math.isclose(self.risk(), row["calculator_risk"], rel_tol=1e-7), query)
            for variable in states:
                self.choose(variable, "Unknown")
            self.assertEqual(self.risk(), overall)
            self.assertEqual(self.requests, [address])

    def test_another_outcome_agrees_with_the_first_by_the_rule_of_bayes(self):
        self.page.goto((REPORTS / "comorbidity/calculators/malformations.html").as_uri())
        joint = []
        for given, outcome in [
            ("Down syndrome", "Septal defect"),
            ("Septal defect", "Down syndrome"),
        ]:
            self.page.reload()
            self.page.get_by_role("combobox").select_option(label=given)
            chance = self.risk()
            self.page.get_by_role("combobox").select_option(label=outcome)
            self.choose(given, "Present")
            joint.append(chance * self.risk())
        self.assertTrue(math.isclose(*joint, rel_tol=1e-7))

    def test_a_table_sorts_by_number_and_filters(self):
        self.page.goto((REPORTS / "heart_failure/report.html").as_uri())
        box = self.page.locator("#basic-treatment-against-the-target .scroll")

        def column(place):
            return box.locator(f"tbody tr:visible > :nth-child({place})").all_text_contents()

        printed = column(1)
        heading = box.get_by_role("button").nth(1)
        heading.click()
        sizes = [int(text.replace(",", "")) for text in column(2)]
        self.assertEqual(sizes, sorted(sizes, reverse=True))
        heading.click()
        heading.click()
        self.assertEqual(column(1), printed)
        box.get_by_role("searchbox").fill("MET")
        self.assertEqual(set(column(5)), {"met"})


if __name__ == "__main__":
    unittest.main()
