//! The syntax tree. It records what was written, and decides nothing about meaning.

use crate::base::comparison::Comparison;
use crate::base::day::Day;
use crate::base::source::Span;

/// A declaration with a syntax error. Knowing its name keeps its uses from being errors too.
#[derive(Debug)]
pub struct Unparsed {
    pub keyword: String,
    pub name: String,
    pub span: Span,
}

/// With its `#` or `##`.
pub type Comment = Word;

/// A name, or the contents of a string.
#[derive(Debug, Clone)]
pub struct Word {
    pub text: String,
    pub span: Span,
}

#[derive(Debug)]
pub struct Declaration {
    pub kind: DeclarationKind,
    /// The `##` lines above it, joined.
    pub description: Option<String>,
    pub span: Span,
}

#[derive(Debug)]
pub enum DeclarationKind {
    Study { title: Word, block: SettingsBlock },
    Use { path: Word },
    Text { title: Word, pieces: Vec<WrittenPiece> },
    Expect { address: WrittenAddress, comparator: Comparison, expected: WrittenExpectation },
    Named { name: Word, label: Option<Word>, body: Body },
    Example(WrittenExample),
}

#[derive(Debug)]
pub struct WrittenExample {
    pub title: Word,
    pub cohort: Option<Word>,
    pub facts: Vec<Fact>,
    pub periods: Vec<(Day, Day)>,
    pub events: Vec<ExampleEvent>,
    pub checks: Vec<WrittenCheck>,
}

/// `name = value`, with the span of the value.
#[derive(Debug)]
pub struct Fact {
    pub name: Word,
    pub value: Literal,
    pub span: Span,
}

#[derive(Debug)]
pub enum Literal {
    Number(f64),
    Date(Day),
    Text(String),
}

#[derive(Debug)]
pub struct ExampleEvent {
    pub days: Option<(Day, Day)>,
    /// Of its start and of its end, as `08:30`.
    pub times: [Option<String>; 2],
    pub system: Word,
    pub code: Word,
    pub facts: Vec<Fact>,
    pub span: Span,
}

#[derive(Debug)]
pub enum WrittenCheck {
    Excluded { cohort: Word, label: Word, span: Span },
    Holds(Expr),
}

#[derive(Debug)]
pub enum Body {
    Param(Expr),
    Codes(Expr),
    Define {
        parameters: Vec<Word>,
        values: Vec<Expr>,
    },
    Cohort {
        parent: Option<Word>,
        block: SettingsBlock,
    },
    /// `outcome NAME = A` is held as the block `{ event: A }`.
    Outcome(SettingsBlock),
    Analysis {
        method: Word,
        block: SettingsBlock,
    },
    Table(SettingsBlock),
}

#[derive(Debug, Default)]
pub struct SettingsBlock {
    pub settings: Vec<WrittenSetting>,
    pub criteria: Vec<WrittenCriterion>,
}

#[derive(Debug)]
pub struct WrittenSetting {
    pub name: Word,
    /// Never empty.
    pub values: Vec<Expr>,
}

impl WrittenSetting {
    pub fn values_span(&self) -> Span {
        self.values[0].span.to(self.values[self.values.len() - 1].span)
    }
}

#[derive(Debug)]
pub struct WrittenCriterion {
    pub excludes: bool,
    pub label: Word,
    pub test: Expr,
}

#[derive(Debug)]
pub enum WrittenPiece {
    Markdown(String),
    Quoted(WrittenFormula),
}

/// What stands between `{{` and `}}`.
#[derive(Debug)]
pub enum WrittenFormula {
    Number(f64),
    Param(Word),
    Result(WrittenAddress),
    /// An address without its column.
    Row {
        owner: Word,
        table: Word,
        key: Word,
        span: Span,
    },
    Negative(Box<WrittenFormula>),
    Chain(Box<WrittenFormula>, Vec<(Operator, WrittenFormula)>),
    Call {
        function: Word,
        arguments: Vec<WrittenFormula>,
    },
}

#[derive(Debug)]
pub struct WrittenAddress {
    pub owner: Word,
    /// A table and the key of a row.
    pub row: Option<(Word, Word)>,
    pub field: Word,
    pub span: Span,
}

