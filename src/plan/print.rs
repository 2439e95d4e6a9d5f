//! The plan as `studyc plan` prints it.

use std::collections::BTreeMap;
use std::fmt::{self, Formatter};

use super::words::{offsets, offsets_in_hours};
use super::*;
use crate::base::day::Step;
use crate::base::decimal::show;

impl fmt::Display for Plan {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let extraction = &self.extraction;
        let mut printer = PlanPrinter { extraction, numbers: BTreeMap::new() };
        writeln!(out, "study {:?} (seed {})", self.title, extraction.seed)?;
        for (name, value) in &self.params {
            writeln!(out, "  param {name} = {value}")?;
        }
        writeln!(out, "\nload only events in")?;
        for set in self.needed_codes() {
            writeln!(out, "  {set}")?;
        }
        writeln!(out, "\ncompute")?;
        printer.nodes(out)?;
        for cohort in &extraction.cohorts {
            printer.cohort(cohort, out)?;
        }
        for analysis in &self.analyses {
            printer.analysis(analysis, &self.analyses, out)?;
        }
        if !self.claims.is_empty() {
            writeln!(out, "\nexpect")?;
        }
        for claim in &self.claims {
            writeln!(out, "  {} {} {}", claim.address, claim.comparison.symbol(), claim.written)?;
        }
        Ok(())
    }
}

struct PlanPrinter<'a> {
    extraction: &'a Extraction,
    /// The step that computes each node. Simple nodes are printed in place and have none.
    numbers: BTreeMap<NodeId, usize>,
}

