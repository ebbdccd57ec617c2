//! Reads assertions for what the search can build into its states: keys, foreign keys and dependencies.

use std::slice::from_ref;
use std::sync::Arc;

use crate::data::schema::{Definition, ForeignKey, Table};
use crate::data::value::Value;
use crate::sql::closure::Catalog;
use crate::sql::dialect::Dialect;
use crate::sql::query::tree::{Binary, Core, Expr, Op, Query, Select, Source};

/// What an assertion's form tells about it. The assertion itself still judges every state.
#[derive(Clone, Default)]
pub struct Reading {
    /// A table without whose rows it returns none.
    pub subject: Option<String>,
    fact: Option<Fact>,
}

/// Something that holds for columns of the subject.
#[derive(Clone)]
enum Fact {
    Key(Vec<String>),
    /// The column, the parent table and its column.
    Reference([String; 3]),
    /// The first column decides the second.
    Dependency([String; 2]),
}

/// The SELECT and its table, if that is all that it reads in its own FROM.
fn over_one_table(query: &Query) -> Option<(&Select, &str)> {
    let (Core::Select(select), [], []) = (&query.first, &query.rest[..], &query.with[..]) else {
        return None;
    };
    match &select.from[..] {
        [only] if let (Source::Table(table), None) = (&only.source, &only.details.schema) => {
            Some((select, table))
        }
        _ => None,
    }
}

fn column(expr: &Expr) -> Option<String> {
    if let Expr::Name(name) = expr { Some(name.column.clone()) } else { None }
}

/// The conditions of its WHERE, but for those that only leave out NULL in one of `columns`. Any other narrows a fact.
fn tests<'s>(select: &'s Select, columns: &[String]) -> Vec<&'s Expr> {
    let is_guard = |test: &&Expr| match test.as_comparison() {
        Some((Binary::IsNot, Expr::Name(name), Expr::Literal(Value::Null))) => {
            columns.iter().any(|own| own.eq_ignore_ascii_case(&name.column))
        }
        _ => false,
    };
    select.filter.iter().flat_map(Expr::conjuncts).filter(|test| !is_guard(test)).collect()
}

/// `GROUP BY a HAVING count(*) > 1`, or `count(DISTINCT b) > 1`.
fn of_groups(select: &Select) -> Option<Fact> {
    let (Binary::Greater, Expr::Call(call), limit) = select.having.as_ref()?.as_comparison()? else {
        return None;
    };
    let keys: Vec<String> = select.group.iter().map(column).collect::<Option<_>>()?;
    let named: Vec<String> = keys.iter().cloned().chain(call.arguments.iter().filter_map(column)).collect();
    match (&call.arguments[..], &keys[..]) {
        _ if call.name != "count"
            || call.filter.is_some()
            || *limit != Expr::integer(1)
            || !tests(select, &named).is_empty() =>
        {
            None
        }
        ([], [_, ..]) => Some(Fact::Key(keys)),
        ([counted], [key]) if call.distinct => Some(Fact::Dependency([key.clone(), column(counted)?])),
        _ => None,
    }
}

/// `WHERE a NOT IN (SELECT b FROM parent)`.
fn of_lookup(select: &Select) -> Option<Fact> {
    let (subject, listed) = select.filter.iter().flat_map(Expr::conjuncts).find_map(|test| match test {
        Expr::Apply(Op::Not, negated) if let Expr::In(subject, listed) = &negated[0] => {
            Some((subject, listed))
        }
        _ => None,
    })?;
    let (inner, parent) = over_one_table(listed)?;
    let (from, to) = (column(subject)?, column(inner.values().next()?)?);
    let is_whole = tests(select, from_ref(&from)).len() == 1
        && tests(inner, from_ref(&to)).is_empty()
        && inner.having.is_none()
        && listed.limit.is_none()
        && select.having.is_none();
    is_whole.then(|| Fact::Reference([from, parent.to_owned(), to]))
}

impl Reading {
    pub fn of(dialect: Dialect, sql: &str) -> Self {
        let Some(query) = crate::sql::query::parse_in(dialect, sql) else { return Self::default() };
        let Some((select, table)) = over_one_table(&query) else { return Self::default() };
        // Any call could be an aggregate, which gives a row even for none.
        let computes =
            |expr: &Expr| expr.any(|part| matches!(part, Expr::Call(_)) || part.subquery().is_some());
        let mut shown = select.values().chain(query.order.iter().map(|sort| &sort.key));
        if select.group.is_empty() && (select.having.is_some() || shown.any(computes)) {
            return Self::default();
        }
        let fact = of_groups(select).or_else(|| of_lookup(select)).filter(|_| query.limit.is_none());
        Self { subject: Some(table.to_owned()), fact }
    }

    fn add_to(&self, table: &mut Table) -> Option<()> {
        match self.fact.as_ref()? {
            Fact::Key(names) => {
                let key = names.iter().map(|name| table.column_named(name)).collect::<Option<Vec<_>>>()?;
                table.keys.extend(Some(key).filter(|key| !table.keys.contains(key)));
            }
            Fact::Reference([from, parent, to]) => {
                let columns = vec![table.column_named(from)?];
                table.foreign_keys.push(ForeignKey {
                    columns,
                    parent: parent.clone(),
                    targets: vec![to.clone()],
                });
            }
            Fact::Dependency([from, to]) => {
                table.dependencies.push([table.column_named(from)?, table.column_named(to)?]);
            }
        }
        Some(())
    }
}

/// A catalog whose tables also have what the assertions say of them.
pub struct Informed<'a> {
    pub declared: &'a dyn Catalog,
    pub readings: Vec<&'a Reading>,
}

impl Catalog for Informed<'_> {
    fn encoding(&self) -> Option<&str> {
        self.declared.encoding()
    }

    fn dialect(&self) -> Dialect {
        self.declared.dialect()
    }

    fn table(&self, name: &str) -> Option<Result<Arc<Table>, String>> {
        let is_about =
            |reading: &&&Reading| reading.subject.as_ref().is_some_and(|own| own.eq_ignore_ascii_case(name));
        let has_table_as_parent = |reading: &&&Reading| match &reading.fact {
            Some(Fact::Reference([_, parent, _])) => self.declared.table(parent).is_some(),
            fact => fact.is_some(),
        };
        Some(self.declared.table(name)?.map(|mut table| {
            for reading in self.readings.iter().filter(is_about).filter(has_table_as_parent) {
                reading.add_to(Arc::make_mut(&mut table));
            }
            table
        }))
    }

    fn table_names(&self) -> Vec<&str> {
        self.declared.table_names()
    }

    fn view(&self, name: &str) -> Option<Definition> {
        self.declared.view(name)
    }
}
