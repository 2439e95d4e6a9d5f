// Exact inference by variable elimination. In a table, the first variable changes fastest.
const form = document.forms[0], groups = [...form.querySelectorAll("[data-table]")];
const nodes = groups.map(group => JSON.parse(group.dataset.table));
const size = variables => variables.reduce((cells, at) => cells * nodes[at].states, 1);

function product(factors, variables) {
  const setting = [];
  return Float64Array.from({ length: size(variables) }, (_, rest) => {
    for (const at of variables) {
      setting[at] = rest % nodes[at].states;
      rest = Math.floor(rest / nodes[at].states);
    }
    const place = factor => factor.variables.reduceRight((cell, at) => cell * nodes[at].states + setting[at], 0);
    return factors.reduce((value, factor) => value * factor.cells[place(factor)], 1);
  });
}

// The chance of a state of the target, among those in whom it is known. Null if there is no answer.
function chance(target, state, evidence) {
  const needed = new Set([target, ...evidence.map(([at]) => at)]);
  for (const at of needed) nodes[at].variables.forEach(parent => needed.add(parent));
  const fixed = ([at, value]) => ({ variables: [at], cells: Array.from({ length: nodes[at].states }, (_, own) => +(own === value)) });
  let factors = [...[...needed].map(at => nodes[at]), ...evidence.map(fixed)];
  needed.delete(target);
  while (needed.size) {
    const touching = at => factors.filter(factor => factor.variables.includes(at));
    const scope = at => [...new Set([at, ...touching(at).flatMap(factor => factor.variables)])];
    const [hidden, ...variables] = [...needed].map(scope).reduce((one, other) => size(other) < size(one) ? other : one);
    if (size([hidden, ...variables]) > 2 ** 24) return null;
    const cells = new Float64Array(size(variables));
    product(touching(hidden), [hidden, ...variables]).forEach((value, at) => { cells[Math.floor(at / nodes[hidden].states)] += value; });
    factors = [...factors.filter(factor => !factor.variables.includes(hidden)), { variables, cells }];
    needed.delete(hidden);
  }
  const joint = product(factors, [target]), total = joint.reduce((sum, value, at) => sum + (at === nodes[target].missing ? 0 : value), 0);
  return total > 0 ? joint[state] / total : null;
}

function update() {
  const [target, state] = form.elements.outcome.value.split(" ").map(Number);
  groups.forEach((group, at) => { group.hidden = at === target; });
  const chosen = groups.map((group, at) => [at, group.querySelector(":checked").value]);
  const evidence = chosen.filter(([at, value]) => at !== target && value !== "").map(([at, value]) => [at, Number(value)]);
  const [risk, overall] = [chance(target, state, evidence), chance(target, state, [])];
  const rounded = value => value.toLocaleString("en", { maximumSignificantDigits: 3 });
  const [shown, change] = ["risk", "change"].map(id => document.getElementById(id));
  shown.dataset.value = risk ?? "";
  shown.textContent = risk === null ? "No answer" : `${rounded(100 * risk)}%`;
  change.textContent = risk === null ? "The network holds these states to be impossible together, or is too tangled to answer."
    : evidence.length ? `${rounded(risk / overall)} times the risk of everyone, which is ${rounded(100 * overall)}%` : "in everyone";
}

form.addEventListener("change", update);
form.addEventListener("reset", () => setTimeout(update));
update();
