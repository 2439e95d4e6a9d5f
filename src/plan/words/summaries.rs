//! What is counted or summarised over a set of events.

use super::speaker::Words;
use crate::plan::*;

impl Words<'_> {
    pub(super) fn aggregate(&self, events: NodeId, function: &Aggregate) -> String {
        let there_is = self.tensed("there is");
        match function {
            Aggregate::Exists if self.extraction.graph[events].kind == Type::Event => {
                match self.op(events) {
                    Op::Dated(date) => {
                        format!("{} {}", self.part(*date), self.tensed("is recorded"))
                    }
                    _ => match self.extraction.graph.day_in_period(events) {
                        Some(day) => format!(
                            "{} {}",
                            self.tensed("an observation period covers"),
                            self.anchor(day)
                        ),
                        None => format!("{there_is} {}", self.some_event(events)),
                    },
                }
            }
            Aggregate::Exists => format!("{there_is} {}", self.some_event(events)),
            Aggregate::Days => format!("the number of days with {}", self.operand(events)),
            Aggregate::Rows => {
                format!("the number of times that {there_is} {}", self.operand(events))
            }
            Aggregate::Column(summary, column) => {
                let summary = adjective(*summary, Type::Number);
                format!("the {summary} {column} of ({})", self.events(events, "every"))
            }
            Aggregate::Covered(from, to) => {
                let [from, to] = [from, to].map(|date| self.anchor(*date));
                let whole = self.operand(self.op(events).narrowed_events().unwrap_or(events));
                let covered = self.tensed("that are covered");
                format!("the number of days from {from} to {to} {covered} by {whole}")
            }
        }
    }

    fn some_event(&self, events: NodeId) -> String {
        self.words_or_label(events).unwrap_or_else(|label| format!("an event of {label}"))
    }

    pub(super) fn statistic(
        &self,
        events: NodeId,
        value: NodeId,
        statistic: EventStatistic,
    ) -> String {
        let all = self.events(events, "every");
        let column = match self.op(value) {
            Op::Field { field, .. } => Some(field.name()),
            _ => None,
        };
        match (statistic, column) {
            (EventStatistic::Distinct, Some(column)) => {
                format!("the number of different values of {column} in ({all})")
            }
            (EventStatistic::Distinct, None) => {
                format!("the number of different values of ({}) in ({all})", self.part(value))
            }
            (EventStatistic::Summary(summary), _) => {
                let summary = adjective(summary, self.extraction.graph[value].kind);
                match column {
                    Some(column) => format!("the {summary} {column} of ({all})"),
                    None => format!("the {summary} of ({}) over ({all})", self.part(value)),
                }
            }
        }
    }
}

fn adjective(summary: Summary, kind: Type) -> &'static str {
    match (summary, kind) {
        (Summary::Sum, _) => "total",
        (Summary::Mean, _) => "mean",
        (Summary::Median, _) => "median",
        (Summary::Min, Type::Date) => "earliest",
        (Summary::Max, Type::Date) => "latest",
        (Summary::Min, _) => "lowest",
        (Summary::Max, _) => "highest",
    }
}
