//! The plan as far as it is built, with the faults that were found on the way.

use crate::compile::prelude::*;

use crate::compile::input::{CompileContext, GivenSettings, Program, check_settings};
use crate::syntax::lexemes::{Lexeme, spell};

/// How many operations a study may expand to.
const MAX_OPERATIONS: usize = 200_000;

pub struct PlanBuilder<'a> {
    pub context: &'a CompileContext<'a>,
    pub schema: &'a Schema,
    lexemes: &'a [Lexeme],
    pub diagnostics: DiagnosticLog,
    pub extraction: Extraction,
    pub analyses: Vec<Analysis>,
    pub variations: Vec<Variation<'a>>,
    /// The built-in cohort, once something has used it.
    pub program: &'a Program,
    pub everyone: Option<CohortId>,
    /// The levels of the category `cohort`.
    pub cohort_names: Vec<String>,
    /// Whether some cohort has `ignore:`, so that an index may lie outside a person's life.
    pub ignores_bounds: bool,
    /// The code lists that the declaration being compiled has read so far.
    pub code_lists: Vec<CodeList>,
    /// The events under each enclosing `where`, outermost first.
    pub tested: Vec<NodeId>,
    /// How many have been counted towards the limit.
    pub operations: usize,
}

/// One change that `vary:` makes, and the analyses that ask for it.
pub struct Variation<'a> {
    pub label: String,
    pub param: &'a str,
    pub value: &'a Expr,
    pub analyses: Vec<String>,
}

impl<'a> PlanBuilder<'a> {
    pub fn new(program: &'a Program, context: &'a CompileContext<'a>) -> Self {
        let CompileContext { schema, .. } = *context;
        let seed = program.header.seed;
        PlanBuilder {
            context,
            schema,
            lexemes: &program.lexemes,
            program,
            diagnostics: DiagnosticLog::default(),
            extraction: Extraction {
                seed,
                data_end: schema.data_end,
                subjects: schema.subjects,
                case_rules: schema.case_rules.clone(),
                ..Extraction::default()
            },
            analyses: Vec::new(),
            variations: Vec::new(),
            everyone: None,
            cohort_names: Vec::new(),
            ignores_bounds: program.has_cohort_setting("ignore"),
            code_lists: Vec::new(),
            tested: Vec::new(),
            operations: 0,
        }
    }

    pub fn report(&mut self, diagnostic: Diagnostic) {
        self.diagnostics.report(diagnostic);
    }

    pub fn fail<T>(&mut self, error: Diagnostic) -> Option<T> {
        self.report(error);
        None
    }

    /// The text at `span` on one line. Results are named by it, so it must owe nothing to layout.
    pub fn written(&self, span: Span) -> String {
        let whole = &self.context.sources.get(span.source).text;
        spell(self.lexemes, span, whole).unwrap_or_else(|| whole[span.range()].trim().to_owned())
    }

    /// As `written`, in backticks, or "this" where a message would be swamped by it.
    pub fn quoted(&self, span: Span) -> String {
        let text = self.written(span);
        if text.len() > 48 { "this".to_owned() } else { format!("`{text}`") }
    }

    /// The text at `span` as it is laid out, for an edit that groups it.
    pub fn in_parentheses(&self, span: Span) -> String {
        format!("({})", self.context.sources.text(span))
    }

    /// Leaves a check for the run, which has the rows.
    pub fn assume(&mut self, assumption: Assumption, span: Span) {
        let entry = (assumption, span);
        if !self.extraction.assumptions.contains(&entry) {
            self.extraction.assumptions.push(entry);
        }
    }

    /// Refuses the text at `whole`, and offers it with either of two parts in parentheses.
    pub fn two_readings<T>(
        &mut self,
        message: String,
        whole: Span,
        one: Span,
        other: Span,
    ) -> Option<T> {
        let error = Diagnostic::error(message)
            .at(whole)
            .edit("add parentheses for one reading", one, self.in_parentheses(one))
            .edit("or for the other", other, self.in_parentheses(other));
        self.fail(error)
    }

    /// Counts operations. Only the step that passes the limit reports it.
    pub fn spend(&mut self, operations: usize, span: Span) -> Option<()> {
        if self.operations > MAX_OPERATIONS {
            return None;
        }
        self.operations += operations;
        if self.operations <= MAX_OPERATIONS {
            return Some(());
        }
        let error = past_limit(span, "the study expands to more operations", MAX_OPERATIONS)
            .note("a list, or a definition with arguments, is written out afresh at each use");
        self.fail(error.help("look for definitions that each use the one before more than once"))
    }

    pub fn checked_settings<'b>(
        &mut self,
        owner: &str,
        block: &'b SettingsBlock,
        known: &[&'static str],
        takes_criteria: bool,
    ) -> GivenSettings<'b> {
        let mut errors = Vec::new();
        let given = check_settings(owner, block, known, takes_criteria, &mut errors);
        errors.into_iter().for_each(|error| self.report(error));
        given
    }

    pub fn only_value<'b>(&mut self, setting: &'b WrittenSetting) -> Option<&'b Expr> {
        if let [only] = setting.values.as_slice() {
            return Some(only);
        }
        let error = error!(setting.values_span(), "`{}:` takes one value", setting.name.text);
        self.fail(error.help("keep one; of several dates, `earliest(…)` or `latest(…)` picks one"))
    }

    pub fn sampler_of(&self, frame: &FrameRequest) -> Option<&Analysis> {
        self.analyses.iter().find(|analysis| Some(analysis.frame) == frame.sampled_by)
    }

    pub fn is_of_risk_sets(&self, frame: &FrameRequest) -> bool {
        self.sampler_of(frame)
            .is_some_and(|sampler| sampler.method.draws == Some(Sampling::RiskSets))
    }
}
