//! AGGREGATE, and the standard SELECT that a pipe may hold.

use itertools::Itertools;

use super::Compiler;
use super::block::{Block, Column, as_key};
use super::scope::{Allowed, Scope};
use crate::data::value::Value;
use crate::pipe::named_windows::NamedWindows;
use crate::pipe::refusal::{Translated, invalid, unsupported};
use crate::sql::query::tree::steps::{ANY_VALUE, Aliased, Output};
use crate::sql::query::tree::{Expr, Item, Op, Select, Sort};

/// Fails on a column of this block that is neither in an aggregate nor among `keys`.
fn check_grouped(expr: &Expr, keys: &[Expr], scope: &Scope<'_>) -> Translated<()> {
    match expr {
        _ if expr.is_aggregate() || keys.contains(expr) => Ok(()),
        Expr::Name(name) if scope.owns(expr) => invalid(format!(
            "the column {0} is not aggregated; write ANY_VALUE({0}), or group by it",
            name.column
        )),
        _ => expr.children().into_iter().try_for_each(|child| check_grouped(child, keys, scope)),
    }
}

/// Makes each ANY_VALUE a bare column. Returns the min or max whose row SQLite must take those from.
fn with_bare_columns<'e>(
    exprs: impl Iterator<Item = &'e mut Expr>,
    has_keys: bool,
) -> Translated<Option<Expr>> {
    fn strip(
        expr: &mut Expr,
        has_keys: bool,
        wanted: &mut Vec<Expr>,
        present: &mut Vec<Expr>,
    ) -> Translated<()> {
        let (is_aggregate, is_extreme) = (expr.is_aggregate(), expr.is_extreme());
        match expr {
            Expr::Call(call) if is_aggregate && call.name == ANY_VALUE => {
                if call.arguments.len() != 1 || call.filter.is_some() {
                    return unsupported("this form of ANY_VALUE");
                }
                let extreme = |Sort { key, descending, .. }| {
                    Expr::call(if descending { "max" } else { "min" }, vec![key])
                };
                wanted.extend(call.order.drain(..).map(extreme));
                *expr = match call.arguments.remove(0) {
                    value if has_keys || matches!(value, Expr::Name(_)) => value,
                    // Of no rows, only a column comes to NULL by itself.
                    value => {
                        let parts = vec![Expr::call("count", Vec::new()), value, Expr::Literal(Value::Null)];
                        Expr::Apply(Op::Case { has_subject: false }, parts)
                    }
                };
            }
            _ if is_extreme => present.push(expr.clone()),
            _ => {
                return expr
                    .children_mut()
                    .into_iter()
                    .try_for_each(|child| strip(child, has_keys, wanted, present));
            }
        }
        Ok(())
    }
    let (mut wanted, mut present) = (Vec::new(), Vec::new());
    exprs.into_iter().try_for_each(|expr| strip(expr, has_keys, &mut wanted, &mut present))?;
    match wanted.is_empty() || wanted.iter().chain(&present).all_equal() {
        true => Ok(wanted.pop()),
        false => unsupported("ANY_VALUE with HAVING beside another MIN or MAX"),
    }
}

impl Compiler<'_> {
    pub fn aggregate(
        &mut self,
        block: &mut Block,
        totals: &[Aliased],
        keys: &[Aliased],
        outer: Option<&Scope<'_>>,
    ) -> Translated<()> {
        if !block.is_plain() || !block.order.is_empty() || block.is_bulky() {
            self.seal(block);
            block.order.clear();
        }
        if keys.iter().any(|(key, _)| matches!(key, Expr::Literal(_))) {
            return invalid("GROUP BY in a pipe takes no literal or ordinal");
        }
        let as_outputs = |list: &[Aliased]| {
            list.iter().cloned().map(|(expr, alias)| Output::Expr(expr, alias)).collect_vec()
        };
        let (mut columns, mut totals) = self.bound(block, &[], outer, |this, scope| {
            let totals = this.outputs(&as_outputs(totals), scope, Allowed::Aggregates)?;
            for total in &totals {
                check_grouped(&total.value, &[], scope)?;
                if !total.value.any(Expr::is_aggregate) {
                    return invalid("AGGREGATE lists a value that holds no aggregate");
                }
            }
            Ok((this.outputs(&as_outputs(keys), scope, Allowed::Scalars)?, totals))
        })?;
        block.extreme = with_bare_columns(totals.iter_mut().map(|total| &mut total.value), !keys.is_empty())?;
        block.group = Some(columns.iter().map(|key| as_key(key.value.clone())).collect());
        columns.append(&mut totals);
        (block.columns, block.ranges) = (columns, Vec::new());
        Ok(())
    }

    pub fn standard(
        &mut self,
        select: &Select,
        order: &[Sort],
        outer: Option<&Scope<'_>>,
    ) -> Translated<Block> {
        let mut block = self.sources(&select.from, outer)?;
        if !block.from.is_empty() {
            self.portability.note("standard_sql", "part of it is a standard SELECT, not a pipe");
        }
        let mut windows = NamedWindows::new(&select.windows);
        let output = |item: &Item| match item.clone() {
            Item::All(table) => Ok(Output::star(table)),
            Item::Expr(mut expr, alias) => windows.inline(&mut expr).map(|()| Output::Expr(expr, alias)),
        };
        let outputs: Vec<Output> = select.items.iter().map(output).try_collect()?;
        let scope = Scope::new(&block, outer);
        let filter = select
            .filter
            .as_ref()
            .map(|filter| self.condition(filter, &scope, Allowed::Scalars))
            .transpose()?;
        let mut columns = self.outputs(&outputs, &scope, Allowed::Both)?;

        // A result that is just a column is no rival to that column.
        let is_new = |result: &&Column| {
            !block
                .columns
                .iter()
                .any(|own| own.name == result.name && own.value == result.value && result.name.is_some())
        };
        let results = columns.iter().filter(is_new).cloned().collect_vec();
        let later = Scope { results: &results, ..Scope::new(&block, outer) };
        let group: Vec<Expr> =
            select.group.iter().map(|key| self.key(key, &columns, &later, Allowed::Scalars)).try_collect()?;
        let mut having = select
            .having
            .as_ref()
            .map(|having| self.condition(having, &later, Allowed::Aggregates))
            .transpose()?;
        let mut order = self.sorts(order, &columns, &later, Allowed::Both)?;

        let values = columns.iter_mut().map(|column| &mut column.value);
        let exprs = values.chain(&mut having).chain(order.iter_mut().map(|sort| &mut sort.key)).collect_vec();
        let is_grouped = !group.is_empty() || exprs.iter().any(|expr| expr.any(Expr::is_aggregate));
        if is_grouped {
            exprs.iter().try_for_each(|expr| check_grouped(expr, &group, &scope))?;
        }
        block.has_windows = exprs.iter().any(|expr| expr.any(Expr::is_window));
        block.extreme = with_bare_columns(exprs.into_iter(), !group.is_empty())?;
        let group = is_grouped.then_some(group);
        Ok(Block {
            columns,
            ranges: Vec::new(),
            filter,
            group,
            having,
            order,
            is_distinct: select.distinct,
            ..block
        })
    }
}
