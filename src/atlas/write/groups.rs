//! Writes a group of criteria as a condition on its index event.

use super::conventions::Convention;
use super::declarations::Declarations;
use super::rows::RowUse;
use super::text::Clause;
use super::windows::{self, IndexEvent};
use crate::atlas::definition::CountRange::*;
use crate::atlas::definition::*;
use crate::base::diagnostic::Checked;

impl Declarations<'_> {
    pub fn group(&mut self, group: &CriteriaGroup, index: IndexEvent) -> Checked<Clause> {
        let all = group.member_count();
        match group.quorum {
            AtLeast(0) => return Ok(Clause::truth(true)),
            AtLeast(least) if least > all => return Ok(Clause::truth(false)),
            AtMost(most) if most >= all => return Ok(Clause::truth(true)),
            _ => {}
        }
        let is_counted = !matches!(group.quorum, AtLeast(1) | AtMost(0))
            && !matches!(group.quorum, AtLeast(least) if least == all);
        let mut members = Vec::new();
        for attributes in &group.demographics {
            let tests = attributes.iter().map(|attribute| self.attribute(attribute, index.days));
            members.push(Clause::joined(tests.collect(), "and"));
        }
        for rule in &group.rules {
            members.push(self.rule(rule, index)?);
        }
        for inner in &group.groups {
            members.push(self.group(inner, index)?);
        }
        Ok(match group.quorum {
            _ if is_counted => {
                let terms =
                    members.iter().map(|member| format!("(if {} then 1 else 0)", member.text));
                Clause::counted(&Vec::from_iter(terms).join(" + "), group.quorum)
            }
            AtMost(_) => Clause::joined(members, "or").negated(),
            AtLeast(least) if least == all => Clause::joined(members, "and"),
            _ => Clause::joined(members, "or"),
        })
    }

    /// Declares a group as a rule of its own, and gives the test of `this` by it.
    pub fn test_by_group(&mut self, group: &CriteriaGroup) -> Checked<Clause> {
        let index = IndexEvent::PARAMETER;
        let test = self.group(group, index)?;
        let name = self.define("criteria", &format!("({})", index.row), &test);
        Ok(Clause::tight(format!("{name}(this)")))
    }

    /// A whole criterion, for rows that count only inside an observation period.
    pub fn observed_rows(
        &mut self,
        criterion: &RowCriterion,
        later_use: RowUse,
    ) -> Checked<Clause> {
        let rows = self.rows(criterion, later_use)?;
        let nested = criterion.nested.iter().map(|group| self.test_by_group(group));
        Ok(rows.filtered(nested.collect::<Checked<_>>()?))
    }

    fn rule(&mut self, rule: &CorrelatedRule, index: IndexEvent) -> Checked<Clause> {
        if windows::is_empty(rule) || matches!(rule.count, AtLeast(0)) {
            return Ok(Clause::truth(rule.count.holds(0)));
        }
        let rows = self.rows_of_rule(rule, index)?;
        let is_of_source = rule.criterion.set.is_none() && rule.criterion.source_set.is_some();
        let number = match (rule.distinct, rule.count) {
            (Some(DistinctColumn::Visit), _) if rule.criterion.is_first => {
                let in_visit = Clause::tight("not missing(visit_occurrence_id)");
                format!("count_rows({})", rows.filtered(vec![in_visit]).text)
            }
            (Some(DistinctColumn::Visit), _) => {
                format!("distinct({}.visit_occurrence_id)", rows.operand())
            }
            (_, AtLeast(1)) => return Ok(rows),
            (_, Exactly(0) | AtMost(0)) => return Ok(rows.negated()),
            (Some(DistinctColumn::StartDate), _) => format!("count({})", rows.text),
            _ if rule.distinct.is_none() || rule.criterion.is_first => {
                format!("count_rows({})", rows.text)
            }
            _ if is_of_source => format!("distinct({}.concept_id)", rows.operand()),
            _ => format!("distinct({}.code)", rows.operand()),
        };
        Ok(Clause::counted(&number, rule.count))
    }

    fn rows_of_rule(&mut self, rule: &CorrelatedRule, index: IndexEvent) -> Checked<Clause> {
        let used = RowUse {
            reads_end: rule.windows.iter().any(|window| window.tested == RowEdge::End),
            reads_columns: rule.is_in_same_visit || rule.distinct.is_some(),
        };
        let rows = self.rows(&rule.criterion, used)?;
        let (rows, mut tests) = self.in_windows(rows, rule, index);
        if rule.is_in_same_visit {
            tests.push(Clause::tight(format!(
                "visit_occurrence_id = {}.visit_occurrence_id",
                index.row
            )));
        }
        if let Some(nested) = &rule.criterion.nested {
            // Its index event must lie in an observation period, whatever the rule around it ignores.
            if rule.ignores_observation {
                tests.push(self.call(Convention::PeriodHolding, "this"));
            }
            tests.push(self.test_by_group(nested)?);
        }
        Ok(rows.filtered(tests))
    }
}
