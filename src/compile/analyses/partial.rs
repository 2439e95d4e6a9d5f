//! An analysis as it is being put together.

use std::collections::BTreeMap;

use crate::compile::cohorts::fits_frame;
use crate::compile::expressions::Lowerer;
use crate::compile::names::Scope;
use crate::compile::prelude::*;
use crate::compile::values::ListMember;

/// A column, with the knots of any spline of it.
pub type FactorRequest = (ColumnRequest, Option<Vec<f64>>);

#[derive(Default)]
pub struct PartialAnalysis {
    pub frame: FrameRequest,
    pub options: BTreeMap<&'static str, OptionValue>,
    /// Where `outcome:` is a list, the member that this analysis is of.
    pub listed_outcome: Option<ListMember>,
    /// The node that says who is a case, and where it is named.
    pub outcome: Option<(NodeId, Span)>,
    /// Whether that is a `cases:` condition, which may be about any time.
    pub are_cases: bool,
    /// The outcome, if it is a declared one.
    pub followed: Option<FollowUpRequest>,
    /// Of a trial.
    pub treatment: Option<Located>,
    /// They are no part of its own frame.
    pub controls: Option<ItemsRequest>,
    pub terms: Vec<ModelTerm>,
    /// Products whose factors are yet to be found among the columns.
    pub products: Vec<(Span, Vec<FactorRequest>)>,
    /// Where each variable, and each item of a setting, was named.
    pub named: BTreeMap<(&'static str, String), Span>,
}

impl PartialAnalysis {
    pub fn columns_of(&self, group: &str) -> impl Iterator<Item = &ColumnRequest> {
        self.frame.columns.iter().filter(move |column| column.group == group)
    }
}

/// Adds one setting of an analysis to its partial.
pub struct SettingCompiler<'c, 'a> {
    pub lowerer: &'c mut Lowerer<'a>,
    pub partial: &'c mut PartialAnalysis,
    pub analysis: &'c str,
    pub method: &'static Signature,
    pub name: &'static str,
    pub written: &'c WrittenSetting,
}

impl<'c> SettingCompiler<'c, '_> {
    pub fn fail<T>(&mut self, error: Diagnostic) -> Option<T> {
        self.lowerer.fail(error)
    }

    pub fn only_value(&mut self) -> Option<&'c Expr> {
        self.lowerer.builder.only_value(self.written)
    }

    pub fn members(&mut self) -> Option<Vec<ListMember>> {
        match &self.partial.listed_outcome {
            Some(member) if self.name == OUTCOME_SETTING => Some(vec![member.clone()]),
            _ => self.lowerer.members(&self.written.values, &Scope::default()),
        }
    }

    /// Checks that the analysis's entries have what the node reads.
    pub fn fits(&mut self, node: NodeId, span: Span) -> Option<NodeId> {
        fits_frame(&mut self.lowerer.builder, node, span, &self.partial.frame)
    }

    /// Refuses a name that is already `among` those of a setting, or with "" of the model.
    pub fn name_once(&mut self, among: &'static str, member: &ListMember) -> Option<()> {
        let name = &member.naming.name;
        let Some(first) = self.partial.named.insert((among, name.clone()), member.span) else {
            return Some(());
        };
        let error = error!(member.span, "`{name}` appears twice in this analysis")
            .help("remove one of them");
        self.fail(if first == member.span {
            error
        } else {
            error.label(first, "it first appears here")
        })
    }
    pub fn push_column(&mut self, naming: Naming, node: NodeId, span: Span, levels: Levels) {
        let column =
            ColumnRequest { group: self.name, naming, span, node, levels, reference: None };
        self.partial.frame.columns.push(column);
    }
}
