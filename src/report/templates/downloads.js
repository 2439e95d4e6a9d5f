// Saves tables and figures from what the page itself holds, since it is often sent without its folder.
const PIXELS_PER_UNIT = 3;

function save(blob, path) {
  const link = element("a", { href: URL.createObjectURL(blob), download: path.split("/").pop() });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60000);
}

const embedded = new Map([...document.querySelectorAll("template[data-file]")].map(({ dataset }) => [dataset.file, dataset.text]));
for (const link of document.querySelectorAll(".tools a[download]")) {
  const path = link.getAttribute("href");
  link.addEventListener("click", event => {
    event.preventDefault();
    save(new Blob([decodeURIComponent(embedded.get(path))], { type: "text/csv" }), path);
  });
}

const svgText = figure => new XMLSerializer().serializeToString(figure.querySelector("svg"));

function saveSvg(figure) {
  save(new Blob([svgText(figure)], { type: "image/svg+xml" }), figure.dataset.path);
}

async function savePng(figure) {
  const image = element("img", { src: `data:image/svg+xml,${encodeURIComponent(svgText(figure))}` });
  await image.decode();
  const canvas = element("canvas", { width: PIXELS_PER_UNIT * image.width, height: PIXELS_PER_UNIT * image.height });
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  canvas.toBlob(blob => save(blob, figure.dataset.path.replace(/svg$/, "png")));
}

for (const figure of document.querySelectorAll("figure")) {
  for (const [format, action] of [["SVG", saveSvg], ["PNG", savePng]]) {
    const button = figure.querySelector(".tools").appendChild(element("button", { textContent: `Save as ${format}` }));
    button.addEventListener("click", () => action(figure));
  }
}
