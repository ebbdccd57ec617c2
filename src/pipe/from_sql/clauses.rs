//! Puts the clauses of one SELECT in the order in which they run, as a person would write them.

use itertools::Itertools;

use super::stage::{Column, Stage};
use super::suggested_name;
use super::writer::{Flow, Writer};
use crate::pipe::refusal::Translated;
use crate::pipe::tables::{fresh_name, same_name};
use crate::sql::query::tree::steps::{Aliased, Output, Step};
use crate::sql::query::tree::{Expr, Item, Select, Sort};

/// Whether the results alone are enough to compute it.
pub fn follows_from(expr: &Expr, results: &[Aliased]) -> bool {
    let needs_rows =
        matches!(expr, Expr::Cell(_)) || expr.is_aggregate() || expr.is_window() || expr.subquery().is_some();
    results.iter().any(|(result, _)| result == expr)
        || (!needs_rows && expr.children().into_iter().all(|child| follows_from(child, results)))
}

pub fn is_used(part: &Expr, uses: &[&Expr]) -> bool {
    let mut found = false;
    uses.iter().for_each(|whole| whole.visit(&mut |own: &Expr| found |= own == part));
    found
}

pub fn alias_for(value: &Expr, results: &[Aliased]) -> Option<String> {
    results.iter().filter(|(result, _)| result == value).find_map(|(_, alias)| alias.clone())
}

/// The name that a value has without AS.
pub fn implicit_name(written: &Expr) -> Option<&str> {
    if let Expr::Name(name) = written { Some(&name.column) } else { None }
}

pub fn aliased(written: Expr, name: &Option<String>) -> Aliased {
    let alias = name.clone().filter(|name| implicit_name(&written) != Some(name));
    (written, alias)
}

/// Whether the results open with just these columns, under the same names.
fn opens_with<'c>(results: &[Aliased], columns: impl Iterator<Item = &'c Column>) -> Option<usize> {
    let mut count = 0;
    for column in columns {
        let (value, alias) = results.get(count)?;
        (*value == column.holds && (alias.is_none() || *alias == column.name)).then(|| count += 1)?;
    }
    Some(count).filter(|&count| count > 0)
}

