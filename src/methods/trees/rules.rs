//! One tree as a drawing, and its leaves as rules in words.

use super::FEATURES;
use super::features::{Cells, Features};
use super::grow::{Node, Split};
use crate::base::decimal::show;
use crate::base::text::{capitalised, join};
use crate::frame::Values;
use crate::methods::shared::input::{Input, caution};
use crate::methods::shared::rows::Rows;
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
    if !input.policy.is_masking() {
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
    /// Where a split parts some members, with the side of each row of the frame. With masking, a
    /// number is parted at a round value near the split, and not at all if there is none.
    fn apply(&self, split: Split, members: &[u32]) -> Option<(f64, Vec<Option<usize>>)> {
        let (frame, policy) = (self.input.frame, self.input.policy);
        let column = &self.features.columns[split.column as usize];
        let rows = members.iter().map(|member| self.rows.used[*member as usize]);
        let mut side_of = vec![None; frame.rows()];
        let Cells::Number { bounds, .. } = &column.cells else {
            for (row, member) in rows.zip(members) {
                side_of[row] = Some(usize::from(column.cells.bin(*member)));
            }
            return Some((0.0, side_of));
        };
        let variable = frame.variables(FEATURES.name).nth(column.feature)?;
        let Values::Number(numbers) = &variable.values else { unreachable!("only they have bins") };
        let mut limit = between(bounds[split.bin as usize].1, bounds[split.bin as usize + 1].0);
        if policy.is_masking() {
            let held = rows.clone().filter_map(|row| Some((numbers[row]?, frame.person[row])));
            limit = policy.round_cut_near(&Vec::from_iter(held), limit)?;
        }
        rows.for_each(|row| side_of[row] = numbers[row].map(|number| usize::from(number > limit)));
        Some((limit, side_of))
    }

    fn answer(&self, column: u32, limit: f64, is_high: bool) -> Answer {
        let own = &self.features.columns[column as usize];
        let (name, title) = &self.features.names[own.feature];
        let (key, words) = match (&own.cells, is_high) {
            (Cells::Number { .. }, _) => {
                let limit = show(limit);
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

    /// `members` are positions among the rows in use.
    fn visit(
        &mut self,
        at: usize,
        members: &[u32],
        [size, others, cases]: [CountId; 3],
        path: &[Answer],
    ) {
        let percent = self.draft.percent(cases, size);
        let label = path.last().map_or("All".to_owned(), |answer| capitalised(&answer.words));
        let (node, cells) = (self.nodes[at], [size.into(), cases.into(), percent]);
        let (frame, policy) = (self.input.frame, self.input.policy);
        let parted = node.split.and_then(|split| {
            let (limit, side_of) = self.apply(split, members)?;
            let sizes = frame.tally(2, |row| side_of[row]);
            // A leaf may have many entries of few people.
            let has_enough = sizes.iter().all(|size| policy.may_name(size.people));
            has_enough.then_some((split, limit, side_of, sizes))
        });
        self.branches.push(Branch { depth: path.len(), label, cells, is_leaf: parted.is_none() });
        let Some((split, limit, side_of, sizes)) = parted else {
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
        let sizes = self.draft.margins(size, sizes);
        let counts =
            frame.tally(4, |row| Some(2 * side_of[row]? + usize::from(self.rows.case_of(row)?)));
        let table = self.draft.cross(&sizes, &[others, cases], &counts);
        let risk = |side: usize| self.nodes[split.first as usize + side].total.risk();
        // The riskier side comes first, unless that would bracket a masked risk.
        for side in if policy.is_masking() || risk(1) >= risk(0) { [1, 0] } else { [0, 1] } {
            let own: Vec<u32> = members
                .iter()
                .copied()
                .filter(|member| side_of[self.rows.used[*member as usize]] == Some(side))
                .collect();
            let path = [path, &[self.answer(split.column, limit, side == 1)]].concat();
            self.visit(
                split.first as usize + side,
                &own,
                [sizes[side], table[side][0], table[side][1]],
                &path,
            );
        }
    }
}
