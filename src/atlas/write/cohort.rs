//! Writes the cohort: its index, its criteria, its exit, and how its entries are merged.

use super::conventions::Convention;
use super::declarations::Declarations;
use super::rows::RowUse;
use super::text::{Clause, days, label, on_one_line, shifted};
use super::windows::IndexEvent;
use crate::atlas::definition::*;
use crate::atlas::tables::DRUGS;
use crate::base::diagnostic::Checked;
use crate::plan::{EVERYONE_STEP, INDEX_STEP, MERGE_STEP};

pub(super) const IGNORED_BOUNDS: &str = "# In ATLAS, only the rules here start and end an entry. Death ends none.\n\
    ignore: birth, death, observation, data_end\n";

pub(super) struct CohortWriter<'w, 'a> {
    definition: &'w Definition,
    declarations: &'w mut Declarations<'a>,
    /// The rows of the attrition table so far.
    labels: Vec<String>,
    text: String,
}

/// The lines between the cohort's braces.
pub(super) fn cohort_body(
    definition: &Definition,
    declarations: &mut Declarations,
) -> Checked<String> {
    let labels = [EVERYONE_STEP, INDEX_STEP, MERGE_STEP].map(str::to_owned).into();
    let mut writer = CohortWriter { definition, declarations, labels, text: String::new() };
    let has_several = writer.entry()?;
    let index = IndexEvent::of_entry(definition.entry.observed);
    for (InclusionRule { name, description, group }, number) in
        definition.inclusion_rules.iter().zip(1..)
    {
        let test = writer.declarations.group(group, index)?;
        if !description.trim().is_empty() {
            writer.text += &format!("# {}\n", on_one_line(description));
        }
        let name = Some(on_one_line(name)).filter(|name| !name.is_empty());
        writer.require(&name.unwrap_or_else(|| format!("Inclusion rule {number}")), &test);
    }
    writer.exit(has_several)?;
    Ok(writer.text)
}

impl CohortWriter<'_, '_> {
    fn require(&mut self, name: &str, test: &Clause) {
        let mut names = [name.to_owned()].into_iter().chain((2..).map(|n| format!("{name} ({n})")));
        let name = names.find(|name| !self.labels.contains(name)).expect("they have no end");
        self.text += &format!("require {}: {}\n", label(&name), test.text);
        self.labels.push(name);
    }

    fn entry_use(&self) -> RowUse {
        let Definition { additional, inclusion_rules, exit, .. } = self.definition;
        let reads_end = matches!(exit, EndStrategy::Offset { from: RowEdge::End, .. });
        let groups = additional.iter().map(|(group, _)| group);
        let groups = groups.chain(inclusion_rules.iter().map(|rule| &rule.group));
        groups.map(RowUse::by_group).fold(RowUse { reads_end, reads_columns: false }, RowUse::and)
    }

    /// One criterion stands in place, and several get a name.
    fn pooled(
        &mut self,
        criteria: &[RowCriterion],
        used: RowUse,
        [ending, title]: [&str; 2],
    ) -> Checked<Clause> {
        let members = criteria.iter().map(|it| self.declarations.observed_rows(it, used));
        let pooled = Clause::joined(members.collect::<Checked<_>>()?, "or");
        Ok(match criteria.len() {
            1 => pooled,
            _ => Clause::tight(self.declarations.define(
                ending,
                &format!(" {}", label(title)),
                &pooled,
            )),
        })
    }

    /// What the observation window asks of a day, each with its label.
    fn observation_tests(&mut self, day: &str) -> Vec<(String, Clause)> {
        let period = self.declarations.call(Convention::PeriodHolding, day);
        let [before, after] = self.definition.entry.observed;
        let sides = [(before, "before", "start <=", -before), (after, "after", "end >=", after)];
        let tests = sides.into_iter().filter(|side| side.0 > 0).map(|(count, side, edge, step)| {
            let test = format!("{}.{edge} {}", period.text, shifted(day, step));
            (format!("Observed for {} {side} index", days(count)), Clause::tight(test))
        });
        let tests = Vec::from_iter(tests);
        if tests.is_empty() { vec![("Observed at index".to_owned(), period)] } else { tests }
    }

