"""A report on a phone, and in the dark."""

from browser import PHONE, PageTest

LEAST_TEXT = """() => Math.min(...[...document.querySelectorAll("svg text")].map(text => {
  const { a, b } = text.getScreenCTM();
  return Math.hypot(a, b) * parseFloat(getComputedStyle(text).fontSize);
}))"""
CUT_CELLS = """cells => cells.filter(cell => {
  const range = new Range();
  range.selectNodeContents(cell);
  const { left, right } = range.getBoundingClientRect();
  const box = cell.closest(".scroll").getBoundingClientRect();
  return right > left && (left < Math.max(box.left, 0) - 1 || right > Math.min(box.right, innerWidth) + 1);
}).map(cell => cell.textContent)"""
BRIGHTNESS = """(element, property) => {
  const [red, green, blue] = getComputedStyle(element)[property].match(/\\d+/g).map(Number);
  return (red + green + blue) / 765;
}"""


class Screens(PageTest):
    def test_no_table_is_cut_at_any_width_and_each_number_keeps_its_heading(self):
        self.open("diabetes_complications/report.html")
        for width in (1100, 700, PHONE["width"]):
            self.page.set_viewport_size({**PHONE, "width": width})
            self.page.wait_for_function("() => fittedWidth === innerWidth")
            self.assertEqual(self.page.locator("tbody tr > *").evaluate_all(CUT_CELLS), [])
            self.assertEqual(self.page.evaluate("document.documentElement.scrollWidth"), width)
        table = self.exhibit("Metrics of the nodes")
        label = table.locator("td").first.evaluate("td => getComputedStyle(td, '::before').content")
        self.assertEqual(label, f'"{table.locator("thead th").nth(1).text_content()}"')

    def test_on_a_phone_the_text_of_figures_can_be_read(self):
        self.page.set_viewport_size(PHONE)
        self.open("first_study/report.html")
        self.assertGreaterEqual(self.page.evaluate(LEAST_TEXT), 10)
        figure = self.page.locator("figure").first
        figure.get_by_role("button", name="Show it whole").click()
        self.assertLess(figure.locator("svg").bounding_box()["width"], PHONE["width"])

    def test_pages_follow_a_dark_scheme_on_the_screen_only(self):
        body = self.page.locator("body")
        for path in ("comorbidity/calculators/sinus.html", "first_study/report.html"):
            self.open(path)
            for media, is_dark in (("screen", True), ("print", False)):
                self.page.emulate_media(media=media, color_scheme="dark")
                self.assertEqual(body.evaluate(BRIGHTNESS, "backgroundColor") < 0.2, is_dark)
                self.assertEqual(body.evaluate(BRIGHTNESS, "color") > 0.8, is_dark)
                filters = self.page.locator("svg").evaluate_all(
                    "figures => figures.map(svg => getComputedStyle(svg).filter)"
                )
                self.assertTrue(all(("invert" in each) == is_dark for each in filters))
