//! The codes, days and values that a plan mentions, and that its made-up people should have.

use std::collections::{BTreeMap, BTreeSet};

use crate::base::code::{CodeSet, is_hierarchical_by_name};
use crate::base::day::Day;
use crate::plan::*;

const CODES_A_LIST: usize = 6;
const DIAGNOSES: [&str; 8] = ["E119", "F329", "I109", "I489", "J449", "K219", "M545", "N183"];
const OLD_DIAGNOSES: [&str; 8] = ["25000", "2724", "311", "4019", "42731", "496", "53081", "5853"];
const DRUGS: [&str; 8] =
    ["A02BC01", "A10BA02", "B01AC06", "C07AB02", "C09AA02", "C10AA05", "N02BE01", "R03AC02"];

/// What a column is compared with.
#[derive(Default)]
pub(super) struct ComparedValues {
    pub equals: BTreeSet<Number>,
    pub bounds: BTreeSet<Number>,
    pub levels: BTreeSet<String>,
    /// Whether some people must have none of `levels`.
    pub needs_other: bool,
}

#[derive(Default)]
pub(super) struct Hints {
    /// Each a system and some codes, of which a person has any or none.
    pub lists: BTreeSet<Vec<(String, String)>>,
    pub days: BTreeSet<Day>,
    /// Lengths of windows, in days.
    pub windows: BTreeSet<i32>,
    /// The most records of one list that anything asks for.
    pub most_records: usize,
    pub columns: BTreeMap<String, ComparedValues>,
}

impl Hints {
    pub fn of(plan: &Plan, schema: &Schema) -> Hints {
        let mut hints = Hints { most_records: 4, ..Hints::default() };
        let extraction = &plan.extraction;
        let graph = &extraction.graph;
        let in_criteria = graph.reachable(extraction.cohorts.iter().flat_map(Cohort::roots));
        let mut literal_codes = BTreeSet::new();
        for id in graph.reachable(extraction.roots()) {
            match &graph[id].op {
                Op::Constant(Constant::Date(day)) if Some(*day) != schema.data_end => {
                    _ = hints.days.insert(*day)
                }
                Op::Window { relation: Relation::Near { from, to, .. }, .. } => hints
                    .windows
                    .extend(from.iter().chain(to).map(|step| step.nominal_days().abs())),
                Op::Call { function: Function::Shift(step), .. } => {
                    _ = hints.windows.insert(step.nominal_days().abs())
                }
                Op::Pick { which: EventPosition::Nth(n), .. } => {
                    hints.most_records = hints.most_records.max(*n as usize + 1)
                }
                Op::Call { function, arguments } => {
                    let is_criterion = in_criteria.contains(&id);
                    literal_codes.extend(hints.comparison(function, arguments, graph, is_criterion))
                }
                _ => {}
            }
        }
        for column in extraction.frames.iter().flat_map(|frame| &frame.columns) {
            if let (Some(level), Some(name)) = (&column.reference, column_under(graph, column.node))
            {
                hints.columns.entry(name.to_owned()).or_default().levels.insert(level.clone());
            }
        }
        for option in plan.analyses.iter().flat_map(|analysis| analysis.options.values()) {
            let OptionValue::Queries(queries) = option else { continue };
            let states = queries.iter().flat_map(|(_, states)| states);
            for (name, state) in states.filter(|(_, state)| state != MISSING_STATE) {
                hints.columns.entry(name.clone()).or_default().levels.insert(state.clone());
            }
        }
        for set in plan.needed_codes() {
            hints.add_lists(&set, &set, &literal_codes, schema);
        }
        hints.windows.retain(|days| *days > 1);
        hints
    }

