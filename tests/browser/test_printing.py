"""What reaches the paper."""

import io

from browser import PageTest
from pypdf import PdfReader


class Printing(PageTest):
    def printed_pages(self):
        pdf = PdfReader(io.BytesIO(self.page.pdf(format="A4")))
        return [" ".join(page.extract_text().split()) for page in pdf.pages]

    def open_ranking(self):
        self.open("adverse_events/report.html")
        table = self.exhibit("The first 8 of 206")
        table.evaluate("table => document.body.replaceChildren(table)")
        return table

    def test_a_sortable_table_has_its_headings_on_every_page(self):
        self.open_ranking().get_by_role("button", name="Show all 100 kept rows").click()
        pages = self.printed_pages()
        self.assertGreater(len(pages), 2)
        for page in pages[:-1]:
            self.assertIn("Pattern Cases Others", page)
        self.assertNotIn("Save", "".join(pages))

    def test_tables_fit_the_paper_whatever_the_window(self):
        self.page.set_viewport_size({"width": 673, "height": 900})
        self.open("diabetes_complications/report.html")
        self.page.emulate_media(media="print")
        # A4 less the margins is 178 mm.
        for table in self.page.locator("table:visible").all():
            self.assertEqual(
                table.evaluate("own => [own.offsetWidth, getComputedStyle(own).display]"),
                [673, "table"],
            )

    def test_a_filtered_table_says_so(self):
        table = self.open_ranking()
        table.get_by_role("searchbox").fill("‡")
        shown = table.locator("tbody tr:visible").count()
        self.assertIn(f"“‡”: {shown} of the 100 rows", self.printed_pages()[0])
