//! Outcomes: the first event during follow-up.

use std::rc::Rc;

use super::expressions::Scope;
use super::value::Value;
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
        let (written, (risk_from, risk_to)) = (events??, risk?);
        let competing = match competing {
            Some(events) => Some(self.first_in_follow_up(events?)),
            None => None,
        };
        let event = self.first_in_follow_up(written);
        Some(Value::Outcome(Rc::new(self.at_risk(FollowUpRequest {
            naming,
            written,
            event,
            competing,
            risk_from,
            risk_to,
        }))))
    }

    /// Several values mean whichever comes first.
    fn outcome_events(&mut self, setting: &Setting) -> Option<NodeId> {
        let members = self.members(&setting.values, &Scope::default())?;
        let events = super::all(
            members.iter().map(|member| self.as_dated_events(&member.value, member.span)),
        )?;
        let events =
            if let [only] = events[..] { only } else { self.add(Op::Union(events), Type::Events) };
        self.refuse_now(events, setting.values_span()).map(|()| events)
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
            Some((Some(from), to)) if from.amount() > 0 => Some((from, to)),
            _ if self.diagnostics.len() > earlier_faults => None,
            _ => self.fail(
                Diagnostic::error("`risk:` takes a window that starts after index")
                    .at(expr.span)
                    .note("follow-up starts on the day after index")
                    .help("write it as `1 to 30 days after index`"),
            ),
        }
    }

    fn first_in_follow_up(&mut self, events: NodeId) -> NodeId {
        let index = self.index();
        let (start, exit) =
            (self.shift(index, Step::Days(1)), self.add(Op::Entry(EntryField::Exit), Type::Date));
        let events = self.window(events, Relation::Between(start, exit), false);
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
