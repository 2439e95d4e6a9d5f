//! The nodes of the tree.

use std::sync::Arc;

/// The name of a table or a column.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Ident {
    pub(super) text: Arc<str>,
    pub(super) is_quoted: bool,
}

/// An expression. A clone shares its nodes.
#[derive(Debug, Clone, PartialEq)]
pub struct Sql(pub(super) Arc<SqlNode>);

#[derive(Debug, PartialEq)]
pub(super) enum SqlNode {
    Column(Option<Ident>, Ident),
    Star(Option<Ident>),
    Literal(SqlLiteral),
    /// The symbol stands between each two operands, and binds from the left.
    Infix(&'static str, Precedence, Vec<Sql>),
    Not(Sql),
    Between([Sql; 3]),
    Cast(Sql, SqlType),
    Case(CaseExpression, Option<Sql>),
    /// A template with its operands; see [`super::dialect::Dialect::template`].
    Template(&'static str, Vec<Sql>),
    Extension(SqlExtension, Vec<Sql>),
    Window(Sql, WindowSpec),
    Subquery(Query),
}

#[derive(Debug, PartialEq)]
pub(super) enum SqlLiteral {
    Null,
    Truth(bool),
    Integer(i128),
    /// A constant of a formula, whose type is left to the engine.
    Numeric(f64),
    Double(f64),
    Text(String),
    Date(String),
    /// The replacement that gives so many groups of a pattern, with `|` between them.
    Groups(usize),
}

/// From the loosest binding to the tightest.
#[derive(Debug, Clone, Copy, PartialEq, PartialOrd)]
pub(super) enum Precedence {
    Logical,
    Negation,
    Comparison,
    Concatenation,
    Sum,
    Product,
    Atom,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum SqlType {
    Boolean,
    Int,
    BigInt,
    /// A whole number of up to 38 digits.
    Decimal,
    Double,
    Text,
    Date,
}

/// The functions that standard SQL lacks. `functions.rs` says what each means and takes.
#[derive(Debug, Clone, Copy, PartialEq)]
#[rustfmt::skip]
pub enum SqlExtension {
    Common(CommonFunction),
    Trimmed, FullUpper, CodeUpper, Bytewise, Matches, RegexpGroup, ToHex, FromHex,
    PlusDays, MinusDays, PlusMonths, DaysBetween, TimeOfDay,
    Quotient, Xor, HashedBit, ExactSum, EachOf, EachPart, Series, RowMark,
}

/// Those that most engines have under this name, in snake case.
#[derive(Debug, Clone, Copy, PartialEq)]
#[rustfmt::skip]
pub enum CommonFunction {
    BitOr, BoolAnd, BoolOr, Chr, ConcatWs, Length, Lpad, MakeDate, Md5, RegexpReplace, Repeat,
    Replace, Right, Rpad, Sign, SplitPart, Substr, Translate, Least, Greatest,
}

impl From<CommonFunction> for SqlExtension {
    fn from(function: CommonFunction) -> Self {
        SqlExtension::Common(function)
    }
}

/// A `CASE` up to its `ELSE`.
#[derive(Debug, PartialEq)]
pub struct CaseExpression {
    pub(super) subject: Option<Sql>,
    pub(super) branches: Vec<(Sql, Sql)>,
}

#[derive(Debug, PartialEq)]
pub(super) struct WindowSpec {
    pub partition: Vec<Sql>,
    pub order: Vec<SortKey>,
    /// Whether its frame is the rows up to the current one.
    pub is_running: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub struct SortKey(pub(super) Sql, pub(super) SortOrder);

/// Where the place of NULL is not given, engines differ in it.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum SortOrder {
    Ascending,
    NullsFirst,
    NullsLast,
    Descending,
    DescendingNullsLast,
}

#[derive(Debug, Clone, PartialEq)]
pub struct SelectItem {
    pub value: Sql,
    pub alias: Option<Ident>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Query(pub(super) Arc<QueryNode>);

#[derive(Debug, PartialEq)]
pub(super) enum QueryNode {
    Select(Box<Select>),
    Union { keeps_repeats: bool, members: Vec<Query> },
    Values(Vec<Sql>),
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Select {
    pub(super) with: Vec<CommonTable>,
    pub(super) is_distinct: bool,
    pub(super) items: Vec<SelectItem>,
    pub(super) from: Option<FromItem>,
    pub(super) joins: Vec<JoinClause>,
    /// All of these must hold.
    pub(super) filters: Vec<Sql>,
    pub(super) groups: Vec<Sql>,
    pub(super) having: Option<Sql>,
    pub(super) order: Vec<SortKey>,
    pub(super) keeps_one_row: bool,
    pub(super) is_fenced: bool,
    /// The alias of a joined table that is small enough to be copied to every machine.
    pub(super) broadcast: Option<Ident>,
}

/// A query under `WITH`.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct CommonTable {
    pub name: Ident,
    /// Its columns, if it reads itself.
    pub recursive: Option<Vec<Ident>>,
    pub query: Query,
}

#[derive(Debug, Clone, PartialEq)]
pub(super) enum JoinClause {
    Inner(FromItem, Sql),
    Left(FromItem, Sql),
    Cross(FromItem),
}

/// What can stand after `FROM` or `JOIN`.
#[derive(Debug, Clone, PartialEq)]
pub struct FromItem {
    pub(super) source: FromSource,
    pub(super) alias: Option<Ident>,
    pub(super) columns: Vec<Ident>,
}

#[derive(Debug, Clone, PartialEq)]
pub(super) enum FromSource {
    Table(Vec<Ident>),
    Subquery(Query),
    Lateral(Query),
    Function(Sql),
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum SqlObject {
    Table,
    View,
}

#[derive(Debug)]
pub enum SqlStatement {
    CreateTemporary(SqlObject, Ident, Query),
    /// Fails with the `fault` in the query's one row, unless that is NULL.
    FailOnFault(Query),
    /// A lasting table.
    CreateInSchema(FromItem, Query),
    /// Keeps the rows of a view for the session, where the dialect has no temporary tables.
    Cache(Ident),
    Drop(SqlObject, Ident),
    /// An empty one, in the place of any of that name.
    ReplaceSchema(Ident),
    DropSchema(Ident),
    Commit,
}
