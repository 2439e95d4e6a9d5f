//! An analysis as it is being put together.

use std::collections::BTreeMap;

use crate::base::source::Span;
use crate::compile::diagnostics::error;
use crate::compile::graph::PlanBuilder;
use crate::compile::values::ListMember;
use crate::plan::*;

#[derive(Default)]
pub struct AnalysisDraft {
    pub frame: FrameRequest,
    pub options: BTreeMap<&'static str, OptionValue>,
    /// The node that says who is a case, and where it is named.
    pub outcome: Option<(NodeId, Span)>,
    /// Whether that is a `cases:` condition, which may be about any time.
    pub are_cases: bool,
    /// The outcome, if it is a declared one.
    pub followed: Option<FollowUpRequest>,
    /// Where each variable, and each item of a setting, was named.
    pub named: BTreeMap<(&'static str, String), Span>,
}

impl AnalysisDraft {
    /// Refuses a name that is already `among` those of a setting, or with "" of the model.
    pub fn name_once(
        &mut self,
        builder: &mut PlanBuilder,
        among: &'static str,
        member: &ListMember,
    ) -> Option<()> {
        let name = &member.naming.name;
        let Some(first) = self.named.insert((among, name.clone()), member.span) else {
            return Some(());
        };
        let error = error!(member.span, "`{name}` appears twice in this analysis")
            .help("remove one of them");
        builder.fail(if first == member.span {
            error
        } else {
            error.label(first, "it first appears here")
        })
    }

    pub fn push_column(
        &mut self,
        group: &'static str,
        naming: Naming,
        at: Located,
        levels: Levels,
    ) {
        let Located { node, span } = at;
        self.frame.columns.push(ColumnRequest {
            group,
            naming,
            span,
            node,
            levels,
            reference: None,
        });
    }

    pub fn columns_of(&self, group: &str) -> impl Iterator<Item = &ColumnRequest> {
        self.frame.columns.iter().filter(move |column| column.group == group)
    }
}
