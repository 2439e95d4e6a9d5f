//! Refuses times to onset that would rest on dates whose day or month was filled in.

use crate::base::diagnostic::Diagnostic;
use crate::data::{Account, Inventory};
use crate::plan::{
    Analysis, EventField, Extraction, NodeId, Op, PersonField, Role, Schema, Type, VariableRole,
};

pub fn findings(
    extraction: &Extraction,
    analyses: &[Analysis],
    schema: &Schema,
    inventory: &Inventory,
) -> Vec<Diagnostic> {
    let mut findings = Vec::new();
    for analysis in analyses {
        let columns = extraction.frames[analysis.frame].columns.iter().filter(|column| {
            let setting = analysis.method.setting(column.group);
            setting.is_some_and(|setting| setting.role == Role::Variable(VariableRole::ExactDays))
        });
        findings.extend(columns.filter_map(|column| {
            let (date, account) = filled_date(extraction, column.node, schema, inventory)?;
            let error = Diagnostic::error(format!("a time to onset needs whole dates, and some of `{date}` in `{}` are partial", account.title));
            Some(error.at(column.span)
                .note("a bare year counts as 1 July and a bare month as its 15th, which would make up the days")
                .help("map the date as `{ column = \"…\", whole = true }`, so that a partial one is missing"))
        }));
    }
    findings
}

/// A date that the node reads, with a table in which a partial one was filled in.
fn filled_date<'a>(
    Extraction { graph, .. }: &'a Extraction,
    root: NodeId,
    schema: &Schema,
    inventory: &'a Inventory,
) -> Option<(&'a str, &'a Account)> {
    let scans = graph.scans([root]);
    let is_read = |account: &Account| {
        let holds = account.holds.trim_start_matches("details of ");
        !schema.systems.contains_key(holds)
            || scans.iter().any(|(_, set)| set.systems().contains(holds))
    };
    graph.reachable([root]).into_iter().find_map(|id| {
        let (name, is_of_people) = match &graph[id].op {
            Op::Person(PersonField::Column(name)) => (name.as_str(), true),
            Op::Person(PersonField::Death) => ("death", true),
            Op::Field {
                field: field @ (EventField::Start | EventField::End | EventField::Column(_)),
                ..
            } => (field.name(), false),
            _ => return None,
        };
        let mut accounts = inventory.ledger.iter().filter(|account| match is_of_people {
            true => account.holds == "people",
            false => {
                !["people", "deaths", "observation"].contains(&account.holds.as_str())
                    && is_read(account)
            }
        });
        let is_date = graph[id].kind == Type::Date;
        Some((name, accounts.find(|account| is_date && account.may_have_filled(name))?))
    })
}
