// Lets the reader sort and filter the tables that are plain lists, and see the rest of a ranking.
// Without it they read as printed.
const element = (tag, properties) => Object.assign(document.createElement(tag), properties);
const LEAST_ROWS_TO_FILTER = 10;

// Numbers as they are typed: with a hyphen for a minus, and without commas between thousands.
const asTyped = text => text.toLowerCase().replaceAll("−", "-").replace(/(\d),(?=\d{3})/g, "$1");

function numberIn(text) {
  const found = /^(?:about )?(<?)(-?(?:∞|\d*\.?\d+(?:e-?\d+)?))/.exec(asTyped(text));
  return found && Number(found[2].replace("∞", "1e999")) * (found[1] ? 0.999 : 1);
}

// Cells without a number go last in either order.
function sortedRows(rows, heading, order) {
  const sign = order === "ascending" ? 1 : -1;
  const keyed = rows.map(row => {
    const text = row.cells[heading.cellIndex].textContent;
    return { row, text, number: heading.classList.contains("number") ? numberIn(text) : null };
  });
  keyed.sort((one, other) => {
    if (one.number === null && other.number === null) return sign * one.text.localeCompare(other.text, "en", { numeric: true });
    return (one.number === null) - (other.number === null) || sign * ((one.number > other.number) - (one.number < other.number));
  });
  return keyed.map(({ row }) => row);
}

class ListTable {
  filter = "";
  showsAll = false;

  constructor(table) {
    const [body, further] = table.tBodies;
    this.body = body;
    this.printed = new Set(body.rows);
    this.rows = [...body.rows, ...(further?.rows ?? [])];
    this.texts = this.rows.map(row => asTyped([...row.cells].map(cell => cell.textContent).join(" ")));
    this.headings = [...table.tHead.rows[0].cells];
    this.exhibit = table.closest(".exhibit");
    // In the caption, so that a table which is printed or copied says that it is not the report's own.
    this.status = table.createCaption().appendChild(element("span", { role: "status" }));
    this.headings.forEach(heading => this.addSorting(heading));
    const tools = element("p", { className: "tools" });
    if (further) tools.append(this.furtherRowsButton());
    if (this.rows.length >= LEAST_ROWS_TO_FILTER) tools.append(this.filterBox());
    if (tools.firstChild) this.exhibit.prepend(tools);
    body.append(...this.rows);
    further?.remove();
    this.update();
  }

  addSorting(heading) {
    // A browser does not repeat a heading on each printed page if it holds a <button>.
    const button = element("span", { role: "button", tabIndex: 0, title: "Sort by this column" });
    button.append(...heading.childNodes);
    heading.append(button);
    button.addEventListener("click", () => this.sort(heading));
    button.addEventListener("keydown", event => {
      if (event.key !== "Enter" && event.key !== " ") return;
      event.preventDefault();
      this.sort(heading);
    });
  }

  // Each click goes on: one way, the other way, and back to the report's own order.
  sort(heading) {
    const turns = heading.classList.contains("number") ? [null, "descending", "ascending"] : [null, "ascending", "descending"];
    const order = turns[(turns.indexOf(heading.getAttribute("aria-sort")) + 1) % 3];
    this.headings.forEach(other => other.removeAttribute("aria-sort"));
    if (order) heading.setAttribute("aria-sort", order);
    this.body.append(...(order ? sortedRows(this.rows, heading, order) : this.rows));
    this.update();
  }

  furtherRowsButton() {
    const words = () => this.showsAll ? `Show the first ${this.printed.size}` : `Show all ${this.rows.length.toLocaleString("en")} kept rows`;
    const button = element("button", { textContent: words() });
    button.addEventListener("click", () => {
      this.showsAll = !this.showsAll;
      button.textContent = words();
      this.update();
    });
    return button;
  }

  filterBox() {
    const box = element("input", { type: "search", placeholder: "Filter rows", ariaLabel: "Filter rows", autocomplete: "off" });
    box.addEventListener("input", () => {
      this.filter = box.value.trim();
      this.update();
    });
    return box;
  }

  // A filter looks through the further rows too.
  update() {
    const words = asTyped(this.filter).split(/\s+/);
    const includesFurther = this.showsAll || this.filter !== "";
    this.rows.forEach((row, at) => {
      row.hidden = !(includesFurther || this.printed.has(row)) || !words.every(word => this.texts[at].includes(word));
    });
    this.exhibit.querySelector(".notes span")?.toggleAttribute("hidden", !includesFurther);
    const [shown, all] = [this.rows.filter(row => !row.hidden), this.rows].map(rows => rows.length.toLocaleString("en"));
    const sorted = this.headings.find(heading => heading.hasAttribute("aria-sort"));
    // A ranking may have had more rows than its `keep:`.
    const whole = this.rows.length > this.printed.size ? `the ${all} rows that the study keeps` : `${all} rows`;
    const sentences = [];
    if (this.filter) sentences.push(`Filtered by “${this.filter}”: ${shown} of ${whole}.`);
    else if (this.showsAll) sentences.push(`Extended to ${whole}.`);
    if (sorted) sentences.push(`Sorted by “${sorted.textContent}”, ${sorted.getAttribute("aria-sort")}.`);
    this.status.textContent = sentences.join(" ");
    this.exhibit.dispatchEvent(new Event("rowschange"));
  }
}

document.querySelectorAll("table[data-list]").forEach(table => new ListTable(table));
