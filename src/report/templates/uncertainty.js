// The uncertainty of a risk, by simulation. Each row of each table is drawn from its Dirichlet posterior
// under Jeffreys's prior. It uses only the counts that the page holds, which are already safe to publish.
const DRAWS = 2000;
const countError = Number(form.dataset.countError);

// A Weyl sequence through MurmurHash3's finaliser. It is seeded, so a question always has one answer.
class RandomNumbers {
  state = 0;

  uniform() {
    let bits = this.state = this.state + 0x9e3779b9 | 0;
    bits = Math.imul(bits ^ bits >>> 16, 0x85ebca6b);
    bits = Math.imul(bits ^ bits >>> 13, 0xc2b2ae35);
    return (((bits ^ bits >>> 16) >>> 0) + 0.5) / 2 ** 32;
  }

  normal() {
    return Math.sqrt(-2 * Math.log(this.uniform())) * Math.cos(2 * Math.PI * this.uniform());
  }

  // Marsaglia and Tsang 2000.
  gamma(shape) {
    if (shape < 1) return this.gamma(shape + 1) * this.uniform() ** (1 / shape);
    const d = shape - 1 / 3;
    for (;;) {
      const x = this.normal();
      const v = (1 + x / Math.sqrt(9 * d)) ** 3;
      if (v > 0 && Math.log(this.uniform()) < x * x / 2 + d - d * v + d * Math.log(v)) return d * v;
    }
  }
}

function drawnTable({ variables, states, cells, sizes }, random) {
  const drawn = sizes.flatMap((people, row) => {
    const weights = cells.slice(row * states, (row + 1) * states).map(share => {
      const count = share * people;
      // Smoothing moved the count. It left a zero as it was, and a small count near its true size.
      const error = Math.min(countError, count / 2) * random.normal();
      return random.gamma(Math.max(count + error, 0) + 0.5);
    });
    const total = weights.reduce((sum, weight) => sum + weight);
    return weights.map(weight => weight / total);
  });
  return { variables, cells: drawn };
}

// The 95% limits of the risk and of its ratio to everyone's. It works in short spells, so that the page
// stays usable, and gives null once the answer is no longer wanted.
async function limits(target, state, evidence, isWanted) {
  const random = new RandomNumbers();
  const risks = new Float64Array(DRAWS);
  const ratios = new Float64Array(DRAWS);
  let pauseAt = 0;
  for (let draw = 0; draw < DRAWS; draw++) {
    if (performance.now() > pauseAt) {
      await new Promise(resume => setTimeout(resume));
      if (!isWanted()) return null;
      pauseAt = performance.now() + 30;
    }
    const tables = new Map();
    const tableOf = node => tables.get(node) ?? tables.set(node, drawnTable(node, random)).get(node);
    risks[draw] = chance(target, state, evidence, tableOf);
    if (evidence.length) ratios[draw] = risks[draw] / chance(target, state, [], tableOf);
  }
  const tail = 0.025 * DRAWS;
  return [risks, ratios].map(draws => [draws.sort()[tail - 1], draws[DRAWS - tail]]);
}
