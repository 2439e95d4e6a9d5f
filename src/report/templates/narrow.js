// No table is cut off. One that is wider than the text takes the margins, and one that is wider than
// the window lists each row's cells under its label.
function fitTable(table) {
  const box = table.parentElement;
  box.classList.remove("broad");
  table.classList.remove("stacked");
  if (table.offsetWidth <= box.clientWidth) return;
  if (table.offsetWidth <= document.documentElement.clientWidth - 16) return box.classList.add("broad");
  const headings = [...table.tHead.rows[0].cells].map(heading => heading.textContent);
  table.querySelectorAll("td").forEach(cell => { cell.dataset.heading = headings[cell.cellIndex]; });
  table.classList.add("stacked");
}

const tables = [...document.querySelectorAll("table")];
// Those in the study's own text come without a box.
for (const table of tables.filter(table => !table.closest(".scroll"))) {
  table.insertAdjacentElement("beforebegin", element("div", { className: "scroll" })).append(table);
}
let fittedWidth = null;
function fitTables() {
  // A phone also reports a resize when its address bar moves.
  if (fittedWidth === innerWidth) return;
  fittedWidth = innerWidth;
  tables.forEach(fitTable);
}
fitTables();
addEventListener("resize", fitTables);
for (const table of tables) {
  table.closest(".exhibit")?.addEventListener("rowschange", () => fitTable(table));
  table.closest("details")?.addEventListener("toggle", () => fitTable(table));
}

for (const figure of document.querySelectorAll("figure")) {
  const button = element("button", { className: "fit", textContent: "Show it whole" });
  button.addEventListener("click", () => { button.textContent = figure.classList.toggle("fitted") ? "Enlarge it" : "Show it whole"; });
  figure.querySelector(".scroll").insertAdjacentElement("afterend", element("p", { className: "tools" })).append(button);
}
