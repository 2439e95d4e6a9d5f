//! Outcomes: the first event during follow-up.

use std::rc::Rc;

use super::expressions::Scope;
use super::value::{Member, Value};
use super::{Compiler, settings};
use crate::base::day::Step;
use crate::base::diagnostic::Diagnostic;
use crate::base::source::Span;
use crate::plan::*;
use crate::syntax::tree::{Block, ExprKind, Setting};

pub(super) struct Outcome {
    pub request: FollowUpRequest,
    /// The event, if it falls in the time at risk.
    pub event: NodeId,
    /// The outcome as a condition: unknown for an entry that has no time at risk.
    pub happened: NodeId,
}

impl Compiler<'_> {
    pub(super) fn outcome(&mut self, naming: Naming, span: Span, block: &Block) -> Option<Value> {
        let given = self.settings("an outcome", block, &["event", "risk", "competing"], false);
        let events = given.get("event").map(|setting| self.outcome_events(setting));
        let competing = given.get("competing").map(|setting| self.outcome_events(setting));
        let risk =
            given.get("risk").map_or(Some((Step::Days(1), None)), |setting| self.risk(setting));
        if events.is_none() && !settings::has_unknown(block, &given) {
            return self.fail(
                Diagnostic::error("an outcome needs `event:`")
                    .at(span)
                    .help("say which events count, as in `event: stroke`"),
            );
        }
        let listed_events = events??;
        let (risk_from, risk_to) = risk?;
        let listed_competitors = competing.unwrap_or(Some(Vec::new()))?;
        let written = self.any_of(&listed_events);
        let competing = (!listed_competitors.is_empty()).then(|| {
            let events = self.any_of(&listed_competitors);
            self.first_in_follow_up(events, risk_from)
        });
        let event = self.first_in_follow_up(written, risk_from);
        let later_event = self.first_after_exit(written);
        Some(Value::Outcome(Rc::new(self.at_risk(FollowUpRequest {
            naming,
            written,
            listed_events,
            listed_competitors,
            event,
            competing,
            later_event,
            risk_from,
            risk_to,
        }))))
    }

    fn outcome_events(&mut self, setting: &Setting) -> Option<Vec<Located>> {
        let members = self.members(&setting.values, &Scope::default())?;
        super::all(members.iter().map(|Member { value, span, .. }| {
            let node = self.as_dated_events(value, *span)?;
            self.refuse_now(node, *span).map(|()| Located { node, span: *span })
        }))
    }

    /// Several values mean whichever comes first.
    fn any_of(&mut self, listed: &[Located]) -> NodeId {
        match listed {
            [only] => only.node,
            _ => {
                self.add(Op::Union(listed.iter().map(|events| events.node).collect()), Type::Events)
            }
        }
    }

    fn risk(&mut self, setting: &Setting) -> Option<(Step, Option<Step>)> {
        let expr = self.only_value(setting)?;
        let earlier_faults = self.diagnostics.len();
        let bounds = match &expr.kind {
            ExprKind::Window(window) if window.anchor.as_name() == Some("index") => {
                self.bounds(&window.shape, expr.span, &Scope::default())
            }
            _ => None,
        };
        match bounds {
            Some((Some(from), to)) if from.amount() >= 0 => Some((from, to)),
            _ if self.diagnostics.len() > earlier_faults => None,
            _ => self.fail(
                Diagnostic::error("`risk:` takes a window that starts on or after index")
                    .at(expr.span)
                    .help("write it as `1 to 30 days after index`")
                    .help("to count the index day too, write `0 to 30 days after index`"),
            ),
        }
    }

    fn first_in_follow_up(&mut self, events: NodeId, risk_from: Step) -> NodeId {
        let index = self.index();
        let start = self.shift(index, follow_up_from(risk_from));
        let exit = self.add(Op::Entry(EntryField::Exit), Type::Date);
        self.first_between(events, start, exit)
    }

    fn first_after_exit(&mut self, events: NodeId) -> NodeId {
        let exit = self.add(Op::Entry(EntryField::Exit), Type::Date);
        let start = self.shift(exit, Step::Days(1));
        let end = self.shift(exit, Step::Days(DAYS_WATCHED_AFTER_EXIT));
        self.first_between(events, start, end)
    }

    fn first_between(&mut self, events: NodeId, start: NodeId, end: NodeId) -> NodeId {
        let events = self.window(events, Relation::Between(start, end), false);
        let first = self.add(Op::Pick { events, which: Which::Nth(1) }, Type::Event);
        self.start_of(first)
    }

    fn at_risk(&mut self, request: FollowUpRequest) -> Outcome {
        let index = self.index();
        let start = self.shift(index, request.risk_from);
        let mut ends = vec![self.add(Op::Entry(EntryField::Exit), Type::Date), request.event];
        ends.extend(request.risk_to.map(|step| self.shift(index, step)));
        ends.extend(request.competing);
        let end = self.call(Function::Earliest, ends, Type::Date);

        let first = self.add(Op::Dated(request.event), Type::Event);
        let event = self.window(first, Relation::Between(start, end), false);
        let is_left_out =
            self.call(Function::Compare(Comparison::Less), [end, start], Type::Condition);
        let arguments = [is_left_out, self.literal(Constant::Unknown), self.exists(event)];
        Outcome { request, event, happened: self.call(Function::If, arguments, Type::Condition) }
    }
}
