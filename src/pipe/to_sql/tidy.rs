//! Takes out what the compiler wrote only to be safe: unused columns, qualifiers and aliases.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::block::{column_of, result_name};
use crate::pipe::tables::same_name;
use crate::sql::query::tree::{Core, Editor, Expr, Item, Join, Query, Select, Source};

pub fn tidied(mut query: Query) -> Query {
    loop {
        let mut pruner = Pruner { used: qualified_names(&query), has_pruned: false };
        query.edit(&mut pruner);
        if !pruner.has_pruned {
            break;
        }
    }
    query.edit(&mut Shortener);
    let used = qualified_names(&query).into_iter().map(|(table, _)| table.to_ascii_lowercase()).collect();
    query.edit(&mut AliasRemover { used });
    query
}

fn qualified_names(query: &Query) -> FxHashSet<(String, String)> {
    let mut names = FxHashSet::default();
    query.visit(&mut |expr: &Expr| {
        if let Expr::Name(name) = expr {
            names.extend(name.table.clone().map(|table| (table, name.column.clone())));
        }
    });
    names
}

struct Pruner {
    used: FxHashSet<(String, String)>,
    has_pruned: bool,
}

impl Editor for Pruner {
    fn join(&mut self, join: &mut Join) {
        let Join { source: Source::Query(query), alias: Some(alias), .. } = join else { return };
        let Core::Select(select) = &mut query.first else { return };
        // In these, a column matters even if nothing reads it.
        if !query.rest.is_empty() || select.distinct || select.is_one_group() {
            return;
        }
        let is_kept = |item: &Item| {
            matches!(item, Item::Expr(value, _) if value.any(Expr::is_extreme))
                || result_name(item).is_none_or(|name| self.used.contains(&(alias.clone(), name.to_owned())))
        };
        let mut kept = select.items.iter().filter(|item| is_kept(item)).cloned().collect_vec();
        kept.extend(kept.is_empty().then(|| Item::Expr(Expr::integer(1), None)));
        self.has_pruned |= kept != select.items;
        select.items = kept;
    }
}

struct Shortener;

fn unqualify(expr: &mut Expr, table: &str, results: &[String]) {
    match expr {
        Expr::Name(name)
            if name.table.as_deref() == Some(table)
                && !results.iter().any(|result| same_name(result, &name.column)) =>
        {
            name.table = None
        }
        _ => expr.children_mut().into_iter().for_each(|child| unqualify(child, table, results)),
    }
}

fn only_source(select: &Select) -> Option<String> {
    if let [only] = &select.from[..] { only.alias.clone() } else { None }
}

impl Editor for Shortener {
    fn query(&mut self, query: &mut Query) {
        if let (Core::Select(select), []) = (&query.first, &query.rest[..]) {
            let alias_of = |item: &Item| if let Item::Expr(_, alias) = item { alias.clone() } else { None };
            let aliases = select.items.iter().filter_map(alias_of).collect_vec();
            for sort in &mut query.order {
                // SQLite's ORDER BY cannot read an outer query's columns, but it can name a result that does.
                match select.values().position(|value| *value == sort.key && !matches!(value, Expr::Name(_)))
                {
                    Some(at) => {
                        let is_unique = |alias: &String| {
                            aliases.iter().filter(|other| same_name(other, alias)).count() == 1
                        };
                        sort.key = alias_of(&select.items[at])
                            .filter(is_unique)
                            .map_or(Expr::integer(at as i64 + 1), |alias| column_of(None, &alias));
                    }
                    None => only_source(select)
                        .into_iter()
                        .for_each(|table| unqualify(&mut sort.key, &table, &aliases)),
                }
            }
        }
        for core in query.cores_mut() {
            let Core::Select(select) = core else { continue };
            let Some(table) = only_source(select) else { continue };
            let values = select
                .items
                .iter_mut()
                .filter_map(|item| if let Item::Expr(value, _) = item { Some(value) } else { None });
            let exprs = values.chain(&mut select.filter).chain(&mut select.group).chain(&mut select.having);
            exprs.for_each(|expr| unqualify(expr, &table, &[]));
        }
    }
}

struct AliasRemover {
    used: FxHashSet<String>,
}

impl Editor for AliasRemover {
    fn join(&mut self, join: &mut Join) {
        let is_used = |name: &str| self.used.contains(&name.to_ascii_lowercase());
        join.alias.take_if(|alias| match &join.source {
            Source::Table(name) | Source::Function(name, _) => {
                name == alias || !(is_used(alias) || is_used(name))
            }
            _ => !is_used(alias),
        });
    }
}
