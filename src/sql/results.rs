//! The tables that a script leaves.

use std::collections::BTreeSet;

use super::load::{Loaded, TableLedger};
use super::lower::Lowering;
use super::steps::{SqlStep, StepKind};
use super::tree::*;
use crate::plan::{Analysis, Cohort, CohortId, Extraction, Function, NodeId, Op, Plan};

pub(super) fn needs_a_model(extraction: &Extraction, roots: impl Iterator<Item = NodeId>) -> bool {
    let mut ops = extraction.graph.reachable(roots).into_iter().map(|id| &extraction.graph[id].op);
    ops.any(|op| matches!(op, Op::Call { function: Function::Fitted(..), .. }))
}

pub(super) struct ResultTables<'a> {
    pub steps: Vec<SqlStep>,
    /// Why some analyses have no frame.
    pub left_out: Vec<String>,
    names: BTreeSet<String>,
    people: &'a Ident,
}

impl<'a> ResultTables<'a> {
    pub fn of(plan: &Plan, loaded: &'a Loaded, mut lowering: Lowering) -> Self {
        let names = BTreeSet::new();
        let people = &loaded.people;
        let mut results = ResultTables { steps: Vec::new(), left_out: Vec::new(), names, people };
        for (id, cohort) in plan.extraction.cohorts.iter().enumerate() {
            results.add_cohort(cohort, CohortId(id), &mut lowering);
        }
        for analysis in plan.analyses.iter().filter(|analysis| !analysis.is_of_list()) {
            results.add_analysis(analysis, &plan.extraction, &mut lowering);
        }
        let ledger = union_all(loaded.ledger.iter().map(ledger_rows));
        results.add("row_ledger", "What became of every row.", ledger);
        results
    }

    fn add(&mut self, name: &str, comment: &str, query: impl Into<Query>) {
        // Engines ignore case, and PostgreSQL cuts names at 63 bytes.
        let name = name.to_lowercase().replace(" / ", "_");
        let stem = &name[..name.floor_char_boundary(60)];
        let mut tried = [stem.to_owned()].into_iter().chain((2..).map(|at| format!("{stem}_{at}")));
        let name = tried.find(|name| self.names.insert(name.clone())).unwrap_or_default().into();
        let comment = comment.to_owned();
        self.steps.push(SqlStep { name, kind: StepKind::Table, query: query.into(), comment });
    }

    /// The columns read the rows as `entries`.
    fn with_ids(&self, rows: impl Aliased, columns: impl SqlList<SelectItem>) -> Select {
        let is_theirs = col("people.person").equals("entries.person");
        let query = select(("people.id", columns)).from(rows.alias("entries"));
        query.join(self.people.alias("people"), is_theirs)
    }

    fn add_cohort(&mut self, cohort: &Cohort, id: CohortId, lowering: &mut Lowering) {
        let selected = lowering.cohort(id);
        let name = &cohort.naming.name;
        let query =
            self.with_ids(selected.entries.clone(), ("entries.index_date", "entries.exit_date"));
        let comment = format!("{}: a row for each entry.", cohort.naming.label);
        self.add(&format!("cohort_{name}"), &comment, query);
        let criteria = cohort.criteria.iter().map(|criterion| criterion.label.as_str());
        let labels = (-1..).map(int).zip(["Could enter", "Candidates"].into_iter().chain(criteria));
        let label = case_of("step").whens(labels.map(|(step, label)| (step, string(label)))).end();
        let query =
            select((label.named("criterion"), "*")).from(selected.attrition().alias("counts"));
        let comment = "The candidates and people that reach each criterion, by its verdict.";
        self.add(&format!("attrition_{name}"), comment, query);
    }

    fn add_analysis(
        &mut self,
        analysis: &Analysis,
        extraction: &Extraction,
        lowering: &mut Lowering,
    ) {
        let request = &extraction.frames[analysis.frame];
        let name = &analysis.naming.name;
        if request.sampled_by.is_some() || needs_a_model(extraction, request.roots()) {
            let reason = "since it needs the results of another analysis";
            return self.left_out.push(format!("{name} has no frame here, {reason}."));
        }
        let mut frames = Vec::new();
        let mut repeated = Vec::new();
        let mut items = vec![Vec::new(); request.items.len()];
        for id in &request.cohorts {
            let at = lowering.entries_of(*id);
            let columns =
                (string(&extraction.cohorts[id.0].naming.name).named("cohort"), "entries.*");
            frames.push(self.with_ids(lowering.frame(request, at).0, columns.clone()));
            if let Some(repeats) = request.repeats() {
                repeated
                    .push(self.with_ids(lowering.repeated_events(repeats, at), columns.clone()));
            }
            for (queries, wanted) in items.iter_mut().zip(&request.items) {
                queries.push(self.with_ids(lowering.items(wanted, at), columns.clone()));
            }
        }
        let comment = format!("{}: what its method reads.", analysis.naming.label);
        self.add(&format!("frame_{name}"), &comment, union_all(frames));
        if !repeated.is_empty() {
            let comment = "The days of its outcome's events, from the first day at risk to exit.";
            self.add(&format!("events_{name}"), comment, union_all(repeated));
        }
        for (queries, wanted) in items.into_iter().zip(&request.items) {
            let comment = match analysis.method.setting(wanted.group) {
                Some(_) => format!("The events under its `{}:`.", wanted.group),
                None => "The events that its prior is fitted to.".to_owned(),
            };
            self.add(&format!("items_{name}_{}", wanted.group), &comment, union_all(queries));
        }
    }
}

/// Turns the one row of a table's counts into a row for each outcome.
fn ledger_rows(table: &TableLedger) -> Select {
    let counts = table.count_rows(false);
    let outcomes = table.outcomes();
    let names = outcomes.iter().map(|outcome| outcome.name());
    let rows = case_of("outcome").whens(names.clone().map(|name| (string(name), col(name)))).end();
    let source = string(&table.account.title).named("source");
    select((
        source,
        string(&table.account.holds).named("holds"),
        "outcome",
        rows.named("row_count"),
    ))
    .from(counts.alias("counts"))
    .cross_join(select(each_of(names.map(string)).named("outcome")).alias("outcomes"))
}
