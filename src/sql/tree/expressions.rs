//! Builds names, literals, operators, `CASE` and windows.

use std::sync::Arc;

use super::lists::SqlList;
use super::nodes::{Precedence::*, *};

fn is_word(text: &str) -> bool {
    text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

impl Ident {
    /// A site's name, with exactly these letters.
    pub fn exact(name: &str) -> Ident {
        Ident { text: name.into(), is_quoted: true }
    }

    /// A site's name, as the engine would read it without quotes, where it could.
    pub fn folded(name: &str) -> Ident {
        Ident::exact(&if is_word(name) { name.to_lowercase() } else { name.to_owned() })
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// A column of the table of this name.
    pub fn col(&self, column: impl Into<Ident>) -> Sql {
        Sql::new(SqlNode::Column(Some(self.clone()), column.into()))
    }
}

macro_rules! conversions {
    ($($from:ty => $to:ty: |$value:ident| $body:expr;)*) => {$(
        impl From<$from> for $to {
            fn from($value: $from) -> $to {
                $body
            }
        }
    )*};
}
pub(super) use conversions;

conversions! {
    // A name that studyc makes up. It is no keyword, and so needs quotes only for its letters.
    String => Ident: |name| Ident { is_quoted: !is_word(&name), text: name.into() };
    &'static str => Ident: |name| name.to_owned().into();
    &Ident => Ident: |name| name.clone();
    &Sql => Sql: |value| value.clone();
    Ident => Sql: |name| Sql::new(SqlNode::Column(None, name));
    &Ident => Sql: |name| name.clone().into();
    &'static str => Sql: |path| col(path);
    char => Sql: |letter| string(letter.to_string());
    bool => Sql: |truth| literal(SqlLiteral::Truth(truth));
    f64 => Sql: |number| literal(SqlLiteral::Numeric(number));
    i32 => Sql: |number| int(number);
    u32 => Sql: |number| int(number);
    i64 => Sql: |number| int(number);
    u64 => Sql: |number| int(number);
    usize => Sql: |number| int(number as u64);
    Sql => SelectItem: |value| SelectItem { value, alias: None };
    Sql => SortKey: |value| SortKey(value, SortOrder::Ascending);
}

/// `column`, `table.column`, `*` or `table.*`.
pub fn col(path: &'static str) -> Sql {
    let (table, column) = path.rsplit_once('.').unwrap_or(("", path));
    let table = (!table.is_empty()).then(|| table.into());
    let is_star = column == "*";
    Sql::new(if is_star { SqlNode::Star(table) } else { SqlNode::Column(table, column.into()) })
}

pub(super) fn literal(literal: SqlLiteral) -> Sql {
    Sql::new(SqlNode::Literal(literal))
}

pub fn null() -> Sql {
    literal(SqlLiteral::Null)
}

pub fn int(number: impl Into<i128>) -> Sql {
    literal(SqlLiteral::Integer(number.into()))
}

pub fn double(number: f64) -> Sql {
    literal(SqlLiteral::Double(number))
}

pub fn string(text: impl AsRef<str>) -> Sql {
    literal(SqlLiteral::Text(text.as_ref().to_owned()))
}

pub fn iso_date(date: &'static str) -> Sql {
    literal(SqlLiteral::Date(date.to_owned()))
}

pub(super) fn template(template: &'static str, operands: impl SqlList) -> Sql {
    Sql::new(SqlNode::Template(template, operands.into_items()))
}

fn infix(symbol: &'static str, precedence: Precedence, operands: impl SqlList) -> Sql {
    Sql::new(SqlNode::Infix(symbol, precedence, operands.into_items()))
}

pub fn all(tests: impl SqlList) -> Sql {
    connected("AND", true, &tests.into_items())
}

pub fn any(tests: impl SqlList) -> Sql {
    connected("OR", false, &tests.into_items())
}

fn connected(word: &'static str, neutral: bool, members: &[Sql]) -> Sql {
    let mut tests = Vec::from_iter(members.iter().flat_map(|member| match &*member.0 {
        SqlNode::Infix(inner, _, parts) if *inner == word => parts.clone(),
        _ => Vec::from_iter((!member.is_always(neutral)).then(|| member.clone())),
    }));
    match tests.len() {
        0 => neutral.into(),
        1 => tests.remove(0),
        2..=16 => infix(word, Logical, tests),
        // Long lists are halved, since engines go as deep as a chain is long.
        count => {
            let halves = tests.chunks(count.div_ceil(2));
            infix(word, Logical, halves.map(|half| connected(word, neutral, half)))
        }
    }
}

/// The parts with `||` between them.
pub fn concat(parts: impl SqlList) -> Sql {
    infix("||", Concatenation, parts)
}

/// The terms with `+` between them.
pub fn added(terms: impl SqlList) -> Sql {
    infix("+", Sum, terms)
}

macro_rules! comparisons {
    ($($name:ident $symbol:literal),*) => {$(
        pub fn $name(&self, other: impl Into<Sql>) -> Sql {
            infix($symbol, Comparison, (self, other.into()))
        }
    )*};
}

impl Sql {
    pub(super) fn new(node: SqlNode) -> Sql {
        Sql(Arc::new(node))
    }

    comparisons!(equals "=", differs "<>", lt "<", le "<=", gt ">", ge ">=");

    pub fn is_null(&self) -> Sql {
        infix("IS", Comparison, (self, null()))
    }

    pub fn not_null(&self) -> Sql {
        infix("IS NOT", Comparison, (self, null()))
    }

    pub fn like(&self, pattern: &str) -> Sql {
        infix("LIKE", Comparison, (self, string(pattern)))
    }

    pub fn between(&self, low: impl Into<Sql>, high: impl Into<Sql>) -> Sql {
        Sql::new(SqlNode::Between([self.clone(), low.into(), high.into()]))
    }

    pub fn is_in(&self, texts: impl IntoIterator<Item: AsRef<str>>) -> Sql {
        infix("IN", Comparison, (self, template("({..})", texts.into_iter().map(string))))
    }

    pub fn is_in_query(&self, query: Query) -> Sql {
        infix("IN", Comparison, (self, Sql::new(SqlNode::Subquery(query))))
    }

    pub fn and(&self, other: impl Into<Sql>) -> Sql {
        all((self, other.into()))
    }

    pub fn or(&self, other: impl Into<Sql>) -> Sql {
        any((self, other.into()))
    }

    pub fn cast(&self, kind: SqlType) -> Sql {
        Sql::new(SqlNode::Cast(self.clone(), kind))
    }

    /// NULL unless the test holds.
    pub fn only_if(&self, test: impl Into<Sql>) -> Sql {
        when(test, self).end()
    }

    pub fn over(&self, partition: impl SqlList, order: impl SqlList<SortKey>) -> Sql {
        self.window(partition.into_items(), order.into_items(), false)
    }

    /// Over the rows up to the current one.
    pub fn running(&self, partition: impl SqlList, order: impl SqlList<SortKey>) -> Sql {
        self.window(partition.into_items(), order.into_items(), true)
    }

    fn window(&self, partition: Vec<Sql>, order: Vec<SortKey>, is_running: bool) -> Sql {
        Sql::new(SqlNode::Window(self.clone(), WindowSpec { partition, order, is_running }))
    }

    pub fn named(&self, alias: impl Into<Ident>) -> SelectItem {
        SelectItem { value: self.clone(), alias: Some(alias.into()) }
    }

    pub fn sorted(&self, order: SortOrder) -> SortKey {
        SortKey(self.clone(), order)
    }

    /// Whether it is that literal.
    pub fn is_always(&self, truth: bool) -> bool {
        *self.0 == SqlNode::Literal(SqlLiteral::Truth(truth))
    }

    /// Visits each column that it reads outside subqueries, with its table if it names one.
    pub fn visit_columns(&self, visit: &mut impl FnMut(Option<&Ident>, &Ident)) {
        use SqlNode::*;
        let operands: Vec<&Sql> = match &*self.0 {
            Column(table, column) => return visit(table.as_ref(), column),
            Star(_) | Literal(_) | Subquery(_) => return,
            Not(operand) | Cast(operand, _) => vec![operand],
            Infix(_, _, all) | Template(_, all) | Extension(_, all) => all.iter().collect(),
            Between(all) => all.iter().collect(),
            Case(case, otherwise) => {
                let branches = case.branches.iter().flat_map(|(test, value)| [test, value]);
                branches.chain(&case.subject).chain(otherwise).collect()
            }
            Window(call, window) => {
                let order = window.order.iter().map(|key| &key.0);
                order.chain(&window.partition).chain([call]).collect()
            }
        };
        operands.into_iter().for_each(|operand| operand.visit_columns(visit));
    }
}

macro_rules! operators {
    ($kind:ty: $($operator:ident $method:ident $symbol:literal $precedence:ident),*) => {
        $(impl<T: Into<Sql>> std::ops::$operator<T> for $kind {
            type Output = Sql;
            fn $method(self, other: T) -> Sql {
                infix($symbol, $precedence, (self, other.into()))
            }
        })*

        impl std::ops::Not for $kind {
            type Output = Sql;
            fn not(self) -> Sql {
                Sql::new(SqlNode::Not(self.into()))
            }
        }
    };
}
operators!(Sql: Add add "+" Sum, Sub sub "-" Sum, Mul mul "*" Product, Div div "/" Product, Rem rem "%" Product);
operators!(&Sql: Add add "+" Sum, Sub sub "-" Sum, Mul mul "*" Product, Div div "/" Product, Rem rem "%" Product);

pub fn case(branches: impl IntoIterator<Item = (Sql, Sql)>) -> CaseExpression {
    CaseExpression { subject: None, branches: branches.into_iter().collect() }
}

/// Each branch has a value of the subject in the place of a test.
pub fn case_of(subject: impl Into<Sql>) -> CaseExpression {
    CaseExpression { subject: Some(subject.into()), branches: Vec::new() }
}

pub fn when(test: impl Into<Sql>, value: impl Into<Sql>) -> CaseExpression {
    case([]).when(test, value)
}

impl CaseExpression {
    pub fn when(self, test: impl Into<Sql>, value: impl Into<Sql>) -> Self {
        self.whens([(test.into(), value.into())])
    }

    pub fn whens(mut self, branches: impl IntoIterator<Item = (Sql, Sql)>) -> Self {
        self.branches.extend(branches);
        self
    }

    /// Without a branch, it is just this value.
    pub fn otherwise(self, value: impl Into<Sql>) -> Sql {
        match self.branches.is_empty() {
            true => value.into(),
            false => Sql::new(SqlNode::Case(self, Some(value.into()))),
        }
    }

    /// Without a branch, it is a NULL of text.
    pub fn end(self) -> Sql {
        match self.branches.is_empty() {
            true => null().cast(SqlType::Text),
            false => Sql::new(SqlNode::Case(self, None)),
        }
    }
}
