//! One tree as a drawing, and its leaves as rules in words.

use super::features::{Cells, Features};
use super::grow::{Node, Split};
use crate::base::decimal::show;
use crate::base::text::{capitalised, join};
use crate::methods::rows::Rows;
use crate::methods::{Input, caution};
use crate::results::*;

/// One side of a split.
#[derive(Clone)]
struct Answer {
    column: u32,
    is_high: bool,
    key: String,
    words: String,
}

struct Writer<'a> {
    input: &'a Input<'a>,
    draft: &'a mut Draft,
    nodes: &'a [Node],
    features: &'a Features,
    rows: &'a Rows,
    branches: Vec<Branch>,
    /// Each leaf's risk, key, words, and its cells n, events and percent.
    leaves: Vec<(f64, String, String, [CellId; 3])>,
}

/// `counts` are those of all entries, of the non-cases and of the cases.
pub(super) fn write(
    input: &Input,
    draft: &mut Draft,
    nodes: &[Node],
    features: &Features,
    rows: &Rows,
    label: &str,
    counts: [CountId; 3],
) {
    let mut writer =
        Writer { input, draft, nodes, features, rows, branches: Vec::new(), leaves: Vec::new() };
    writer.visit(0, &Vec::from_iter(0..rows.used.len() as u32), counts, &[]);
    let Writer { branches, mut leaves, .. } = writer;
    // By risk, unless that would bracket a masked one.
    if input.policy.min_cell == 1 {
        leaves.sort_by(|one, other| other.0.total_cmp(&one.0));
    }
    let mut grid =
        Grid::new(format!("The tree’s rules for “{label}”."), ["Rule", "n", "Cases", "%"]);
    for (_, key, words, cells) in leaves {
        let rule = draft.text(words.as_str(), &Basis::default());
        draft.row(
            "rules",
            key,
            ["n", "events", "percent"].into_iter().zip(cells).chain([("rule", rule)]),
        );
        grid.row(words, cells.map(Phrase::from));
    }
    if branches.len() == 1 {
        return draft.show(caution("The tree has no split, because none removes enough of the impurity. A lower `complexity:` lets it grow."));
    }
    let caption = format!(
        "The tree for “{label}”, grown on all entries. Each branch gives its cases, its size and their ratio."
    );
    draft.show(Figure { name: "tree", caption: caption.into(), chart: Chart::Tree(branches) });
    grid.note("These shares are of the entries that the tree was grown on, so the highest and the lowest are too extreme.");
    draft.show(grid);
}

/// The shortest decimal from `low` up to, but not including, `high`, as near their middle as can be.
fn between(low: f64, high: f64) -> f64 {
    let rounded = |decimals: i32| {
        let scale = libm::pow(10.0, decimals.into());
        [(low.midpoint(high) * scale).round() / scale, (low.midpoint(high) * scale).floor() / scale]
    };
    (0..12).flat_map(rounded).find(|value| (low..high).contains(value)).unwrap_or(low)
}

impl Writer<'_> {
    fn answer(&self, Split { column, bin, .. }: Split, is_high: bool) -> Answer {
        let own = &self.features.columns[column as usize];
        let (name, title) = &self.features.names[own.feature];
        let (key, words) = match (&own.cells, is_high) {
            (Cells::Number { bounds, .. }, _) => {
                let limit = show(between(bounds[bin as usize].1, bounds[bin as usize + 1].0));
                let (sign, words) = if is_high { (">", "over") } else { ("<=", "at most") };
                (format!("{name} {sign} {limit}"), format!("{title} {words} {limit}"))
            }
            (Cells::Flag { level: Some(level), .. }, true) => {
                (format!("{name} = {level}"), format!("{title} is {level}"))
            }
            (Cells::Flag { level: Some(level), .. }, false) => {
                (format!("{name} != {level}"), format!("{title} is not {level}"))
            }
            (_, true) => (name.clone(), format!("with {title}")),
            (_, false) => (format!("not {name}"), format!("without {title}")),
        };
        Answer { column, is_high, key, words }
    }

    /// `members` are positions among the rows in use. The riskier side of a split comes first.
    fn visit(
        &mut self,
        at: usize,
        members: &[u32],
        [size, others, cases]: [CountId; 3],
        path: &[Answer],
    ) {
        let percent = self.draft.share(cases, size, Format::Percent, &Basis::revealing([others]));
        let label = path.last().map_or("All".to_owned(), |answer| capitalised(&answer.words));
        let (node, cells) = (self.nodes[at], [size.into(), cases.into(), percent]);
        self.branches.push(Branch {
            depth: path.len(),
            label,
            cells,
            is_leaf: node.split.is_none(),
        });
        let Some(split) = node.split else {
            // A later question on the same number, with the same answer, is the stricter one.
            let is_implied = |at: usize| {
                path[at + 1..].iter().any(|later| {
                    (later.column, later.is_high) == (path[at].column, path[at].is_high)
                })
            };
            let kept = || (0..path.len()).filter(|at| !is_implied(*at)).map(|at| &path[at]);
            let key = Vec::from_iter(kept().map(|answer| answer.key.as_str())).join(" and ");
            let words = capitalised(&join(kept().map(|answer| &answer.words), "and"));
            let (key, words) =
                if path.is_empty() { ("all".to_owned(), "All".to_owned()) } else { (key, words) };
            return self.leaves.push((node.total.risk(), key, words, cells));
        };
        let (frame, cells) =
            (self.input.frame, &self.features.columns[split.column as usize].cells);
        let mut side_of = vec![None; frame.rows()];
        members.iter().for_each(|member| {
            side_of[self.rows.used[*member as usize]] =
                Some(usize::from(cells.bin(*member) > split.bin))
        });
        let sizes = self.draft.margins(size, frame.tally(2, |row| side_of[row]));
        let counts =
            frame.tally(4, |row| Some(2 * side_of[row]? + usize::from(self.rows.case_of(row)?)));
        let table = self.draft.cross(&sizes, &[others, cases], &counts);
        let risk = |side: usize| self.nodes[split.first as usize + side].total.risk();
        for side in if risk(1) >= risk(0) { [1, 0] } else { [0, 1] } {
            let own: Vec<u32> = members
                .iter()
                .copied()
                .filter(|member| side_of[self.rows.used[*member as usize]] == Some(side))
                .collect();
            let path = [path, &[self.answer(split, side == 1)]].concat();
            self.visit(
                split.first as usize + side,
                &own,
                [sizes[side], table[side][0], table[side][1]],
                &path,
            );
        }
    }
}
