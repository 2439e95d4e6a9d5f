//! The settings of a regression that make sense only with some outcomes, samples or terms.

use super::matched_cohort::without_time_at_risk;
use super::partial::PartialAnalysis;
use crate::compile::graph::PlanBuilder;
use crate::compile::input::GivenSettings;
use crate::compile::prelude::*;

const MOST_IMPUTATIONS: u64 = 500;

/// A compiled analysis, with its settings as they were written.
pub struct ModelSettings<'c, 'a, 'w> {
    pub builder: &'c PlanBuilder<'a>,
    pub method: &'static Signature,
    pub partial: &'c PartialAnalysis,
    pub given: &'c GivenSettings<'w>,
}

impl ModelSettings<'_, '_, '_> {
    /// The signature that fits the outcome, and what is wrong with the settings.
    pub fn check(&self) -> (&'static Signature, Vec<Diagnostic>) {
        let is_of_risks =
            self.outcome_kind() == Some(Type::Condition) || self.is("measure", "risk");
        let method = self.method.for_risks.filter(|_| is_of_risks).unwrap_or(self.method);
        let refused = method.refused.iter().filter_map(|(setting, reason)| {
            let span = self.given.get(setting)?.name.span;
            Some(error!(span, "this analysis cannot take `{setting}:`").help(*reason))
        });
        let mut errors = Vec::from_iter(refused);
        let frame = &self.partial.frame;
        if is_of_risks && frame.follow_up.is_some() && self.builder.is_of_risk_sets(frame) {
            let measure = self.given.get("measure");
            errors.extend(measure.map(|given| without_time_at_risk(method, given.values_span())));
        }
        let is_one_model = method.takes_terms && self.partial.treatment.is_none();
        if !is_one_model || method.self_controlled.is_some() {
            errors.extend(self.of_changing_subgroup());
        }
        if is_one_model && errors.is_empty() {
            let checks = [
                Self::of_outcome,
                Self::of_marginal,
                Self::of_imputation,
                Self::of_subgroups,
                Self::of_screening,
                Self::of_controls,
            ];
            errors.extend(checks.iter().filter_map(|check| check(self)));
        }
        (method, errors)
    }

    fn is(&self, setting: &str, word: &'static str) -> bool {
        self.partial.options.get(setting) == Some(&OptionValue::Choice(word))
    }

    fn span_of(&self, setting: &str) -> Option<Span> {
        Some(self.given.get(setting)?.name.span)
    }

    /// `None` for an `outcome` declaration.
    fn outcome_kind(&self) -> Option<Type> {
        let (node, _) = self.partial.outcome.filter(|_| self.partial.followed.is_none())?;
        Some(self.builder.node(node).kind)
    }

    fn exposures(&self) -> impl Iterator<Item = &ModelTerm> {
        self.partial.terms.iter().filter(|term| term.group == "exposure")
    }

    fn of_outcome(&self) -> Option<Diagnostic> {
        let (setting, message, help) = match self.outcome_kind() {
            None if self.given.contains_key("person_years") => (
                "person_years",
                "an `outcome` declaration has its own time at risk",
                "remove `person_years:`, which is for an outcome that is a count",
            ),
            Some(_) if self.given.contains_key("split") => (
                "split",
                "there is no follow-up to cut",
                "declare the outcome with `outcome NAME = …`, and name that here",
            ),
            Some(Type::Number) if self.is("measure", "risk") => (
                "measure",
                "a count has no risk",
                "compare it with a value, as in `outcome: visits > 0`, or remove `measure:`",
            ),
            Some(Type::Condition) if self.is("measure", "rate") => (
                "measure",
                "a condition has no rate",
                "declare the outcome with `outcome NAME = …`, or remove `measure:`",
            ),
            _ => return self.of_cases_and_controls(),
        };
        Some(Diagnostic::error(message).at(self.span_of(setting)?).help(help))
    }

    /// Only an odds ratio is the same in a sample of cases and controls as in its cohort.
    fn of_cases_and_controls(&self) -> Option<Diagnostic> {
        let (_, span) = self.partial.outcome?;
        let gives_odds = self.method.yields.columns("adjusted")?.contains(&"odds_ratio");
        (is_case_control(self.builder, self.partial) && !gives_odds).then(|| {
            error!(span, "the share of cases in this sample is not a risk")
                .note("it follows from how many controls were drawn for each case")
                .help("use `logistic`, whose odds ratios do not depend on that")
        })
    }

    fn of_marginal(&self) -> Option<Diagnostic> {
        let span = self.span_of("marginal").filter(|_| self.is("marginal", "true"))?;
        let is_of_cases = self.builder.is_of_risk_sets(&self.partial.frame)
            && self.partial.followed.is_none()
            || is_case_control(self.builder, self.partial);
        let (message, help) = if is_of_cases {
            (
                "a sample of cases and controls gives no absolute risks",
                "standardise in the cohort that it was drawn from",
            )
        } else if self.given.contains_key("strata") {
            (
                "a model within strata has no intercepts to predict from",
                "move the variables of `strata:` to `adjust:`",
            )
        } else if self.exposures().all(ModelTerm::is_product) {
            ("there is no exposure to standardise", "name a variable in `exposure:`")
        } else {
            return self.exposures().find_map(|exposure| self.computed_from(exposure, span));
        };
        Some(Diagnostic::error(message).at(span).help(help))
    }

    /// Standardising sets the exposure in each term, and cannot reach inside another variable.
    fn computed_from(&self, exposure: &ModelTerm, marginal: Span) -> Option<Diagnostic> {
        let graph = self.builder.graph();
        let columns = &self.partial.frame.columns;
        let position = exposure.factors[0].column;
        let source = source_of(graph, columns[position].node);
        let factors = self.partial.terms.iter().flat_map(|term| &term.factors);
        let others = factors.filter(|factor| factor.column != position && !exposure.is_product());
        let computed = others
            .map(|factor| &columns[factor.column])
            .find(|column| is_function_of(graph, column.node, source))?;
        let name = &columns[position].naming.name;
        let error = error!(computed.span, "this term is computed from the exposure `{name}`")
            .label(marginal, "this sets everyone's exposure, and would leave the term as it is")
            .help(format!(
                "write a product as `interact({name}, …)`, and the curve of a number with `spline`"
            ));
        Some(error)
    }

    fn of_imputation(&self) -> Option<Diagnostic> {
        let Some(&OptionValue::Count(imputations @ 1..)) = self.partial.options.get("impute")
        else {
            let span =
                self.span_of("impute_with").filter(|_| !self.given.contains_key("impute"))?;
            return Some(error!(span, "`impute_with:` needs `impute:`").help("add `impute: 20`"));
        };
        let span = self.given.get("impute")?.values_span();
        if !(2..=MOST_IMPUTATIONS).contains(&imputations) {
            let error = error!(span, "`impute:` takes from 2 to {MOST_IMPUTATIONS} imputations");
            return Some(
                error.help("a usual number is 20, or the percentage of rows that are incomplete"),
            );
        }
        let sampler = self.builder.sampler_of(&self.partial.frame)?;
        let name = &sampler.naming.name;
        sampler.setting_spans.contains_key("propensity").then(|| {
            error!(span, "values cannot be imputed in the sample of a propensity score")
                .note(format!("`{name}` has already left out those with a missing value, and its score would have to be fitted again in each imputation"))
                .help("name the cohort itself, and put the variables of the score in `adjust:`")
        })
    }

    fn of_changing_subgroup(&self) -> Option<Diagnostic> {
        let mut columns = self.partial.columns_of(SUBGROUPS_SETTING);
        let timed = columns.find(|column| self.builder.node(column.node).grain.now)?;
        let error = error!(timed.span, "a subgroup cannot change with `now`")
            .note("each entry is in one subgroup, with all of its time");
        Some(error.help("anchor it on `index`"))
    }

    fn of_subgroups(&self) -> Option<Diagnostic> {
        let span = self.span_of(SUBGROUPS_SETTING)?;
        if self.exposures().next().is_none() {
            let error = error!(span, "`subgroups:` needs `exposure:`");
            return Some(error.help("name the variable whose effect is wanted in each subgroup"));
        }
        if let Some(term) = self.exposures().find(|term| term.is_product() || term.is_spline()) {
            let error =
                error!(term.span, "this exposure has no single effect to give for each subgroup");
            return Some(error.label(span, "asked for here").help(
                "cut it with `bands`, or test a product such as `adjust: sex, interact(spline(x), sex)`",
            ));
        }
        if let Some(product) =
            self.exposures().find_map(|exposure| self.product_across_subgroups(exposure))
        {
            let error = error!(product.span, "with this product, the exposure has no single effect in a subgroup")
                .label(span, "asked for here")
                .note("each estimate would hold only where the other variable is 0, or at its reference level");
            return Some(
                error.help("remove the product, or give `subgroups:` an analysis of its own"),
            );
        }
        let repeated = (self.partial.columns_of(SUBGROUPS_SETTING)).find(|subgroup| {
            self.partial.columns_of("exposure").any(|exposure| exposure.node == subgroup.node)
        })?;
        let error = error!(repeated.span, "an exposure cannot form its own subgroups");
        Some(error.help("keep it in `subgroups:` only, and add it to `adjust:`"))
    }

    /// A product of the exposure with anything but the one variable that forms the subgroups.
    fn product_across_subgroups(&self, exposure: &ModelTerm) -> Option<&ModelTerm> {
        let position = exposure.factors[0].column;
        let products = self.partial.terms.iter().filter(|term| term.is_product());
        products.filter(|term| term.has_column(position)).find(|term| {
            let others = term.factors.iter().filter(|factor| factor.column != position);
            let mut others = others.map(|factor| self.partial.frame.columns[factor.column].node);
            others.any(|node| {
                self.partial.columns_of(SUBGROUPS_SETTING).any(|subgroup| subgroup.node != node)
            })
        })
    }

    /// One empirical null calibrates one estimate.
    fn of_controls(&self) -> Option<Diagnostic> {
        let span = self.span_of(CONTROLS_SETTING)?;
        let [exposure] = Vec::from_iter(self.exposures())[..] else {
            let error = error!(span, "`{CONTROLS_SETTING}:` needs exactly one `exposure:`");
            return Some(error.help(
                "name the variable whose effect is wanted, and put any others in `adjust:`",
            ));
        };
        let mut terms = self.partial.terms.iter();
        let curved = terms.find(|term| {
            term.has_column(exposure.factors[0].column) && (term.is_product() || term.is_spline())
        })?;
        let error =
            error!(curved.span, "with this term, the exposure has no single effect to calibrate");
        Some(
            error
                .label(span, "asked for here")
                .help("give it an analysis without negative controls"),
        )
    }

    fn of_screening(&self) -> Option<Diagnostic> {
        let span = self.span_of("screen_p")?;
        let product = self.partial.terms.iter().find(|term| term.is_product())?;
        let error =
            error!(product.span, "a product cannot be screened").label(span, "asked for here");
        Some(
            error
                .note("it would stay in the model although one of its variables was left out")
                .help("remove one of them"),
        )
    }
}

