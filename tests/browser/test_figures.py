"""The figures of networks and histograms, as a browser lays out their text."""

from browser import REPORTS, PageTest

FAULTS = """svg => {
  const boxes = selector => [...svg.querySelectorAll(selector)].map(shape => [shape, shape.getBoundingClientRect()]);
  const whole = svg.getBoundingClientRect();
  const isOutside = box => box.left < whole.left - 1 || box.right > whole.right + 1 || box.top < whole.top - 1 || box.bottom > whole.bottom + 1;
  const touches = (box, node) => {
    const [x, y] = [node.x + node.width / 2, node.y + node.height / 2];
    return Math.hypot(Math.max(box.left - x, 0, x - box.right), Math.max(box.top - y, 0, y - box.bottom)) < node.width / 2;
  };
  return boxes("text").filter(([text, box]) => text.textContent.endsWith("…") || isOutside(box)
    || !text.hasAttribute("transform") && boxes("circle").some(([, node]) => touches(box, node))
  ).map(([text]) => text.textContent);
}"""


class Figures(PageTest):
    def test_networks_cut_no_name_and_put_no_text_on_a_node(self):
        kinds = ("network", "matrix", "map", "graph", "trajectory")
        paths = [path for kind in kinds for path in REPORTS.glob(f"*/figures/*-{kind}.svg")]
        self.assertGreaterEqual(len(paths), 9)
        self.page.set_content("".join(path.read_text() for path in paths))
        for path, figure in zip(paths, self.page.locator("svg").all(), strict=True):
            self.assertEqual(figure.evaluate(FAULTS), [], path)

    def test_histograms_name_both_axes(self):
        self.open("first_study/figures/data-years.svg")
        self.assertLessEqual(
            {"Year", "Records"}, set(self.page.locator("text").all_text_contents())
        )
