//! Prints the tree in a dialect. All names and texts are quoted here.

use super::dialect::{Dialect, TableStorage};
use super::expressions::{all, int, template};
use super::layout::{SqlDoc, seq};
use super::nodes::{Precedence::*, *};

#[derive(Clone, Copy)]
pub struct SqlPrinter(pub &'static dyn Dialect);

/// With commas, and as many on a line as fit.
fn list(items: impl IntoIterator<Item = SqlDoc>) -> SqlDoc {
    let mut items = Vec::from_iter(items);
    let last = items.pop();
    SqlDoc::Fill(items.into_iter().map(|item| seq![item, ","]).chain(last).collect()).indent()
}

/// The parts on one line, or else each on its own.
fn lines(parts: impl IntoIterator<Item = SqlDoc>) -> SqlDoc {
    SqlDoc::Sequence(
        parts.into_iter().flat_map(|part| [SqlDoc::Break(" "), part]).skip(1).collect(),
    )
}

fn snake_case(name: &str) -> String {
    let breaks = name.char_indices().map(|(at, c)| (at > 0 && c.is_uppercase()).then_some('_'));
    let letters = breaks.zip(name.chars()).flat_map(|(mark, c)| mark.into_iter().chain([c]));
    String::from_iter(letters).to_lowercase()
}

/// How many subqueries lie within each other after its `FROM`.
fn nesting(query: &Query) -> usize {
    let QueryNode::Select(select) = &*query.0 else { return 0 };
    match select.from.as_ref().map(|from| &from.source) {
        Some(FromSource::Subquery(inner)) => 1 + nesting(inner),
        _ => 0,
    }
}

impl SqlPrinter {
    /// One statement of the tree may take several of a dialect's.
    pub fn statements(self, statement: &SqlStatement) -> Vec<String> {
        let profile = self.0.profile();
        match statement {
            SqlStatement::CreateTemporary(object, name, query) => {
                let head = format!("CREATE TEMPORARY {} {}", noun(*object), self.name(name));
                let analyze = match (object, profile.storage) {
                    (SqlObject::Table, TableStorage::Temporary { analyze }) => analyze,
                    _ => None,
                };
                let analyze = analyze.map(|form| self.expression(&template(form, name)).render());
                let create = format!("{head} AS\n{}", self.query(query).render());
                [create].into_iter().chain(analyze).collect()
            }
            SqlStatement::CreateInSchema(table, query) => {
                let format = match profile.storage {
                    TableStorage::Schema { format, .. } => format,
                    TableStorage::Temporary { .. } => "",
                };
                let table = self.source(table).render();
                vec![format!("CREATE TABLE {table} {format} AS\n{}", self.query(query).render())]
            }
            SqlStatement::Cache(name) => match profile.storage {
                TableStorage::Schema { cache, .. } => {
                    vec![self.expression(&template(cache, name)).render()]
                }
                TableStorage::Temporary { .. } => Vec::new(),
            },
            SqlStatement::FailOnFault(query) => {
                let subquery = Sql::new(SqlNode::Subquery(query.clone()));
                vec![self.template(profile.failure, &[subquery]).render()]
            }
            SqlStatement::Drop(object, name) => {
                vec![format!("DROP {} {}", noun(*object), self.name(name))]
            }
            // Dropping also clears files that a catalogue kept in memory has forgotten.
            SqlStatement::ReplaceSchema(name) => vec![
                format!("CREATE SCHEMA IF NOT EXISTS {}", self.name(name)),
                self.statements(&SqlStatement::DropSchema(name.clone())).concat(),
                format!("CREATE SCHEMA {}", self.name(name)),
            ],
            SqlStatement::DropSchema(name) => {
                vec![format!("DROP SCHEMA {} CASCADE", self.name(name))]
            }
            SqlStatement::Commit => vec!["COMMIT".to_owned()],
        }
    }

    pub fn query(self, query: &Query) -> SqlDoc {
        match &*query.0 {
            QueryNode::Select(select) => self.select(select),
            QueryNode::Values(rows) => seq!["VALUES ", self.expressions(rows)],
            QueryNode::Union { keeps_repeats, members } => {
                let word = if *keeps_repeats { "UNION ALL" } else { "UNION" };
                let parts = members.iter().flat_map(|member| [word.into(), self.member(member)]);
                lines(parts.skip(1)).group()
            }
        }
    }

    /// In parentheses if it has a clause that would otherwise apply to the whole union.
    fn member(self, member: &Query) -> SqlDoc {
        let is_bare = matches!(&*member.0, QueryNode::Select(select)
            if select.with.is_empty() && select.order.is_empty()
                && !select.keeps_one_row && !select.is_fenced);
        if is_bare { self.query(member) } else { self.subquery(member) }
    }

    fn subquery(self, query: &Query) -> SqlDoc {
        let inner = seq![SqlDoc::Break(""), self.query(query)];
        // A long chain would drift off the page.
        let inner = if nesting(query) < 3 { inner.indent() } else { inner };
        seq!["(", inner, SqlDoc::Break(""), ")"].group()
    }

    fn select(self, select: &Select) -> SqlDoc {
        let profile = self.0.profile();
        let mut clauses = Vec::from_iter(self.with(&select.with));
        let hint = match select.broadcast.as_ref().filter(|_| profile.takes_broadcast_hint) {
            Some(alias) => seq![" /*+ BROADCAST(", self.name(alias), ") */"],
            None => "".into(),
        };
        let word = seq!["SELECT", hint, if select.is_distinct { " DISTINCT" } else { "" }];
        let items = list(select.items.iter().map(|SelectItem { value, alias }| match alias {
            Some(alias) => seq![self.expression(value), " AS ", self.name(alias)],
            None => self.expression(value),
        }));
        clauses.push(seq![word, seq![SqlDoc::Break(" ")].indent(), items].group());
        clauses.extend(select.from.as_ref().map(|from| seq!["FROM ", self.source(from)]));
        clauses.extend(select.joins.iter().map(|join| self.join(join)));
        let filter = Some(all(&select.filters[..])).filter(|test| !test.is_always(true));
        clauses.extend(filter.map(|test| seq!["WHERE ", self.expression(&test)]));
        clauses.extend(self.keys("GROUP BY ", &select.groups));
        clauses.extend(select.having.as_ref().map(|test| seq!["HAVING ", self.expression(test)]));
        clauses.extend(self.order(&select.order));
        clauses.extend(select.keeps_one_row.then(|| profile.one_row.into()));
        clauses.extend(profile.fence.filter(|_| select.is_fenced).map(SqlDoc::from));
        lines(clauses).group()
    }

    fn with(self, tables: &[CommonTable]) -> Option<SqlDoc> {
        let is_recursive = tables.iter().any(|table| table.recursive.is_some());
        let word = if is_recursive { "WITH RECURSIVE " } else { "WITH " };
        let parts =
            tables.iter().enumerate().map(|(at, CommonTable { name, recursive, query })| {
                let name = self.with_columns(name, recursive.as_deref().unwrap_or_default());
                seq![if at == 0 { word } else { ", " }, name, " AS ", self.subquery(query)]
            });
        (!tables.is_empty()).then(|| SqlDoc::Sequence(parts.collect()))
    }

    fn join(self, join: &JoinClause) -> SqlDoc {
        let (word, other, test) = match join {
            JoinClause::Inner(other, test) => ("JOIN ", other, test),
            JoinClause::Left(other, test) => ("LEFT JOIN ", other, test),
            JoinClause::Cross(other) => return seq!["CROSS JOIN ", self.source(other)],
        };
        let test = seq![SqlDoc::Break(" "), "ON ", self.expression(test)];
        seq![word, self.source(other), test.indent().group()]
    }

    fn source(self, item: &FromItem) -> SqlDoc {
        let source = match &item.source {
            FromSource::Table(path) => self.names(path, ".").into(),
            FromSource::Subquery(query) => self.subquery(query),
            FromSource::Lateral(query) => seq!["LATERAL ", self.subquery(query)],
            FromSource::Function(call) => self.expression(call),
        };
        match (&item.alias, &item.source) {
            (Some(alias), _) => seq![source, " AS ", self.with_columns(alias, &item.columns)],
            // Standard SQL wants a name for every subquery.
            (None, FromSource::Subquery(_)) => seq![source, " AS subquery"],
            (None, _) => source,
        }
    }

    fn keys(self, word: &str, keys: &[Sql]) -> Option<SqlDoc> {
        (!keys.is_empty()).then(|| seq![word, self.expressions(keys)])
    }

    fn order(self, keys: &[SortKey]) -> Option<SqlDoc> {
        let printed = keys.iter().map(|SortKey(value, order)| {
            let words = match order {
                SortOrder::Ascending => "",
                SortOrder::NullsFirst => " NULLS FIRST",
                SortOrder::NullsLast => " NULLS LAST",
                SortOrder::Descending => " DESC",
                SortOrder::DescendingNullsLast => " DESC NULLS LAST",
            };
            seq![self.expression(value), words]
        });
        (!keys.is_empty()).then(|| seq!["ORDER BY ", list(printed)])
    }

    fn name(self, name: &Ident) -> String {
        if name.is_quoted { self.0.quoted_name(&name.text) } else { name.text.to_string() }
    }

    fn names<'a>(self, names: impl IntoIterator<Item = &'a Ident>, separator: &str) -> String {
        Vec::from_iter(names.into_iter().map(|name| self.name(name))).join(separator)
    }

    fn with_columns(self, table: &Ident, columns: &[Ident]) -> String {
        match columns {
            [] => self.name(table),
            _ => format!("{}({})", self.name(table), self.names(columns, ", ")),
        }
    }

    fn expressions(self, values: &[Sql]) -> SqlDoc {
        list(values.iter().map(|value| self.expression(value)))
    }

    pub fn expression(self, value: &Sql) -> SqlDoc {
        match &*value.0 {
            SqlNode::Column(table, column) => self.names(table.iter().chain([column]), ".").into(),
            SqlNode::Star(None) => "*".into(),
            SqlNode::Star(Some(table)) => seq![self.name(table), ".*"],
            SqlNode::Literal(literal) => self.literal(literal),
            SqlNode::Infix(symbol, precedence, all) => self.infix(symbol, *precedence, all),
            SqlNode::Not(test) => seq!["NOT ", self.operand(test, Atom)],
            SqlNode::Between(operands) => self.template("{0} BETWEEN {1} AND {2}", operands),
            SqlNode::Cast(value, kind) => {
                seq!["CAST(", self.expression(value), " AS ", self.type_name(*kind), ")"]
            }
            SqlNode::Case(case, otherwise) => self.case(case, otherwise.as_ref()),
            SqlNode::Template(form, operands) => self.template(form, operands),
            SqlNode::Extension(function, operands) => self.extension(*function, operands),
            SqlNode::Window(call, WindowSpec { partition, order, is_running }) => {
                let frame = is_running.then(|| "ROWS UNBOUNDED PRECEDING".into());
                let parts = [self.keys("PARTITION BY ", partition), self.order(order), frame];
                let window = seq![SqlDoc::Break(""), lines(parts.into_iter().flatten()).group()];
                seq![self.expression(call), " OVER (", window.indent().group(), ")"]
            }
            SqlNode::Subquery(query) => self.subquery(query),
        }
    }

    /// In parentheses if it binds more loosely than is needed.
    fn operand(self, value: &Sql, needed: Precedence) -> SqlDoc {
        let precedence = match *value.0 {
            SqlNode::Infix(_, precedence, _) => precedence,
            SqlNode::Not(_) => Negation,
            SqlNode::Between(_) => Comparison,
            _ => Atom,
        };
        let printed = self.expression(value);
        if precedence < needed { seq!["(", printed, ")"] } else { printed }
    }

    fn infix(self, symbol: &str, precedence: Precedence, operands: &[Sql]) -> SqlDoc {
        // A right operand keeps its parentheses even in a sum, since rounding depends on the order.
        // Engines differ in how `||` binds against arithmetic.
        let (left, right) = match precedence {
            Logical | Negation => (Negation, Negation),
            Comparison => (Concatenation, Concatenation),
            Sum => (Sum, Product),
            Product => (Product, Atom),
            Concatenation | Atom => (Atom, Atom),
        };
        let parts = operands.iter().enumerate().map(|(at, operand)| match at {
            0 => self.operand(operand, left),
            _ => seq![symbol, " ", self.operand(operand, right)],
        });
        match precedence {
            Comparison => {
                SqlDoc::Sequence(parts.flat_map(|part| [" ".into(), part]).skip(1).collect())
            }
            _ => SqlDoc::Fill(parts.collect()).indent(),
        }
    }

    fn case(self, case: &CaseExpression, otherwise: Option<&Sql>) -> SqlDoc {
        let subject = case.subject.iter().map(|subject| seq![" ", self.operand(subject, Atom)]);
        let branches = case.branches.iter().map(|(test, value)| {
            let value = seq!["THEN ", self.expression(value)];
            SqlDoc::Fill(vec![seq!["WHEN ", self.expression(test)], value])
        });
        let otherwise = otherwise.map(|value| seq!["ELSE ", self.expression(value)]);
        let body = seq![SqlDoc::Break(" "), lines(branches.chain(otherwise))].indent();
        seq!["CASE", SqlDoc::Sequence(subject.collect()), body, SqlDoc::Break(" "), "END"].group()
    }

    fn extension(self, function: SqlExtension, operands: &[Sql]) -> SqlDoc {
        let name = match function {
            SqlExtension::Common(common) => snake_case(&format!("{common:?}")),
            _ => snake_case(&format!("{function:?}")),
        };
        let form = self.0.template(function).replace("{name}", &name);
        self.template(&form.replace("{text}", self.0.profile().text_type), operands)
    }

    fn template(self, mut rest: &str, operands: &[Sql]) -> SqlDoc {
        let mut parts = Vec::new();
        while let Some((before, hole, after)) = first_hole(rest) {
            // Between these, an operand needs no parentheses.
            let is_delimited = ["(", ", "].iter().any(|mark| before.ends_with(mark))
                && [")", ",", " AS "].iter().any(|mark| after.starts_with(mark));
            parts.push(lines(before.split('\n').map(SqlDoc::from)).indent());
            parts.push(match hole {
                Some(at) => self.operand(&operands[at], if is_delimited { Logical } else { Atom }),
                None => self.expressions(operands),
            });
            rest = after;
        }
        parts.push(lines(rest.split('\n').map(SqlDoc::from)).indent());
        SqlDoc::Sequence(parts).group()
    }

    fn type_name(self, kind: SqlType) -> &'static str {
        match kind {
            SqlType::Boolean => "BOOLEAN",
            SqlType::Int => "INT",
            SqlType::BigInt => "BIGINT",
            SqlType::Decimal => "DECIMAL(38, 0)",
            SqlType::Double => self.0.profile().double_type,
            SqlType::Text => self.0.profile().text_type,
            SqlType::Date => "DATE",
        }
    }

    fn literal(self, literal: &SqlLiteral) -> SqlDoc {
        match literal {
            SqlLiteral::Null => "NULL".into(),
            SqlLiteral::Truth(truth) => truth.to_string().to_uppercase().into(),
            SqlLiteral::Integer(number) => number.to_string().into(),
            SqlLiteral::Numeric(number) => match (1e-4..1e6).contains(&number.abs()) {
                true => number.to_string().into(),
                false => format!("{number:e}").into(),
            },
            SqlLiteral::Double(number) => {
                let typed = self.0.double(format!("{number:?}").trim_end_matches(".0"));
                if number.is_sign_negative() { seq!["(", typed, ")"] } else { typed.into() }
            }
            SqlLiteral::Text(text) => self.text(text),
            SqlLiteral::Date(date) => seq!["DATE ", self.text(date)],
            SqlLiteral::Groups(count) => {
                let mark = self.0.profile().group_mark;
                self.text(&Vec::from_iter((1..=*count).map(|at| format!("{mark}{at}"))).join("|"))
            }
        }
    }

    /// Control characters and backslashes go by number, so no setting can change how it is read.
    fn text(self, text: &str) -> SqlDoc {
        let mut parts = Vec::new();
        for piece in text.split_inclusive(is_special) {
            let plain = piece.trim_end_matches(is_special);
            parts.extend((!plain.is_empty()).then(|| self.0.quoted_text(plain)));
            let special = piece[plain.len()..].bytes();
            parts.extend(
                special
                    .map(|byte| self.extension(CommonFunction::Chr.into(), &[int(byte)]).render()),
            );
        }
        match parts.len() {
            0 => self.0.quoted_text("").into(),
            1 => parts.concat().into(),
            _ => seq!["(", parts.join(" || "), ")"],
        }
    }
}

fn is_special(c: char) -> bool {
    c.is_ascii_control() || c == '\\'
}

fn noun(object: SqlObject) -> &'static str {
    if object == SqlObject::Table { "TABLE" } else { "VIEW" }
}

/// A template around its first `{0}` to `{9}`, which gives that number, or `{..}`.
fn first_hole(template: &str) -> Option<(&str, Option<usize>, &str)> {
    template.match_indices('{').find_map(|(start, _)| {
        let (hole, after) = template[start + 1..].split_once('}')?;
        let number = hole.parse().ok();
        (number.is_some() || hole == "..").then_some((&template[..start], number, after))
    })
}