/// Whether the outcome is what the sample was drawn by: the case of a risk set, or the `exposure:` of
/// a `match` or a `weight`.
pub fn is_case_control(builder: &PlanBuilder, partial: &PartialAnalysis) -> bool {
    let Some(((outcome, _), sampler)) = partial.outcome.zip(builder.sampler_of(&partial.frame))
    else {
        return false;
    };
    let graph = builder.graph();
    let mut columns = builder.extraction.frames[sampler.frame].columns.iter();
    graph[outcome].grain.case
        || columns.any(|column| {
            column.group == "exposure" && source_of(graph, column.node) == source_of(graph, outcome)
        })
}

/// What a variable only recodes: `x` for `x = 1`, `not x` or `bands(x, 10)`.
fn source_of(graph: &Graph, node: NodeId) -> NodeId {
    let Op::Call { arguments, .. } = &graph[node].op else { return node };
    let varying = arguments.iter().filter(|id| !matches!(graph[**id].op, Op::Constant(_)));
    match Vec::from_iter(varying)[..] {
        [only] if is_variable(graph, *only) => source_of(graph, *only),
        _ => node,
    }
}

fn is_variable(graph: &Graph, node: NodeId) -> bool {
    matches!(graph[node].kind, Type::Condition | Type::Number | Type::Category)
}

/// Through arithmetic and logic only. A window that the exposure places is a matter of design.
fn is_function_of(graph: &Graph, node: NodeId, source: NodeId) -> bool {
    let mut seen = std::collections::BTreeSet::new();
    let mut waiting = vec![node];
    while let Some(id) = waiting.pop() {
        if let (true, Op::Call { arguments, .. }) = (seen.insert(id), &graph[id].op) {
            waiting.extend(arguments);
        }
    }
    // Whether there are any events follows from their count.
    let counted = graph[source].op.counted_events();
    seen.iter()
        .any(|id| *id == source || counted.is_some() && graph[*id].op.counted_events() == counted)
}