impl Writer<'_> {
    pub fn select(
        &mut self,
        select: &Select,
        order: &[Sort],
        limit: Option<Step>,
        outer: Option<&Stage<'_>>,
    ) -> Translated<Vec<Step>> {
        let result = |item: &Item| {
            if let Item::Expr(value, alias) = item { Some((value.clone(), alias.clone())) } else { None }
        };
        let (results, keys) = (
            select.items.iter().filter_map(result).collect_vec(),
            order.iter().map(|sort| &sort.key).collect_vec(),
        );
        let is_grouped = !select.group.is_empty() || select.is_one_group();
        let is_sorted_by_results = keys.iter().all(|key| follows_from(key, &results));

        let (mut flow, waiting) = self.sources(&select.from, outer)?;
        let filter = Expr::all_of(waiting.into_iter().chain(select.filter.clone()));
        if flow.steps.is_empty()
            && (filter.is_some()
                || is_grouped
                || !is_sorted_by_results
                || select.values().any(|value| value.any(Expr::is_window)))
        {
            flow.steps
                .push(Step::Select { distinct: false, outputs: vec![Output::Expr(Expr::integer(1), None)] });
            flow.stage.columns.push(Column::new(Expr::integer(1), None));
        }
        self.filter(&mut flow, filter.as_ref())?;
        if is_grouped {
            let uses = select.having.iter().chain(keys.iter().copied()).collect_vec();
            self.group(&mut flow, &select.group, &results, &uses)?;
            self.filter(&mut flow, select.having.as_ref())?;
        }
        if is_sorted_by_results {
            self.project(&mut flow, &results, select.distinct, &keys)?;
            self.sort(&mut flow, order, limit)?;
        } else {
            self.extend_with_windows(&mut flow, &results, &keys)?;
            if select.distinct {
                self.merge_repeats(&mut flow, &results, &keys)?;
            }
            self.sort(&mut flow, order, limit)?;
            self.project(&mut flow, &results, false, &[])?;
        }
        Ok(flow.steps)
    }

    fn filter(&mut self, flow: &mut Flow<'_>, condition: Option<&Expr>) -> Translated<()> {
        flow.steps.extend(
            condition.map(|condition| self.expr(condition, &flow.stage)).transpose()?.map(Step::Where),
        );
        Ok(())
    }

    fn sort(&mut self, flow: &mut Flow<'_>, order: &[Sort], limit: Option<Step>) -> Translated<()> {
        let sorts: Vec<Sort> = order
            .iter()
            .map(|sort| Ok(Sort { key: self.expr(&sort.key, &flow.stage)?, ..*sort }))
            .try_collect()?;
        flow.steps.extend((!sorts.is_empty()).then_some(Step::OrderBy(sorts)).into_iter().chain(limit));
        Ok(())
    }

    /// Windows must see the rows before a LIMIT does, and would undo an ORDER BY.
    fn extend_with_windows(
        &mut self,
        flow: &mut Flow<'_>,
        results: &[Aliased],
        keys: &[&Expr],
    ) -> Translated<()> {
        let mut windows: Vec<&Expr> = Vec::new();
        for whole in results.iter().map(|(value, _)| value).chain(keys.iter().copied()) {
            whole.walk(&mut |part| {
                windows.extend((part.is_window() && !windows.contains(&part)).then_some(part))
            });
        }
        let written: Vec<Expr> = windows.iter().map(|window| self.expr(window, &flow.stage)).try_collect()?;
        let mut outputs = Vec::new();
        for (window, written) in windows.into_iter().zip(written) {
            let name = flow.stage.unclaimed(
                &alias_for(window, results).unwrap_or_else(|| suggested_name(window, self.instances)),
            );
            outputs.push(Output::Expr(written, Some(name.clone())));
            flow.stage.columns.push(Column::new(window.clone(), Some(name)));
        }
        flow.steps.extend((!outputs.is_empty()).then_some(Step::Extend(outputs)));
        Ok(())
    }

    /// Leaves just the results, with a name of its own for each that `uses` will need.
    fn project(
        &mut self,
        flow: &mut Flow<'_>,
        results: &[Aliased],
        distinct: bool,
        uses: &[&Expr],
    ) -> Translated<()> {
        let kept = opens_with(results, flow.stage.visible());
        if kept == Some(results.len()) {
            flow.steps.extend(distinct.then_some(Step::Distinct));
            return Ok(());
        }
        let written: Vec<Expr> =
            results.iter().map(|(value, _)| self.expr(value, &flow.stage)).try_collect()?;
        let natural = |(at, written): (usize, &Expr)| {
            results[at].1.clone().or(implicit_name(written).map(str::to_owned))
        };
        let mut names = written.iter().enumerate().map(natural).collect_vec();
        let mut named = results.to_vec();
        for (at, (value, _)) in results.iter().enumerate().filter(|(_, (value, _))| is_used(value, uses)) {
            let wanted = names[at].take().unwrap_or_else(|| suggested_name(value, self.instances));
            let name = fresh_name(&wanted, |name| names.iter().flatten().any(|taken| same_name(taken, name)));
            (named[at].1, names[at]) = (Some(name.clone()), Some(name));
        }
        let mut outputs = Vec::new();
        let mut rest = written.into_iter().zip(&names).enumerate();
        while let Some((at, (written, name))) = rest.next() {
            let range = flow
                .stage
                .visible()
                .find(|column| column.holds == named[at].0)
                .and_then(|column| column.range.as_ref());
            let own = flow.stage.visible().filter(|column| range.is_some() && column.range.as_ref() == range);
            let whole = opens_with(&named[at..], flow.stage.visible()).map(|count| (count, None));
            match whole
                .or_else(|| Some((opens_with(&named[at..], own)?, range.cloned())))
                .filter(|&(count, _)| count > 2)
            {
                Some((count, table)) => {
                    outputs.push(Output::star(table));
                    rest.nth(count - 2);
                }
                None => {
                    let (written, alias) = aliased(written, name);
                    outputs.push(Output::Expr(written, alias));
                }
            }
        }
        flow.steps.push(Step::Select { distinct, outputs });
        flow.stage.columns =
            named.into_iter().zip(names).map(|((value, _), name)| Column::new(value, name)).collect();
        Ok(())
    }
}