    /// Gives any codes that are spelt out in it.
    fn comparison(
        &mut self,
        function: &Function,
        arguments: &[NodeId],
        graph: &Graph,
        is_criterion: bool,
    ) -> Vec<String> {
        let constants: Vec<Constant> = match function {
            Function::Bands(cuts, _) => cuts.iter().copied().map(Constant::Number).collect(),
            Function::In | Function::SameReadCode | Function::Contains | Function::Compare(_) => {
                arguments.iter().filter_map(|id| constant_at(graph, *id)).collect()
            }
            _ => return Vec::new(),
        };
        let is_equality = matches!(
            function,
            Function::In | Function::Compare(Comparison::Equal | Comparison::NotEqual)
        );
        let Some(subject) = arguments.iter().find(|id| constant_at(graph, **id).is_none()) else {
            return Vec::new();
        };
        let mut codes = Vec::new();
        for constant in constants {
            match (constant, &graph[*subject].op, column_under(graph, *subject)) {
                (Constant::Text(code), Op::Field { field: EventField::Code, .. }, _) => {
                    codes.push(code)
                }
                (
                    Constant::Number(count),
                    Op::Aggregate { function: Aggregate::Days | Aggregate::Rows, .. },
                    _,
                ) => self.most_records = self.most_records.max((1.5 * count.0).min(200.0) as usize),
                (constant, _, Some(name)) => {
                    let compared = self.columns.entry(name.to_owned()).or_default();
                    compared.needs_other |= is_criterion;
                    match constant {
                        Constant::Number(number) if is_equality => compared.equals.insert(number),
                        Constant::Number(number) => compared.bounds.insert(number),
                        Constant::Text(level) => compared.levels.insert(level),
                        _ => false,
                    };
                }
                _ => {}
            }
        }
        codes
    }

    fn add_lists(
        &mut self,
        part: &CodeSet,
        whole: &CodeSet,
        literal_codes: &BTreeSet<String>,
        schema: &Schema,
    ) {
        let (system, codes) = match part {
            CodeSet::Union(members) => {
                return members
                    .iter()
                    .for_each(|set| self.add_lists(set, whole, literal_codes, schema));
            }
            CodeSet::Except(kept, _) => return self.add_lists(kept, whole, literal_codes, schema),
            CodeSet::System(system) => (system, made_up_codes(system)),
            CodeSet::Listed(listed) => {
                let codes = listed.patterns().flat_map(|pattern| {
                    super::codes::under(&pattern, listed, |code| {
                        whole.contains(&listed.system, code, &[])
                    })
                });
                (&listed.system, codes.chain(listed.searched.iter().cloned()).collect())
            }
        };
        let is_member = |code: &String| {
            schema.may_have(system)
                && [part, whole].iter().all(|set| set.contains(system, code, &[]))
        };
        let mut codes = Vec::from_iter(codes.into_iter().filter(is_member));
        codes.dedup();
        let is_system = matches!(part, CodeSet::System(_));
        let stride = if is_system { 1 } else { codes.len().div_ceil(CODES_A_LIST).max(1) };
        let named = literal_codes.iter().filter(|code| is_member(code)).cloned();
        let codes = codes.into_iter().step_by(stride).chain(named);
        let list = Vec::from_iter(codes.map(|code| (system.clone(), code)));
        if is_system {
            // Each code of a whole system comes and goes alone, as an item should.
            self.lists.extend(list.into_iter().map(|code| vec![code]));
        } else if !list.is_empty() {
            self.lists.insert(list);
        }
    }
}

fn constant_at(graph: &Graph, id: NodeId) -> Option<Constant> {
    if let Op::Constant(constant) = &graph[id].op { Some(constant.clone()) } else { None }
}

/// The column whose values a node has.
fn column_under(graph: &Graph, id: NodeId) -> Option<&str> {
    match &graph[graph.unlinked(id).1].op {
        Op::Person(PersonField::Column(name))
        | Op::Field { field: EventField::Column(name), .. }
        | Op::Aggregate { function: Aggregate::Column(_, name), .. } => Some(name),
        _ => None,
    }
}

fn made_up_codes(system: &str) -> Vec<String> {
    match system {
        "atc" => DRUGS.map(str::to_owned).into(),
        _ if system.starts_with("icd9") => OLD_DIAGNOSES.map(str::to_owned).into(),
        _ if is_hierarchical_by_name(system) => DIAGNOSES.map(str::to_owned).into(),
        _ => ('A'..='H').map(|letter| format!("{letter}{letter}{letter}")).collect(),
    }
}