impl PlanPrinter<'_> {
    fn nodes(&mut self, out: &mut Formatter) -> fmt::Result {
        let graph = &self.extraction.graph;
        for id in graph.reachable(self.extraction.roots()) {
            let node = &graph[id];
            let simple = matches!(node.op, Op::Dated(_)) || node.op.inputs().is_empty();
            if simple && !matches!(node.op, Op::Scan(_)) {
                continue;
            }
            let grain = match node.grain {
                grain if grain.is_per_event() => "per event",
                grain if grain.now => "per piece",
                grain if grain.is_per_entry() => "per entry",
                grain if grain.person => "per person",
                _ => "once",
            };
            let named = self.extraction.definitions.iter().filter(|(_, node)| *node == id);
            let names: String = named.map(|(naming, _)| format!(", {}", naming.name)).collect();
            let step = format!("%{} = {}", self.numbers.len() + 1, self.op(&node.op));
            let kind = format!("{:?}", node.kind).to_lowercase();
            writeln!(out, "  {step:<56} # {kind} {grain}{names}")?;
            self.numbers.insert(id, self.numbers.len() + 1);
        }
        Ok(())
    }

    fn name(&self, id: NodeId) -> String {
        match self.numbers.get(&id) {
            Some(number) => format!("%{number}"),
            None => self.op(&self.extraction.graph[id].op),
        }
    }

    fn shifted(&self, days_and_number: &[NodeId], unit: Step) -> String {
        let sign = if unit.amount() < 0 { " - " } else { " + " };
        format!("{} * {unit}", self.names(days_and_number, sign))
    }

    fn names(&self, ids: &[NodeId], separator: &str) -> String {
        ids.iter().map(|id| self.name(*id)).collect::<Vec<_>>().join(separator)
    }

    fn op(&self, op: &Op) -> String {
        let inputs = self.names(&op.inputs(), ", ");
        match op {
            Op::Constant(Constant::Number(number)) => show(number.0),
            Op::Constant(Constant::Date(day)) => day.to_string(),
            Op::Constant(Constant::Text(text)) => format!("{text:?}"),
            Op::Constant(Constant::Truth(truth)) => truth.to_string(),
            Op::Constant(Constant::Unknown) => "unknown".to_owned(),
            Op::Person(PersonField::Column(name)) => name.clone(),
            Op::Person(field) => snake_case(field),
            Op::Entry(field) => snake_case(field),
            Op::Calendar(calendar) => snake_case(calendar),
            Op::Scan(set) => format!("scan {set}"),
            Op::This(1) => "this".to_owned(),
            Op::This(level) => format!("this{level}"),
            Op::Linked { link, .. } => format!("{link}.{inputs}"),
            Op::Dated(_) => inputs,
            Op::Union(_) => format!("union({inputs})"),
            Op::Window { events, relation, negated } => {
                let relation = self.relation(*relation);
                format!("{} {}{relation}", self.name(*events), if *negated { "not " } else { "" })
            }
            Op::Filter { events, test, .. } => self.names(&[*events, *test], " where "),
            Op::Move { to: Destination::LastDay, .. } => format!("end_of({inputs})"),
            Op::Move { to: Destination::By(step), .. }
            | Op::Call { function: Function::Shift(step), .. } => {
                format!("{inputs} {} {step}", if step.amount() < 0 { '-' } else { '+' })
            }
            Op::Move { events, to: Destination::ByNumber(unit, number) } => {
                self.shifted(&[*events, *number], *unit)
            }
            Op::Redate { events, days: NewDays { start, end, .. } } => {
                let [events, start, end] = [events, start, end].map(|id| self.name(*id));
                format!("with_dates({events}, start: {start}, end: {end})")
            }
            Op::Episodes { rule, .. } => format!("episodes({inputs}, {})", episode_options(rule)),
            Op::Pick { which: EventPosition::Nth(1), .. } => format!("first({inputs})"),
            Op::Pick { which: EventPosition::Nth(n), .. } => format!("nth({inputs}, {n})"),
            Op::Pick { which: EventPosition::Last, .. } => format!("last({inputs})"),
            Op::Pick { which: EventPosition::Each, .. } => inputs,
            Op::Field { field, .. } => format!("{inputs}.{}", field.name()),
            Op::Summarise { events, value, statistic, .. } => {
                let name = match statistic {
                    EventStatistic::Summary(summary) => snake_case(summary),
                    EventStatistic::Distinct => snake_case(statistic),
                };
                format!("{name}({})", self.names(&[*value, *events], " over "))
            }
            Op::Aggregate { function, .. } => match function {
                Aggregate::Exists => format!("exists({inputs})"),
                Aggregate::Days => format!("count({inputs})"),
                Aggregate::Rows => format!("count_rows({inputs})"),
                Aggregate::Covered(..) => format!("days_covered({inputs})"),
                Aggregate::Column(summary, name) => {
                    format!("{}({inputs}.{name})", snake_case(summary))
                }
            },
            Op::Call { function, arguments } => self.call(function, arguments, &inputs),
        }
    }

    fn relation(&self, relation: Relation) -> String {
        let words = match relation {
            Relation::Near { from, to, .. } => offsets(from, to),
            Relation::Timed { from, to, .. } => offsets_in_hours(from, to),
            Relation::Between(..) => "from".to_owned(),
            Relation::Overlapping(..) => "overlapping".to_owned(),
            Relation::During(_) => "during".to_owned(),
            Relation::Covering(_) => "covering".to_owned(),
        };
        format!("{words} {}", self.names(&relation.anchors(), " to "))
    }

    fn call(&self, function: &Function, arguments: &[NodeId], inputs: &str) -> String {
        match function {
            Function::And => self.names(arguments, " and "),
            Function::Or => self.names(arguments, " or "),
            Function::Compare(test) => self.names(arguments, &format!(" {} ", test.symbol())),
            Function::Arithmetic(Arithmetic::Add) => self.names(arguments, " + "),
            Function::Arithmetic(Arithmetic::Subtract) => self.names(arguments, " - "),
            Function::Arithmetic(Arithmetic::Multiply) => self.names(arguments, " * "),
            Function::Arithmetic(Arithmetic::Divide) => self.names(arguments, " / "),
            Function::Arithmetic(Arithmetic::Power) => self.names(arguments, " ^ "),
            Function::Fitted(name, kind) => format!(
                "{name}.{}({inputs})",
                if *kind == Type::Number { "probability" } else { "case" }
            ),
            Function::ShiftBy(unit) => self.shifted(arguments, *unit),
            Function::Maths(maths) => format!("{}({inputs})", snake_case(maths)),
            Function::Prefix(length) => format!("prefix({inputs}, {length})"),
            Function::Suffix(length) => format!("suffix({inputs}, {length})"),
            Function::Bands(_, names) => format!("bands({inputs}: {})", names.join(", ")),
            _ => format!("{}({inputs})", snake_case(function)),
        }
    }

    fn cohort(&self, cohort: &Cohort, out: &mut Formatter) -> fmt::Result {
        let words = Words::new(self.extraction);
        write!(out, "\ncohort {}", cohort.naming.name)?;
        if let Some(parent) = cohort.parent {
            write!(out, " from {}", self.extraction.cohort_name(parent))?;
        }
        writeln!(out)?;
        if let Some(Index { events, rule }) = cohort.index {
            writeln!(out, "  index ({}): {}", snake_case(&rule), self.name(events))?;
        }
        for Criterion { label, test, excludes, .. } in &cohort.criteria {
            let verb = if *excludes { "exclude" } else { "require" };
            writeln!(out, "  {verb} {label:?}: {}\n      {}", self.name(*test), words.of(*test))?;
        }
        if !cohort.ends.is_empty() {
            writeln!(out, "  exit: earliest({})", self.names(&cohort.ends, ", "))?;
        }
        Ok(())
    }

    fn analysis(&self, analysis: &Analysis, all: &[Analysis], out: &mut Formatter) -> fmt::Result {
        let frame = &self.extraction.frames[analysis.frame];
        let mut cohorts =
            with_commas(frame.cohorts.iter().map(|id| self.extraction.cohort_name(*id)));
        if let Some(sampler) = all.iter().find(|other| Some(other.frame) == frame.sampled_by) {
            cohorts = format!("{}, a sample of {cohorts}", sampler.naming.name);
        }
        let Analysis { naming, method, .. } = analysis;
        writeln!(out, "\nanalysis {} = {} on {cohorts}", naming.name, method.name)?;
        if analysis.is_of_list() {
            return writeln!(out, "  the results of: {}", with_commas(analysis.sources()));
        }
        self.frame(frame, out)?;
        for Setting { name, .. } in method.settings {
            if let Some(value) = analysis.option(name) {
                self.option(name, value, frame, out)?;
            }
        }
        if !analysis.variants.is_empty() {
            writeln!(out, "  vary: {}", analysis.variants.join(", "))?;
        }
        if let Some(reason) = &analysis.look_ahead {
            writeln!(out, "  allow_look_ahead: {reason:?}")?;
        }
        Ok(())
    }

    fn frame(&self, frame: &FrameRequest, out: &mut Formatter) -> fmt::Result {
        if let Some(outcome) = &frame.follow_up {
            let risk = offsets(Some(outcome.risk_from), outcome.risk_to);
            let event = self.name(outcome.event);
            write!(out, "  outcome: {} = {event}, at risk {risk} index", outcome.naming.name)?;
            if let Some(repeats) = outcome.repeats {
                write!(out, ", repeats {}", self.name(repeats.events))?;
                repeats.pause.map_or(Ok(()), |pause| write!(out, ", pause {pause}"))?;
            }
            match outcome.competing {
                Some(competing) => writeln!(out, ", competing {}", self.name(competing))?,
                None => writeln!(out)?,
            }
        }
        if !frame.splits.is_empty() {
            writeln!(out, "  split: {}", self.names(&frame.splits, ", "))?;
        }
        for ColumnRequest { group, naming, node, .. } in &frame.columns {
            writeln!(out, "  {group}: {} = {}", naming.name, self.name(*node))?;
        }
        for items in &frame.items {
            for source in &items.sources {
                let events = self.name(source.events());
                let item = match source {
                    ItemSource::Named { naming, .. } => format!("{} = {events}", naming.name),
                    ItemSource::CodesOf { grouping, .. } => match grouping {
                        CodeGrouping::Each => format!("codes_of({events})"),
                        CodeGrouping::Length(length) => {
                            format!("codes_of({events}, length: {length})")
                        }
                        CodeGrouping::Level(level) => {
                            format!("codes_of({events}, level: {level:?})")
                        }
                    },
                };
                let ancestors = if items.as_terms.is_some() { ", with ancestors" } else { "" };
                writeln!(out, "  {}: {item}{ancestors}", items.group)?;
            }
            for set in &items.without {
                writeln!(out, "      without {set}")?;
            }
        }
        Ok(())
    }

    fn option(
        &self,
        name: &str,
        value: OptionValue,
        frame: &FrameRequest,
        out: &mut Formatter,
    ) -> fmt::Result {
        let text = match value {
            OptionValue::Date(day) => day.to_string(),
            OptionValue::Count(count) => count.to_string(),
            OptionValue::Choice(word) => word.to_owned(),
            OptionValue::Choices(words) => words.join(", "),
            OptionValue::Number(number) => show(number),
            OptionValue::Numbers(numbers) | OptionValue::Bands(numbers, _) => {
                format!("{numbers:?}")
            }
            OptionValue::Length(step) => step.to_string(),
            OptionValue::Calipers(widths) => with_commas(widths.iter()),
            OptionValue::Times(times) => with_commas(times.iter().map(|(key, _)| key)),
            OptionValue::Standard(standard) => standard.title.clone(),
            OptionValue::Calendar(groups) if groups.cuts_follow_up => {
                format!("each {} of follow-up", groups.period.name())
            }
            OptionValue::Calendar(groups) => format!("the {} of index", groups.period.name()),
            OptionValue::Sources(names) => names.join(", "),
            OptionValue::Keys(items) => with_commas(items.iter().map(|keys| &keys[0])),
            OptionValue::Cohorts(places) => {
                with_commas(places.iter().map(|at| self.extraction.cohort_name(frame.cohorts[*at])))
            }
            OptionValue::Model(model) => {
                let terms = model.terms.iter().map(
                    |StoredTerm { feature, level, slope, .. }| match level {
                        Some(level) => format!(" + {slope} * {feature}={level}"),
                        None => format!(" + {slope} * {feature}"),
                    },
                );
                format!("{}{}", model.intercept, String::from_iter(terms))
            }
            OptionValue::Queries(queries) => {
                return queries.iter().try_for_each(|(naming, states)| {
                    let states =
                        states.iter().map(|(variable, state)| format!("{variable} = {state}"));
                    writeln!(out, "  {name} {}: {}", naming.name, with_commas(states))
                });
            }
        };
        writeln!(out, "  {name}: {text}")
    }
}

fn with_commas(parts: impl Iterator<Item = impl ToString>) -> String {
    Vec::from_iter(parts.map(|part| part.to_string())).join(", ")
}

fn episode_options(rule: &EpisodeRule) -> String {
    let mut options = vec![format!("gap: {}", rule.gap)];
    options.extend((rule.grace.amount() != 0).then(|| format!("grace: {}", rule.grace)));
    options.extend(rule.lasting.map(|step| format!("lasting: {step}")));
    options.extend(rule.stockpile.then(|| "stockpile: true".to_owned()));
    options.join(", ")
}

/// The name of a variant without fields: `NewYear` gives `new_year`.
fn snake_case(variant: &impl fmt::Debug) -> String {
    let mut name = String::new();
    for letter in format!("{variant:?}").chars() {
        if letter.is_uppercase() && !name.is_empty() {
            name.push('_');
        }
        name.push(letter.to_ascii_lowercase());
    }
    name
}
