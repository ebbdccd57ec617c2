//! How the query that came back is built otherwise than the gold query, and which rule of a translator that points at.

use itertools::Itertools;

use crate::sql::query::tree::{Core, Cte, Expr, Join, Query, Source};
use crate::sql::query::{self, Clause, Part, Visitor};

/// CTEs that read one another are followed only this far.
const DEPTH_LIMIT: usize = 12;

pub struct Change {
    pub text: String,
    pub rule: &'static str,
}

fn words_and_rule(clause: Clause) -> (&'static str, &'static str) {
    match clause {
        Clause::From => ("FROM", "join_rule"),
        Clause::On => ("ON", "join_rule"),
        Clause::Where => ("WHERE", "where_rule"),
        Clause::GroupBy => ("GROUP BY", "aggregate_rule"),
        Clause::Having => ("HAVING", "aggregate_rule"),
        Clause::SetOperation => ("Set operation", "set_operation_rule"),
        Clause::Distinct => ("DISTINCT", "terminal_rule"),
        Clause::Select => ("SELECT", "projection_rule"),
        Clause::OrderBy => ("ORDER BY", "terminal_rule"),
        Clause::Limit => ("LIMIT", "terminal_rule"),
    }
}

fn change((words, rule): (&str, &'static str), [before, after]: [String; 2]) -> Option<Change> {
    let text = match (before.is_empty(), after.is_empty()) {
        _ if before == after => return None,
        (_, true) => format!("{words} dropped: {before}"),
        (true, _) => format!("{words} added: {after}"),
        _ => format!("{words} changed: {before} → {after}"),
    };
    Some(Change { text, rule })
}

#[derive(Default)]
struct Inventory {
    joins: Vec<&'static str>,
    aggregates: Vec<String>,
    windows: Vec<String>,
}

impl Visitor<'_> for Inventory {
    fn expr(&mut self, expr: &Expr) {
        match expr {
            Expr::Call(call) if expr.is_window() => self.windows.push(call.name.clone()),
            Expr::Call(call) if expr.is_aggregate() => self.aggregates.push(call.name.clone()),
            _ => {}
        }
    }

    fn join(&mut self, join: &Join) {
        self.joins.extend(join.kind.is_outer().then(|| join.kind.words()));
    }
}

/// How many conditions the rows pass on their way out of a query. Adds that number at each LIMIT to `at_limits`.
fn count_conditions(query: &Query, visible: &[&Cte], depth: usize, at_limits: &mut Vec<usize>) -> usize {
    let (visible, mut count) = (visible.iter().copied().chain(&query.with).collect_vec(), 0);
    for core in query.cores().filter(|_| depth < DEPTH_LIMIT) {
        let Core::Select(select) = core else { continue };
        count += select.filter.iter().chain(&select.having).flat_map(Expr::conjuncts).count();
        for join in &select.from {
            count += match &join.source {
                Source::Query(inner) => count_conditions(inner, &visible, depth + 1, at_limits),
                Source::Table(name)
                    if let Some(at) = visible.iter().rposition(|cte| cte.name.eq_ignore_ascii_case(name)) =>
                {
                    count_conditions(&visible[at].query, &visible[..at], depth + 1, at_limits)
                }
                _ => 0,
            };
        }
    }
    at_limits.extend(query.limit.iter().map(|_| count));
    count
}

fn filter_moved(trees: &[Query; 2]) -> Option<Change> {
    let [(all, before), (all_again, after)] = trees.each_ref().map(|tree| {
        let mut at_limits = Vec::new();
        (count_conditions(tree, &[], 0, &mut at_limits), at_limits)
    });
    let is_moved = all == all_again && before.len() == after.len() && before != after;
    let text = format!(
        "WHERE moved across LIMIT: it is now applied {} it",
        if after > before { "before" } else { "after" }
    );
    is_moved.then_some(Change { text, rule: "where_rule" })
}

/// The likeliest come first: those that the trees alone show, then the `suspect` clause.
pub fn changes(queries: [&str; 2], parting: &[Vec<Part>; 2], suspect: Option<Clause>) -> Vec<Change> {
    let mut changes = Vec::new();
    if let [Some(gold), Some(back)] = queries.map(query::parse) {
        let trees = [gold, back];
        let [gold, back] = trees.each_ref().map(|tree| {
            let mut inventory = Inventory::default();
            tree.visit(&mut inventory);
            inventory
        });
        let joins = [&gold, &back].map(|own| {
            if own.joins.is_empty() {
                "inner joins only".to_owned()
            } else {
                own.joins.iter().sorted().join(", ")
            }
        });
        let names = |names: &Vec<String>| names.iter().sorted().dedup().join(", ");
        changes.extend(filter_moved(&trees));
        changes.extend(change(("JOIN type", "join_rule"), joins));
        changes.extend(change(
            ("Aggregates", "aggregate_rule"),
            [&gold.aggregates, &back.aggregates].map(names),
        ));
        changes.extend(change(("Windows", "window_rule"), [&gold.windows, &back.windows].map(names)));
    }
    // A translator's own subqueries change every FROM and SELECT, so those tell the least.
    let clauses = parting.iter().flatten().map(|part| part.clause).unique();
    for clause in clauses.sorted_by_key(|&clause| {
        (matches!(clause, Clause::From | Clause::Select), Some(clause) != suspect, clause)
    }) {
        let (words, rule) = words_and_rule(clause);
        let body =
            |part: &Part| part.text.strip_prefix(&format!("{words} ")).unwrap_or(&part.text).to_owned();
        let texts = parting
            .each_ref()
            .map(|parts| parts.iter().filter(|part| part.clause == clause).map(body).join("; "));
        changes.extend(change((words, rule), texts));
    }
    changes
}
