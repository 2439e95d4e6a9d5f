//! The tables of pathways and of lines, and the Sankey diagram of the lines.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use super::compute::{
    LineCounts, MOST_TREATMENTS, NamedClasses, PathwayResults, PathwayStep, treatments,
};
use super::lines::{LineEnding, LineRules};
use crate::base::count::Count;
use crate::base::text::{capitalised, plural};
use crate::frame::{Frame, Item};
use crate::methods::shared::flows::FLOWS;
use crate::methods::shared::input::{Input, caution};
use crate::phrase;
use crate::results::*;

const OTHER: &str = "(other)";
const STOP: &str = "(stop)";

/// A class of a line, as results and the report name it.
#[derive(Clone)]
struct NamedCount {
    key: String,
    title: String,
    count: CountId,
}

fn joined(frame: &Frame, items: &[u32], name_of: fn(&Item) -> String) -> String {
    let all = &treatments(frame).items;
    Vec::from_iter(items.iter().map(|item| name_of(&all[*item as usize]))).join(" + ")
}

pub fn treatment_key(frame: &Frame, items: &[u32]) -> String {
    joined(frame, items, |item| item.key.clone())
}

/// Its key and its title.
fn pathway_names(frame: &Frame, steps: &[PathwayStep]) -> (String, String) {
    let names = steps.iter().map(|step| match step {
        PathwayStep::Treatment(items) => {
            (treatment_key(frame, items), joined(frame, items, Item::title))
        }
        PathwayStep::Stop => (STOP.to_owned(), "stop".to_owned()),
        PathwayStep::More => ("(more)".to_owned(), "further lines".to_owned()),
    });
    let (keys, titles): (Vec<String>, Vec<String>) = names.unzip();
    (keys.join(" > "), titles.join(" → "))
}

pub(super) fn present(input: &Input, results: &PathwayResults, draft: &mut Draft) {
    let (n, _) = input.record_rows(draft, &results.everyone, Count::default());
    let parts = draft.margins(n, [&results.treated, &results.everyone.without(&results.treated)]);
    let treated = parts[0];
    draft.value("treated", treated);
    draft.value("untreated", parts[1]);
    let population = input.population(n, &results.everyone);
    let rules = LineRules::of(input.analysis);
    draft.show(phrase!["Of ", population, ", ", treated, format!(" had a treatment. {rules}")]);
    if results.treated.rows == 0 {
        let reason = if results.everyone.rows == 0 {
            input.why_empty()
        } else {
            "no one had any of the treatments"
        };
        return draft.show(caution(format!("There are no pathways, because {reason}.")));
    }
    show_pathways(input, &results.pathways, treated, draft);
    let classes = show_lines(input, &results.lines, treated, draft);
    show_flows(input, &results.lines, &classes, draft);
}

fn show_pathways(
    input: &Input,
    pathways: &NamedClasses<Vec<PathwayStep>>,
    treated: CountId,
    draft: &mut Draft,
) {
    let counts = draft.partition(treated, &pathways.members);
    let mut grid = Grid::new("Pathways of treatment.", ["Pathway", "n", "% of the treated"]);
    let names = pathways.named.iter().map(|steps| pathway_names(input.frame, steps));
    let other = (OTHER.to_owned(), "Other pathways".to_owned());
    let mut ranks = Vec::new();
    let mut record = |(key, title): (String, String), count: CountId, draft: &mut Draft| {
        let percent = draft.percent(count, treated);
        let label = draft.label(&title);
        draft.row("pathways", key, [("label", label), ("n", count.into()), ("percent", percent)]);
        grid.row(title, [count.into(), percent.into()]);
    };
    let mut named = Vec::from_iter(names.zip(counts.iter().copied()));
    named.sort_by_key(|(_, count)| Reverse(input.policy.rank(draft.rows(*count))));
    for (names, count) in named {
        ranks.push(Rank::greatest_first(count, &names.0));
        record(names, count, draft);
    }
    draft.rank_rows("pathways", &ranks);
    record(other, counts[ranks.len()], draft);
    grid.note(format!(
        "A pathway that does not end in a stop was going on when follow-up ended. {}",
        naming_rule(input, input.analysis.count("top"), "pathways")
    ));
    draft.show_ranked(grid, &ranks);
}

fn naming_rule(input: &Input, most: u64, what: &str) -> String {
    match input.threshold("min_people").0 {
        1 => format!("Up to {most} {what} are named."),
        least => format!("Up to {most} {what} are named, each of at least {least} people."),
    }
}

