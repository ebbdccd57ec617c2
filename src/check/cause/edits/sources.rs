//! The edits to a FROM clause.

use itertools::Itertools;

use super::conditions::{is_join, names};
use super::{Cause, Editor, Precision};
use crate::sql::query::Clause;
use crate::sql::query::tree::{self, Constraint, Expr, Join, Query, Select, Source};

fn alias(join: &Join) -> &str {
    match (&join.alias, &join.source) {
        (Some(name), _) | (_, Source::Table(name)) => name,
        _ => "",
    }
}

/// Those of the first SELECT's sources that the second lacks.
fn lacking<'s>(select: &'s Select, other: &Select) -> Vec<&'s str> {
    select.from.iter().map(alias).filter(|name| !other.from.iter().any(|join| alias(join) == *name)).collect()
}

/// The conditions that join one of some sources.
fn joining<'s>(select: &'s Select, sources: &[&str]) -> Vec<&'s Expr> {
    let reads_one = |condition: &Expr| {
        names(condition).iter().any(|name| name.table.as_deref().is_some_and(|own| sources.contains(&own)))
    };
    select
        .filter
        .iter()
        .flat_map(Expr::conjuncts)
        .filter(|condition| is_join(condition) && reads_one(condition))
        .collect()
}

/// The SELECT with another's FROM clause. What that has in its ONs leaves WHERE, and the rest of its own ONs go there.
fn with_conditions_on(select: &Select, like: &Select) -> Select {
    let on = |join: &'_ Join| {
        if let Constraint::On(condition) = &join.constraint {
            condition.conjuncts().into_iter().cloned().collect()
        } else {
            Vec::new()
        }
    };
    let [own, placed] = [select, like].map(|select| select.from.iter().flat_map(on).collect_vec());
    let all = own.iter().chain(select.filter.iter().flat_map(Expr::conjuncts));
    Select {
        from: like.from.clone(),
        filter: Expr::all_of(all.filter(|own| !placed.contains(own)).cloned()),
        ..select.clone()
    }
}

struct Renamer<'a>([&'a str; 2]);

impl tree::Editor for Renamer<'_> {
    fn expr(&mut self, expr: &mut Expr) {
        if let Expr::Name(name) = expr
            && name.table.as_deref() == Some(self.0[0])
        {
            name.table = Some(self.0[1].to_owned());
        }
    }

    fn join(&mut self, join: &mut Join) {
        if matches!(&join.source, Source::Table(name) if name == self.0[0] && join.alias.is_none()) {
            join.source = Source::Table(self.0[1].to_owned());
        }
    }
}

impl Editor {
    pub(super) fn sources(&mut self, theirs: &Select, own: &mut Select) {
        for join in &mut own.from {
            let Some(other) = theirs.from.iter().find(|other| alias(other) == alias(join)) else { continue };
            if let (Source::Query(other), Source::Query(query)) = (&other.source, &mut join.source) {
                self.query(other, query);
            }
            if let (Constraint::On(other), Constraint::On(condition)) =
                (&other.constraint, &mut join.constraint)
            {
                let mut edited = Some(condition.clone());
                self.conditions(Some(other), &mut edited, Clause::On);
                *condition = edited.unwrap_or(Expr::Keyword("TRUE".to_owned()));
            }
        }
        let before = own.clone();
        let (missing, extra) = (lacking(theirs, &before), lacking(&before, theirs));
        if missing.is_empty() && extra.is_empty() {
            let outer = |select: &Select| {
                let joins = select.from.iter().filter(|join| join.kind.is_outer());
                joins.map(|join| format!("{} {}", join.kind.words(), alias(join))).collect_vec()
            };
            let kinds = [outer(theirs), outer(&before)];
            let only =
                |side: usize| kinds[side].iter().filter(|own| !kinds[1 - side].contains(own)).join(", ");
            if kinds[0] != kinds[1]
                && self.offer((Cause::JoinKind, Precision::Small), Clause::From, |_| [0, 1].map(only))
            {
                *own = with_conditions_on(&before, theirs);
            }
            return;
        }
        // What one has in a subquery, the other may have in place.
        let is_table = |join: &Join| matches!(join.source, Source::Table(_));
        let mut all = theirs.from.iter().chain(&before.from);
        if all.any(|join| !is_table(join) && (missing.contains(&alias(join)) || extra.contains(&alias(join))))
            && !missing.is_empty()
            && !extra.is_empty()
        {
            return;
        }
        let texts = [&missing, &extra].map(|names| names.join(", "));
        if let ([wanted], [held]) = (&missing[..], &extra[..])
            && self.offer((Cause::Table, Precision::Exact), Clause::From, |_| texts.clone())
        {
            let mut renamed = Query::selecting(before.clone());
            renamed.edit(&mut Renamer([held, wanted]));
            if let tree::Core::Select(select) = renamed.first {
                *own = *select;
            }
        }
        let cause = match (missing.is_empty(), extra.is_empty()) {
            (true, _) => Cause::ExtraJoin,
            (_, true) => Cause::MissingJoin,
            _ => Cause::Table,
        };
        if self.offer((cause, Precision::Small), Clause::From, |_| {
            texts.map(|names| if names.is_empty() { names } else { format!("JOIN {names}") })
        }) {
            let (dropped, added) = (joining(&before, &extra), joining(theirs, &missing));
            let kept = before.filter.iter().flat_map(Expr::conjuncts).filter(|own| !dropped.contains(own));
            (own.from, own.filter) =
                (theirs.from.clone(), Expr::all_of(added.into_iter().chain(kept).cloned()));
        }
    }
}
