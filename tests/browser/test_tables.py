"""Sorting, filtering, and the further rows of a ranking."""

import csv
import re

from browser import REPORTS, PageTest


def column(exhibit, place):
    return exhibit.locator(f"tbody tr:visible > :nth-child({place})").all_text_contents()


class Tables(PageTest):
    def test_a_table_sorts_by_number_and_filters(self):
        self.open("heart_failure/report.html")
        table = self.page.locator("#basic-treatment-against-the-target .exhibit")
        printed = column(table, 1)
        heading = table.locator("th").get_by_role("button").nth(1)
        self.assertIn("⇅", heading.evaluate("own => getComputedStyle(own, '::after').content"))
        heading.click()
        sizes = [int(text.replace(",", "")) for text in column(table, 2)]
        self.assertEqual(sizes, sorted(sizes, reverse=True))
        self.assertIn("descending", table.locator("caption").inner_text())
        heading.press("Enter")
        heading.press("Space")
        self.assertEqual(column(table, 1), printed)
        table.get_by_role("searchbox").fill("MET")
        self.assertEqual(set(column(table, 5)), {"met"})

    def test_a_filter_finds_numbers_as_they_are_typed(self):
        self.open("adverse_events/report.html")
        self.page.get_by_role("button", name="Show all 100").click()
        for printed in (r"\b\d,\d{3}\b", r"−0\.\d+"):
            cell = self.page.locator("[data-list] td", has_text=re.compile(printed))
            table = self.page.locator(".exhibit:has(input)", has=cell).first
            number = re.search(printed, table.locator(cell).first.text_content())[0]
            table.get_by_role("searchbox").fill(number.replace(",", "").replace("−", "-"))
            rows = table.locator("tbody tr:visible").all_inner_texts()
            self.assertTrue(rows and all(number in row for row in rows), number)

    def test_a_rounded_count_sorts_as_its_number(self):
        self.open("first_study/report.html")
        cells = ["about 1,130", "<0.001", "−0.02", "masked"]
        numbers = self.page.evaluate("cells => cells.map(numberIn)", cells)
        self.assertEqual(numbers, [1130, 0.001 * 0.999, -0.02, None])

    def test_a_ranking_opens_to_the_rows_of_its_csv_file_and_a_filter_reaches_them(self):
        self.open("adverse_events/report.html")
        table = self.exhibit("The first 8 of 206")
        self.assertEqual(len(column(table, 1)), 8)
        table.get_by_role("button", name="Show all 100 kept rows").click()
        with (REPORTS / "adverse_events/tables/order-patterns.csv").open() as file:
            published = [row["a"] for row in csv.DictReader(file)]
        cases = [text.removeprefix("about ").replace(",", "") for text in column(table, 2)]
        self.assertCountEqual([text.split(" ")[0] for text in cases], published)
        last = column(table, 1)[-1]
        table.get_by_role("button", name="Show the first 8").click()
        self.assertNotIn(last, column(table, 1))
        table.get_by_role("searchbox").fill(last)
        self.assertIn(last, column(table, 1))
