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
// `tableOf` gives the table to use for a node.
function chance(target, state, evidence, tableOf = node => node) {
  const needed = new Set([target, ...evidence.map(([at]) => at)]);
  for (const at of needed) nodes[at].variables.forEach(parent => needed.add(parent));
  const fixed = ([at, value]) => ({ variables: [at], cells: Array.from({ length: nodes[at].states }, (_, own) => +(own === value)) });
  let factors = [...[...needed].map(at => tableOf(nodes[at])), ...evidence.map(fixed)];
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
