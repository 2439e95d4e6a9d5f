// Lets the reader sort and filter the tables that are plain lists. Without it they read as printed.
for (const table of document.querySelectorAll("table[data-list]")) {
  const body = table.tBodies[0], rows = [...body.rows], headings = [...table.tHead.rows[0].cells];
  const number = text => {
    const found = /^(<?)(-?(?:∞|[\d,]*\.?\d+(?:e-?\d+)?))/.exec(text.replaceAll("−", "-"));
    return found && Number(found[2].replaceAll(",", "").replace("∞", "1e999")) * (found[1] ? 0.999 : 1);
  };
  headings.forEach((heading, column) => {
    const button = document.createElement("button"), isNumber = heading.classList.contains("number");
    button.append(...heading.childNodes);
    heading.append(button);
    button.addEventListener("click", () => {
      // Each click goes on: one way, the other way, and back to the report's own order.
      const turns = isNumber ? [null, "descending", "ascending"] : [null, "ascending", "descending"];
      const order = turns[(turns.indexOf(heading.getAttribute("aria-sort")) + 1) % 3];
      headings.forEach(other => other.removeAttribute("aria-sort"));
      if (order) heading.setAttribute("aria-sort", order);
      const sign = order === "ascending" ? 1 : -1, text = row => row.cells[column].textContent;
      const compare = (one, other) => {
        if (!isNumber) return sign * text(one).localeCompare(text(other), "en", { numeric: true });
        const [a, b] = [number(text(one)), number(text(other))];
        return (a === null) - (b === null) || sign * ((a > b) - (a < b)) || (a === null ? sign * text(one).localeCompare(text(other)) : 0);
      };
      body.append(...(order ? [...rows].sort(compare) : rows));
    });
  });
  if (rows.length < 10) continue;
  const filter = Object.assign(document.createElement("input"), { type: "search", placeholder: "Filter rows", ariaLabel: "Filter rows" });
  filter.addEventListener("input", () => {
    const words = filter.value.toLowerCase().split(/\s+/);
    const text = row => [...row.cells].map(cell => cell.textContent).join(" ").toLowerCase();
    rows.forEach(row => { row.hidden = !words.every(word => text(row).includes(word)); });
  });
  table.before(filter);
}
