// A fence such as "toml data.toml" names the file to save its block as, which the reader must see.
for (const code of document.querySelectorAll("pre > code")) {
  const name = [...code.classList].find(word => word.includes("."));
  if (name) code.parentElement.before(Object.assign(document.createElement("p"), { className: "file-name", textContent: name }));
}
