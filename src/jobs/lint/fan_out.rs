//! An aggregate over one table's columns, beside the same with each of that table's rows counted once.

use itertools::Itertools;

use super::{Probe, WarningKind};
use crate::engine;
use crate::sql::query::Printer;
use crate::sql::query::tree::{Call, Core, Editor, Expr, Item, Join, Name, Query, Select, Source};

pub fn probes(source: &engine::Source, tree: &Query) -> Vec<Probe> {
    let mut finder = Finder { source, outermost: tree, probes: Vec::new() };
    tree.clone().edit(&mut finder);
    finder.probes
}

struct Finder<'a> {
    source: &'a engine::Source,
    outermost: &'a Query,
    probes: Vec<Probe>,
}

pub fn name_of(join: &Join) -> Option<&String> {
    join.alias.as_ref().or(if let Source::Table(name) = &join.source { Some(name) } else { None })
}

impl Finder<'_> {
    /// The position of the stored table that has the column.
    fn owner(&self, select: &Select, name: &Name) -> Option<usize> {
        select.from.iter().position(|join| {
            let Source::Table(table) = &join.source else { return false };
            let is_named = name.table.as_ref().is_none_or(|wanted| name_of(join).is_some_and(|own| own.eq_ignore_ascii_case(wanted)));
            let is_cte = self.outermost.with.iter().any(|cte| cte.name.eq_ignore_ascii_case(table));
            is_named && !is_cte && matches!(self.source.table(table), Some(Ok(table)) if table.column_named(&name.column).is_some())
        })
    }

    /// The one table that the expressions read. A column that only decides a CASE does not count.
    fn only_owner<'e>(&self, select: &Select, exprs: impl IntoIterator<Item = &'e Expr>) -> Option<usize> {
        fn values<'e>(expr: &'e Expr, names: &mut Vec<&'e Name>) {
            match expr {
                Expr::Name(name) => names.push(name),
                _ if expr.is_test() => {}
                _ => expr.children().into_iter().for_each(|child| values(child, names)),
            }
        }
        let mut names = Vec::new();
        exprs.into_iter().for_each(|expr| values(expr, &mut names));
        names.into_iter().map(|name| self.owner(select, name)).all_equal_value().ok()?
    }

    /// What tells one row of a table from another.
    fn identity(&self, join: &Join) -> Option<Vec<Expr>> {
        let Source::Table(table) = &join.source else { return None };
        let table = self.source.table(table)?.ok()?;
        let column = |column: &str| {
            Expr::Name(Name { table: name_of(join).cloned(), column: column.to_owned(), quote: Some('`') })
        };
        let has_rowid = self.source.dialect().has_rowid(&table);
        Some(if has_rowid {
            vec![column("_rowid_")]
        } else {
            table.primary_key.iter().map(|&at| column(&table.columns[at].name)).collect()
        })
        .filter(|columns: &Vec<Expr>| !columns.is_empty())
    }

    fn probe(&self, select: &Select, call: &Call) -> Option<Probe> {
        let keys =
            select.group.iter().map(|key| select.result_named_by(key).unwrap_or(key).clone()).collect_vec();
        // What an aggregate adds up may depend on the partner, as in `sum(CASE WHEN paid THEN price END)`.
        let (argument, owner) = (call.arguments.first()?, self.only_owner(select, &call.arguments)?);
        // Counting a row's id in its own group is the usual way to count its partners.
        if call.name == "count" && keys.iter().any(|key| self.only_owner(select, [key]) == Some(owner)) {
            return None;
        }
        let total = |value| Item::Expr(Expr::call(&call.name, vec![value]), None);
        let filter = Expr::all_of(select.filter.iter().chain(&call.filter).cloned());
        let rows = Select { from: select.from.clone(), filter, ..Select::default() };
        let group = [keys, self.identity(&select.from[owner])?, vec![argument.clone()]].concat();
        let each_once = Select {
            items: vec![Item::Expr(argument.clone(), Some("once".to_owned()))],
            group,
            ..rows.clone()
        };
        let from = vec![Join::of(Source::Query(Box::new(Query::selecting(each_once))), None)];
        let both = [
            Select { items: vec![total(Expr::named(None, "once"))], from, ..Select::default() },
            Select { items: vec![total(argument.clone())], ..rows },
        ];
        let [once, repeated] =
            both.map(|select| Query { with: self.outermost.with.clone(), ..Query::selecting(select) });
        let (aggregate, table) = (
            Printer::of(self.source.dialect()).expr(&Expr::Call(Box::new(call.clone()))),
            name_of(&select.from[owner])?,
        );
        Some(Probe::new(
            self.source.dialect(),
            WarningKind::FanOut,
            format!("{aggregate} counts a row of {table} once for each of its partners in the join."),
            [&once, &repeated],
        ))
    }
}

impl Editor for Finder<'_> {
    fn query(&mut self, query: &mut Query) {
        for core in query.cores() {
            let Core::Select(select) = core else { continue };
            let keys = query.order.iter().map(|sort| &sort.key).filter(|_| query.rest.is_empty());
            for whole in select.values().chain(&select.having).chain(keys).filter(|_| select.from.len() > 1) {
                whole.walk(&mut |part| match part {
                    Expr::Call(call)
                        if part.is_aggregate()
                            && !call.distinct
                            && ["sum", "total", "avg", "count"].contains(&&*call.name) =>
                    {
                        self.probes.extend(self.probe(select, call));
                    }
                    _ => {}
                });
            }
        }
    }
}
