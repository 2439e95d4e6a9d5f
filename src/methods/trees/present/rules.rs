//! One tree as a drawing, and its leaves as rules in words.

use crate::base::decimal::show;
use crate::base::text::{capitalised, join};
use crate::methods::shared::input::{Input, caution};
use crate::methods::trees::compute::*;
use crate::results::*;

/// Some entries, and the non-cases and the cases among them.
pub type OutcomeCounts = [CountId; 3];

/// One side of a split.
#[derive(Clone)]
struct RuleClause {
    column: usize,
    is_high: bool,
    key: String,
    words: String,
}

struct LeafRule {
    risk: f64,
    key: String,
    words: String,
    /// `n`, `events` and `percent`.
    cells: [CellId; 3],
}

struct RuleWriter<'a> {
    is_masking: bool,
    draft: &'a mut Draft,
    features: &'a Features,
    branches: Vec<Branch>,
    leaves: Vec<LeafRule>,
}

pub fn present(input: &Input, results: &TreeResults, draft: &mut Draft, counts: OutcomeCounts) {
    let Ok(TreeModel { root: Some(root), .. }) = &results.model else { return };
    let TreeResults { features, outcome_label: label, .. } = results;
    let is_masking = input.policy.is_masking();
    let mut writer = RuleWriter { is_masking, draft, features, branches: vec![], leaves: vec![] };
    writer.visit(root, counts, &[]);
    let RuleWriter { branches, mut leaves, .. } = writer;
    // By risk, unless that would bracket a masked one.
    if !is_masking {
        leaves.sort_by(|one, other| other.risk.total_cmp(&one.risk));
    }
    let mut grid =
        Grid::new(format!("The tree’s rules for “{label}”."), ["Rule", "n", "Cases", "%"]);
    for LeafRule { key, words, cells, .. } in leaves {
        let rule = ("rule", draft.label(&words));
        draft.row("rules", key, ["n", "events", "percent"].into_iter().zip(cells).chain([rule]));
        grid.row(words, cells.map(Phrase::from));
    }
    if branches.len() == 1 {
        return draft.show(caution("The tree has no split, because none removes enough of the impurity. A lower `complexity:` lets it grow."));
    }
    let caption = format!(
        "The tree for “{label}”, grown on all entries. Each branch gives its cases, its size and their ratio."
    );
    draft.show_figure("tree", caption, Chart::Tree(branches));
    grid.note("These shares are of the entries that the tree was grown on, so the highest and the lowest are too extreme.");
    draft.show(grid);
}

impl RuleWriter<'_> {
    fn visit(
        &mut self,
        node: &RuleNode,
        [size, others, cases]: OutcomeCounts,
        path: &[RuleClause],
    ) {
        let cells = [size.into(), cases.into(), self.draft.percent(cases, size)];
        let label = path.last().map_or("All".to_owned(), |clause| capitalised(&clause.words));
        let is_leaf = node.split.is_none();
        self.branches.push(Branch { depth: path.len(), label, cells, is_leaf });
        let Some(split) = &node.split else {
            let (key, words) = rule(path);
            return self.leaves.push(LeafRule { risk: node.risk, key, words, cells });
        };
        let sizes = self.draft.margins(size, &split.sizes);
        let table = self.draft.cross(&sizes, &[others, cases], &split.outcomes);
        // The riskier side comes first, unless that would bracket a masked risk.
        let is_high_first = self.is_masking || split.sides[1].risk >= split.sides[0].risk;
        for side in if is_high_first { [1, 0] } else { [0, 1] } {
            let path = [path, &[clause(self.features, split, side == 1)]].concat();
            self.visit(&split.sides[side], [sizes[side], table[side][0], table[side][1]], &path);
        }
    }
}

fn clause(features: &Features, split: &RuleSplit, is_high: bool) -> RuleClause {
    let column = &features.columns[split.column];
    let (name, title) = &features.names[column.feature];
    let (key, words) = match &column.values {
        FeatureValues::Number { .. } => {
            let threshold = show(split.threshold);
            let (sign, words) = if is_high { (">", "over") } else { ("<=", "at most") };
            (format!("{name} {sign} {threshold}"), format!("{title} {words} {threshold}"))
        }
        FeatureValues::Flag { level: Some(level), .. } => {
            let (sign, words) = if is_high { ("=", "is") } else { ("!=", "is not") };
            (format!("{name} {sign} {level}"), format!("{title} {words} {level}"))
        }
        _ if is_high => (name.clone(), format!("with {title}")),
        _ => (format!("not {name}"), format!("without {title}")),
    };
    RuleClause { column: split.column, is_high, key, words }
}

/// The key and the words of the path to a leaf.
fn rule(path: &[RuleClause]) -> (String, String) {
    if path.is_empty() {
        return ("all".to_owned(), "All".to_owned());
    }
    // A later clause on the same number, on the same side, is the stricter one.
    let kept = path.iter().enumerate().filter(|(at, clause)| {
        let mut later = path[at + 1..].iter();
        !later.any(|later| later.column == clause.column && later.is_high == clause.is_high)
    });
    let (keys, words): (Vec<&str>, Vec<&str>) =
        kept.map(|(_, clause)| (&*clause.key, &*clause.words)).unzip();
    (keys.join(" and "), capitalised(&join(words, "and")))
}
