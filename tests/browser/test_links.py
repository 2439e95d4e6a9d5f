"""Saving tables and figures, and the way to the source and back."""

import shutil
import struct
import tempfile
from pathlib import Path
from xml.etree.ElementTree import canonicalize

from browser import REPORTS, PageTest
from playwright.sync_api import expect


class Links(PageTest):
    def open_alone(self):
        folder = self.enterContext(tempfile.TemporaryDirectory())
        self.open(shutil.copy(REPORTS / "first_study/report.html", folder))

    def saved(self, control):
        with self.page.expect_download() as download:
            control.click()
        return download.value.suggested_filename, Path(download.value.path()).read_bytes()

    def test_a_page_without_its_folder_saves_the_csv_file_of_a_table(self):
        self.open_alone()
        for caption, expected in (
            ("ranked by", "history-ranking.csv"),
            ("transitions", "paths-transitions.csv"),
        ):
            name, content = self.saved(self.exhibit(caption).get_by_role("link", name="CSV"))
            self.assertEqual(name, expected)
            self.assertEqual(content, (REPORTS / "first_study/tables" / name).read_bytes())

    def test_it_saves_a_figure_in_light_colours_even_in_the_dark(self):
        self.page.emulate_media(color_scheme="dark")
        self.open_alone()
        figure = self.page.locator("figure[data-path$='forest.svg']")
        name, content = self.saved(figure.get_by_role("button", name="SVG"))
        written = (REPORTS / "first_study/figures" / name).read_text()
        self.assertEqual(canonicalize(content.decode()), canonicalize(written))
        self.assertNotIn("var(", written)
        name, content = self.saved(figure.get_by_role("button", name="PNG"))
        self.assertEqual(name, "five_year_risk-forest.png")
        self.assertEqual(struct.unpack(">4sI", content[12:20]), (b"IHDR", 3 * 760))

    def test_both_ways_back_from_the_source_restore_the_focus(self):
        self.open("first_study/report.html")
        link = self.exhibit("ranked by").get_by_role("link", name="Source")
        line = self.page.locator(link.get_attribute("href"))
        for go_back in (self.page.go_back, line.get_by_role("link", name="Back to Table").click):
            link.press("Enter")
            expect(line).to_be_focused()
            go_back()
            expect(link).to_be_focused()
            expect(link).to_be_in_viewport()

    def test_a_copied_table_has_its_caption_and_none_of_its_controls(self):
        self.open("first_study/report.html")
        copied = self.exhibit("ranked by").evaluate(
            "table => (getSelection().selectAllChildren(table), getSelection().toString())"
        )
        self.assertIn("information component.", copied)
        self.assertNotRegex(copied, r"lines \d|CSV")