/// Gives the classes of each line.
fn show_lines(
    input: &Input,
    lines: &[LineCounts],
    treated: CountId,
    draft: &mut Draft,
) -> Vec<Vec<NamedCount>> {
    let mut headings = Vec::from(["Treatment", "n", "%"].map(str::to_owned));
    headings.extend(LineEnding::ALL.map(|ending| capitalised(ending.name())));
    let mut grid = Grid::new("The treatments of each line, and how the line ended.", headings);
    let mut all_classes = Vec::new();
    let mut earlier = treated;
    for (line, number) in lines.iter().zip(1..) {
        let total = if number == 1 { treated } else { draft.part_of(earlier, &line.all) };
        draft.keep(total, Keep::Margin);
        let classes = classes_of(input.frame, &line.treatments, total, draft);
        let endings = draft.partition(total, &line.endings);
        let counts = Vec::from_iter(classes.iter().map(|class| class.count));
        let table = draft.cross(&counts, &endings, &line.endings_by_treatment);
        if line.all.rows > 0 {
            let all = NamedCount {
                key: "(all)".to_owned(),
                title: format!("Line {number}"),
                count: total,
            };
            grid.row(all.title.as_str(), record_class(number, &all, treated, &endings, draft));
        }
        for (class, endings) in classes.iter().zip(&table) {
            if draft.rows(class.count) > 0 {
                grid.indented_row(
                    class.title.as_str(),
                    record_class(number, class, total, endings, draft),
                );
            }
        }
        all_classes.push(classes);
        earlier = total;
    }
    grid.note(format!(
        "A line’s percentage is of all the treated, and a treatment’s of its line. Added, a treatment joined the others; switched, one replaced another; reduced, one ended and the others went on; stopped, all ended, whether or not any began later; ongoing, follow-up ended first. {}",
        naming_rule(input, MOST_TREATMENTS as u64, "treatments of a line")
    ));
    draft.show(grid);
    all_classes
}

fn classes_of(
    frame: &Frame,
    treatments: &NamedClasses<Vec<u32>>,
    total: CountId,
    draft: &mut Draft,
) -> Vec<NamedCount> {
    let names = treatments.named.iter();
    let names = names.map(|items| (treatment_key(frame, items), joined(frame, items, Item::title)));
    let names = names.chain([(OTHER.to_owned(), "Other treatments".to_owned())]);
    let counts = draft.margins(total, &treatments.members);
    names.zip(counts).map(|((key, title), count)| NamedCount { key, title, count }).collect()
}

/// Adds a row to the table `lines`, and gives its cells for the report.
fn record_class(
    line: usize,
    class: &NamedCount,
    whole: CountId,
    endings: &[CountId],
    draft: &mut Draft,
) -> Vec<Phrase> {
    let mut cells = vec![("n", class.count.into()), ("percent", draft.percent(class.count, whole))];
    cells.extend(
        LineEnding::ALL
            .iter()
            .zip(endings)
            .map(|(ending, count)| (ending.name(), CellId::from(*count))),
    );
    let shown = cells.iter().map(|(_, cell)| phrase![*cell]).collect();
    cells.push(("label", draft.label(&class.title)));
    draft.row("lines", format!("{line} / {}", class.key), cells);
    shown
}

fn show_flows(input: &Input, lines: &[LineCounts], classes: &[Vec<NamedCount>], draft: &mut Draft) {
    let (least, _) = input.threshold("min_people");
    let mut columns = vec![classes[0].clone()];
    let mut flows = Vec::new();
    for (step, line) in (1..classes.len()).zip(lines) {
        let [stopped, ongoing] = [2, 1].map(|back| draft.count(&line.next[line.next.len() - back]));
        let mut next = classes[step].clone();
        next.push(NamedCount {
            key: STOP.to_owned(),
            title: "No further treatment".to_owned(),
            count: stopped,
        });
        let rows = Vec::from_iter(classes[step - 1].iter().map(|class| class.count));
        let totals = Vec::from_iter(next.iter().map(|class| class.count).chain([ongoing]));
        let table = draft.cross(&rows, &totals, &line.next_by_treatment);
        for (from, counts) in classes[step - 1].iter().zip(table) {
            for (to, count) in next.iter().zip(counts) {
                if draft.members(count).people >= least {
                    let label = draft.label(format!("{} → {}", from.title, to.title));
                    let key = format!("{step} / {} > {}", from.key, to.key);
                    draft.row(FLOWS.0, key, [("label", label), ("n", count.into())]);
                    flows.push((step, [from.key.clone(), to.key.clone()], count));
                }
            }
        }
        columns.push(next);
    }
    if !flows.is_empty() {
        let caption = format!(
            "Up to {} of treatment. A bar gives how many had a treatment in that line, and a band those who went on from it, with or without a stop between. The rest were still treated when follow-up ended{}.",
            plural(classes.len() as u64, "line"),
            if least > 1 { ", or are too few to draw" } else { "" }
        );
        let chart = sankey(&columns, &flows, draft.undefined());
        draft.show_figure("sankey", caption, Chart::Sankey(chart));
    }
}

/// Each flow has its step, and the keys of the classes that it joins.
fn sankey(
    columns: &[Vec<NamedCount>],
    flows: &[(usize, [String; 2], CountId)],
    absent: CellId,
) -> Sankey {
    let lanes =
        BTreeSet::from_iter(columns.iter().flatten().map(|class| (&class.key, &class.title)));
    let lane_of =
        |key: &String| lanes.iter().position(|(known, _)| *known == key).unwrap_or_default();
    let flows = flows.iter().map(|(step, [from, to], count)| Flow {
        step: *step,
        from: lane_of(from),
        to: lane_of(to),
        size: (*count).into(),
    });
    let sizes = lanes.iter().map(|(key, title)| {
        let classes = columns.iter().map(|column| column.iter().find(|class| class.key == **key));
        (
            (*title).clone(),
            classes.map(|class| class.map_or(absent, |class| class.count.into())).collect(),
        )
    });
    let steps = (1..=columns.len()).map(|number| format!("Line {number}")).collect();
    Sankey { steps, lanes: sizes.collect(), flows: flows.collect() }
}