    /// Writes the index, and the criteria before the inclusion rules. Tells whether a person can have several entries.
    fn entry(&mut self) -> Checked<bool> {
        let Definition { entry, additional, limit, .. } = self.definition;
        let used = self.entry_use();
        let events = self.pooled(&entry.criteria, used, ["entry", "Entry events"])?;
        let qualified = additional.as_ref().map_or(EventLimit::All, |(_, limit)| *limit);
        let mut additional =
            additional.iter().map(|(group, _)| group).find(|it| it.member_count() > 0);
        let early_limit = [entry.limit, qualified].into_iter().find(|it| *it != EventLimit::All);
        let index = match (early_limit, limit) {
            (Some(early), _) => {
                let mut tests =
                    Vec::from_iter(self.observation_tests("this").into_iter().map(|it| it.1));
                if let Some(group) = additional.take_if(|_| entry.limit == EventLimit::All) {
                    tests.push(self.declarations.test_by_group(group)?);
                }
                let pick = if early == EventLimit::First { "first" } else { "last" };
                format!("{pick}({}{})", events.filtered(tests).text, used.ties())
            }
            (None, EventLimit::All) => format!("each({})", events.text),
            (None, EventLimit::First) => format!("first_eligible({}{})", events.text, used.ties()),
            (None, EventLimit::Last) => format!("last_eligible({}{})", events.text, used.ties()),
        };
        self.text += &format!("index: {index}\n{IGNORED_BOUNDS}");
        if early_limit.is_none() {
            self.observation_tests("index")
                .iter()
                .for_each(|(name, test)| self.require(name, test));
        }
        if let Some(group) = additional {
            let test = self.declarations.group(group, IndexEvent::of_entry(entry.observed))?;
            self.require("Additional criteria", &test);
        }
        Ok(early_limit.is_none() && *limit == EventLimit::All)
    }

    fn exit(&mut self, has_several: bool) -> Checked<()> {
        let Definition { exit, censoring, era_pad, .. } = self.definition;
        let period = self.declarations.call(Convention::PeriodHolding, "index").text;
        let censored = match censoring.is_empty() {
            true => None,
            false => Some(self.pooled(
                censoring,
                RowUse::default(),
                ["censoring", "Censoring events"],
            )?),
        };
        let first_in =
            |window: &str| Some(format!("first({})", censored.as_ref()?.narrowed(window).text));
        let ends_early = matches!(exit, EndStrategy::Offset { days: ..0, .. });
        let mut planned = self.planned_end();
        if let Some(event) = first_in(&format!("from index to {period}.end")).filter(|_| ends_early)
        {
            self.text += "# An end before index gives way to a censoring event.\n";
            planned = planned.map(|end| match exit {
                EndStrategy::Offset { from: RowEdge::Start, .. } => {
                    format!("coalesce({event}, {end})")
                }
                _ => format!("if {end} >= index then {end} else coalesce({event}, {end})"),
            });
        }
        let ends = planned
            .into_iter()
            .chain(first_in("on or after index"))
            .chain([format!("{period}.end")]);
        self.text += &format!("until: {}\n", Vec::from_iter(ends).join(", "));
        if has_several {
            self.text += &format!("merge: {}\n", days(*era_pad));
        } else if ends_early {
            self.text += "# This drops an entry that ends before it starts.\nmerge: 0 days\n";
        }
        Ok(())
    }

    fn planned_end(&mut self) -> Option<String> {
        let declarations = &mut *self.declarations;
        match self.definition.exit {
            EndStrategy::EndOfObservation => None,
            EndStrategy::Offset { from, days } => {
                Some(shifted(["index", "index_row.end"][from as usize], days))
            }
            EndStrategy::DrugEra { set, gap, offset, days_supply } => {
                let rows = [false, true]
                    .map(|is_of_source| declarations.rows_in_set(DRUGS, set, is_of_source));
                let rows = Clause::joined(rows.into(), "or");
                let rows = match days_supply {
                    Some(supply) => {
                        format!("with_dates({}, end: {})", rows.text, shifted("start", supply))
                    }
                    None => declarations.with_ends(rows, DRUGS).text,
                };
                let grace =
                    if offset > 0 { format!(", grace: {}", days(offset)) } else { String::new() };
                let eras = Clause::tight(format!("episodes({rows}, gap: {}{grace})", days(gap)));
                let name = declarations.define("drug_eras", " \"Eras of the drug\"", &eras);
                Some(format!("first({name} covering index).end"))
            }
        }
    }
}