#[derive(Debug)]
pub enum WrittenExpectation {
    /// The digits as written, since their number sets the precision.
    Number(Word),
    Text(Word),
}

#[derive(Debug)]
pub struct Expr {
    pub kind: ExprKind,
    pub span: Span,
}

/// Chains of operators are flat, so that a long one costs no depth.
#[derive(Debug)]
pub enum ExprKind {
    Number(f64),
    Date(Day),
    Text(String),
    Name(String),
    Call {
        function: Word,
        arguments: Vec<Argument>,
    },
    Codes {
        system: Word,
        entries: Vec<CodeEntry>,
    },
    CodeFile {
        system: Word,
        path: Word,
        column: Option<Word>,
    },
    /// `drug[containing "statin"]`.
    CodeSearch {
        system: Word,
        texts: Vec<Word>,
    },
    Group(Box<Expr>),
    Field {
        of: Box<Expr>,
        field: Word,
    },
    /// `mother.icd10[O13]`. With a plain name after the dot, it is parsed as a [`ExprKind::Field`].
    Linked {
        link: Word,
        of: Box<Expr>,
    },
    Duration {
        amount: Box<Expr>,
        unit: TimeUnit,
    },
    Hours(Box<Expr>),
    Percent(Box<Expr>),
    Negative(Box<Expr>),
    Arithmetic {
        first: Box<Expr>,
        rest: Vec<(Operator, Expr)>,
    },
    Compare {
        left: Box<Expr>,
        comparator: Comparison,
        right: Box<Expr>,
    },
    Contains {
        text: Box<Expr>,
        part: Box<Expr>,
    },
    In {
        value: Box<Expr>,
        choices: Vec<Expr>,
        negated: bool,
    },
    Narrowed {
        events: Box<Expr>,
        by: Vec<Narrowing>,
    },
    Not(Box<Expr>),
    Logic {
        first: Box<Expr>,
        rest: Vec<(Connective, Expr)>,
    },
    If {
        branches: Vec<(Expr, Expr)>,
        otherwise: Box<Expr>,
    },
    /// A window with nothing on its left, as `risk:` takes.
    Window(Box<Window>),
}

#[derive(Debug)]
pub struct Argument {
    pub name: Option<Word>,
    pub value: Expr,
}

#[derive(Debug)]
pub struct CodeEntry {
    pub first: Word,
    /// The end of a range.
    pub last: Option<Word>,
}

#[derive(Debug)]
pub struct Narrowing {
    pub kind: NarrowingKind,
    pub span: Span,
}

#[derive(Debug)]
pub enum NarrowingKind {
    Where(Expr),
    Window { window: Window, negated: bool },
}

#[derive(Debug)]
pub struct Window {
    pub shape: WindowShape,
    /// The last expression of the window; in `from a to b`, that is `b`.
    pub anchor: Expr,
}

#[derive(Debug)]
pub enum WindowShape {
    Strictly(WindowSide),
    OnOr(WindowSide),
    On,
    Within(Box<Expr>, WindowSide),
    AtLeast(Box<Expr>, WindowSide),
    Range(Box<Expr>, Box<Expr>, WindowSide),
    From(Box<Expr>),
    Overlapping(Box<Expr>),
    During,
    Covering,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum WindowSide {
    Before,
    After,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TimeUnit {
    Days,
    Weeks,
    Months,
    Years,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Operator {
    Plus,
    Minus,
    Times,
    Divided,
    Power,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Connective {
    And,
    Or,
    Except,
}

impl Narrowing {
    pub fn is_where(&self) -> bool {
        matches!(self.kind, NarrowingKind::Where(_))
    }
}

impl Connective {
    pub fn word(self) -> &'static str {
        match self {
            Connective::And => "and",
            Connective::Or => "or",
            Connective::Except => "except",
        }
    }
}

impl Expr {
    pub fn as_name(&self) -> Option<&str> {
        match &self.kind {
            ExprKind::Name(name) => Some(name),
            _ => None,
        }
    }

    /// The two sides of `a = b`.
    pub fn as_equation(&self) -> Option<(&Expr, &Expr)> {
        let ExprKind::Compare { left, comparator, right } = &self.kind else { return None };
        (*comparator == Comparison::Equal).then_some((left, right))
    }
}
