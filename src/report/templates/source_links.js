// A line of the source that a section links to gets a link back, to where the reader came from.
function pointBack(back, link) {
  back.href = `#${link.id}`;
  back.dataset.to = link.closest(".exhibit")?.id.replace("Table", "Table ") || "the results";
}

document.querySelectorAll("a[data-source]").forEach((link, number) => {
  const line = document.getElementById(link.hash.slice(1));
  if (!line) return;
  link.id = `SourceLink${number}`;
  line.tabIndex = -1;
  const back = line.querySelector(".back") ?? line.appendChild(element("a", { className: "back" }));
  if (!back.href) pointBack(back, link);
  link.addEventListener("click", () => {
    pointBack(back, link);
    history.replaceState({ focus: link.id }, "");
  });
});

// The browser's own Back button restores the place on the page, but not the focus.
addEventListener("popstate", ({ state }) => {
  if (state?.focus) setTimeout(() => document.getElementById(state.focus).focus({ preventScroll: true }));
});
