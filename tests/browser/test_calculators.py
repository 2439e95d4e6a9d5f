"""The risks that a calculator gives, their uncertainty, and its use on a phone."""

import json
import math
import re

from browser import PHONE, REPORTS, PageTest

# For each network and query of the comorbidity study, the states to click.
QUERIES = {
    ("transplants", "both"): {"Milrinone": "Present", "Cardiomyopathy": "Present"},
    ("transplants", "milrinone_only"): {"Milrinone": "Present", "Cardiomyopathy": "Absent"},
    ("transplants", "cardiomyopathy"): {"Cardiomyopathy": "Present"},
    ("sinus", "af_b"): {"Atrial fibrillation": "Present", "Ancestry": "B"},
    ("malformations", "exposed"): {"Mother’s hypertension": "Present"},
    ("malformations", "atresia"): {"Intestinal atresia": "Present"},
}


class Calculators(PageTest):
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

    def limits(self):
        interval = self.page.locator("[aria-busy=false] #interval")
        return [float(interval.get_attribute(f"data-{end}")) for end in ("lower", "upper")]

    def test_a_rare_combination_has_a_wide_interval_and_everyone_a_narrow_one(self):
        self.open("comorbidity/calculators/malformations.html")
        lower, upper = self.limits()
        self.assertTrue(lower < self.risk() < upper < lower + 0.01)
        self.choose("Down syndrome", "Present")
        self.choose("Mother’s hypertension", "Present")
        lower, upper = first = self.limits()
        self.assertTrue(lower < self.risk() < upper)
        self.assertGreater(upper - lower, 0.05)
        self.assertRegex(self.page.inner_text("#interval"), r"^95% interval [\d.]+% to [\d.]+%$")
        self.choose("Down syndrome", "Absent")
        self.choose("Down syndrome", "Present")
        self.assertEqual(self.limits(), first)

    def test_the_interval_of_one_exact_row_is_that_of_jeffreys(self):
        page = (REPORTS / "comorbidity/calculators/sinus.html").read_text()
        page = re.sub(r'data-count-error="[^"]*"', 'data-count-error="0"', page)
        self.page.set_content(page)
        limits = """cells => {
          nodes[0] = { states: 2, missing: null, variables: [0], cells, sizes: [14] };
          return limits(0, 1, [], () => true);
        }"""
        # R: qbeta(c(.025, .975), 12.5, 2.5) and qbeta(.975, .5, 14.5).
        lower, upper = self.page.evaluate(limits, [2 / 14, 12 / 14])[0]
        self.assertAlmostEqual(lower, 0.6151, delta=0.02)
        self.assertAlmostEqual(upper, 0.9691, delta=0.005)
        self.assertAlmostEqual(self.page.evaluate(limits, [1, 0])[0][1], 0.1616, delta=0.02)

    def test_on_a_phone_no_option_stands_beside_its_title_or_under_the_result(self):
        self.page.set_viewport_size({"width": PHONE["width"], "height": 490})
        self.open("comorbidity/calculators/malformations.html")
        for group in self.page.get_by_role("radiogroup").all():
            title = group.locator("span").bounding_box()
            option = group.locator("label").first.bounding_box()
            self.assertGreaterEqual(option["y"], title["y"] + title["height"])
        self.page.get_by_role("button").focus()
        for _ in self.page.get_by_role("radiogroup").all():
            self.page.keyboard.press("Shift+Tab")
            self.page.wait_for_function("""() => {
              const option = document.activeElement, { x, y } = option.getBoundingClientRect();
              return option.type === "radio" && document.elementFromPoint(x + 5, y + 5) === option;
            }""")
