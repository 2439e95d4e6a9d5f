//! When it is known that an event starts an episode.

use super::state::*;
use crate::base::code::CodeSet;
use crate::plan::*;

impl Reach<'_> {
    /// For whether those of the events that start by `day` start an episode. One does only if those
    /// before it ended long enough ago.
    pub(super) fn through_episodes(&self, events: NodeId, rule: EpisodeRule, day: i64) -> i64 {
        let pause = 1 + rule.gap.day_range().0 + rule.grace.day_range().0;
        let ended = plus(day, -pause);
        let of_ends = self.of_ends(events, EndedEvents::by(ended));
        let of_eras = self.of_ends_in_eras(events, day, ended).unwrap_or(UNBOUNDED);
        self.through(events, day).max(of_ends.min(of_eras))
    }

    /// For records that each last as long as the episode which they belong to, as the entries of a
    /// drug era do. A record on `day` bridges any gap that is open, so no later one is needed.
    fn of_ends_in_eras(&self, events: NodeId, day: i64, ended: i64) -> Option<i64> {
        let Op::Redate { events: rows, days } = *self.op(events) else { return None };
        if !days.may_be_open || !self.extraction.graph.keeps_starts(days) {
            return None;
        }
        let inside = self.testing(rows, days.level, ended.min(self.latest(rows)), UNBOUNDED);
        let each = self.extraction.graph.earliest_of(days.end).into_iter().map(|end| {
            match self.records_of_era(end, days.level).filter(|all| self.has_starts_of(*all, rows))
            {
                Some(records) => self.of_days_during(records, day),
                None => inside.through(end, ended),
            }
        });
        each.max()
    }

    /// The A of `first(episodes(A) covering this).end`, or of that date some time later.
    fn records_of_era(&self, end: NodeId, level: u8) -> Option<NodeId> {
        let graph = &self.extraction.graph;
        match *self.op(graph.core(end)) {
            Op::Call { function: Function::Shift(step), ref arguments } if step.amount() >= 0 => {
                self.records_of_era(arguments[0], level)
            }
            Op::Field { event, field: EventField::End } => {
                let Op::Pick { events, .. } = *self.op(event) else { return None };
                let Op::Window { events, relation: Relation::Covering(day), negated: false } =
                    *self.op(events)
                else {
                    return None;
                };
                let Op::Episodes { events, .. } = *self.op(events) else { return None };
                let is_of_row = *self.op(graph.core(day)) == Op::This(level);
                (is_of_row && !graph[events].grain.is_per_event()).then_some(events)
            }
            _ => None,
        }
    }

    /// Whether one of `whole` starts on every day on which one of `part` does.
    fn has_starts_of(&self, whole: NodeId, part: NodeId) -> bool {
        let graph = &self.extraction.graph;
        let [whole, part] = [whole, part].map(|id| graph.core(id));
        match (self.op(whole), self.op(part)) {
            _ if whole == part => true,
            _ if !self.has_steps_left() => false,
            (Op::Redate { events, days }, _) if self.keeps_all_starts(*days) => {
                self.has_starts_of(*events, part)
            }
            (Op::Union(members), _) if members.iter().any(|it| self.has_starts_of(*it, part)) => {
                true
            }
            (Op::Scan(whole), Op::Scan(part)) => {
                members_of(part).iter().all(|member| members_of(whole).contains(member))
            }
            (_, Op::Union(members)) => members.iter().all(|it| self.has_starts_of(whole, *it)),
            (_, Op::Redate { events, days }) if graph.keeps_starts(*days) => {
                self.has_starts_of(whole, *events)
            }
            (
                _,
                Op::Window { events, .. }
                | Op::Filter { events, .. }
                | Op::Pick { events, .. }
                | Op::Episodes { events, .. },
            ) => self.has_starts_of(whole, *events),
            _ => false,
        }
    }
}

fn members_of(set: &CodeSet) -> &[CodeSet] {
    match set {
        CodeSet::Union(members) => members,
        _ => std::slice::from_ref(set),
    }
}
