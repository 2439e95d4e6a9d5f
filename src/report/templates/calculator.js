// Shows the risk for what the reader has chosen.
const [result, shown, interval, change] = ["result", "risk", "interval", "change"].map(id => document.getElementById(id));
const rounded = value => value.toLocaleString("en", { maximumSignificantDigits: 3 });
let latestQuestion = 0;

// Limits get the digits that 2,000 draws can give, and always hold the estimate, even one of 0% or 100%.
function span([lower, upper], estimate, scale, unit) {
  const ends = [Math.min(lower, estimate), Math.max(upper, estimate)].map(end => scale * end);
  const step = ends[1] > ends[0] ? 10 ** Math.floor(Math.log10((ends[1] - ends[0]) / 3)) : 1;
  const outwards = [Math.floor(ends[0] / step + 1e-9), Math.ceil(ends[1] / step - 1e-9)];
  return outwards.map(steps => (steps * step).toLocaleString("en", { maximumSignificantDigits: 6 }) + unit).join(" to ");
}

async function update() {
  const question = ++latestQuestion;
  const [target, state] = form.elements.outcome.value.split(" ").map(Number);
  groups.forEach((group, at) => { group.hidden = at === target; });
  const chosen = groups.map((group, at) => [at, group.querySelector(":checked").value]);
  const evidence = chosen.filter(([at, value]) => at !== target && value !== "").map(([at, value]) => [at, Number(value)]);
  const risk = chance(target, state, evidence);
  const overall = chance(target, state, []);
  shown.dataset.value = risk ?? "";
  result.ariaBusy = risk !== null;
  if (risk === null) {
    shown.textContent = "No answer";
    interval.textContent = "";
    change.textContent = "The network holds these states to be impossible together, or is too tangled to answer.";
    return;
  }
  const comparison = range => evidence.length ? `${rounded(risk / overall)} times (${range}) the risk of everyone, which is ${rounded(100 * overall)}%` : "In everyone";
  shown.textContent = `${rounded(100 * risk)}%`;
  interval.textContent = "95% interval …";
  change.textContent = comparison("…");
  const found = await limits(target, state, evidence, () => question === latestQuestion);
  if (!found) return;
  [interval.dataset.lower, interval.dataset.upper] = found[0];
  interval.textContent = `95% interval ${span(found[0], risk, 100, "%")}`;
  change.textContent = comparison(span(found[1], risk / overall, 1, ""));
  result.ariaBusy = false;
}

// The result stays at the top, so an option that takes the focus must be scrolled out from under it.
const banner = result.parentElement;
form.addEventListener("focusin", ({ target }) => {
  const option = target.closest("[role=radiogroup]");
  if (!option || !target.matches(":focus-visible")) return;
  requestAnimationFrame(() => {
    const covered = banner.getBoundingClientRect().bottom - option.getBoundingClientRect().top;
    if (covered > 0) scrollBy(0, -covered);
  });
});
form.addEventListener("change", update);
form.addEventListener("reset", () => setTimeout(update));
update();
