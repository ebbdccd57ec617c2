//! PIVOT and UNPIVOT, in terms of the other operators.

use itertools::Itertools;

use super::Compiler;
use super::block::Block;
use super::scope::Scope;
use crate::data::value::Value;
use crate::pipe::refusal::{Translated, invalid, unsupported};
use crate::pipe::tables::{fresh_name, same_name};
use crate::sql::query::tree::steps::{self, Aliased, Output, Pivot, Step, Unpivot};
use crate::sql::query::tree::{Binary, Expr, Item, Join, JoinKind, Op, Query, Source};

/// The columns of a block that are not among those `used`.
fn other_columns(block: &Block, used: &[&str]) -> Translated<Vec<Expr>> {
    let names: Option<Vec<&str>> = block.columns.iter().map(|column| column.name.as_deref()).collect();
    let Some(names) = names else { return invalid("PIVOT and UNPIVOT need a name for every column") };
    let others = names.into_iter().filter(|name| !used.iter().any(|own| same_name(own, name)));
    Ok(others.map(|name| Expr::named(None, name)).collect())
}

/// What GoogleSQL calls the column for one of PIVOT's values.
fn column_name((value, alias): &Aliased) -> Translated<String> {
    match (alias, value) {
        (Some(alias), _) => Ok(alias.clone()),
        (_, Expr::Literal(Value::Null)) => Ok("NULL".to_owned()),
        (_, Expr::Literal(Value::Integer(number))) => {
            Ok(format!("{}_{}", if *number < 0 { "minus" } else { "" }, number.unsigned_abs()))
        }
        (_, Expr::Literal(text)) if let Some(text) = text.as_str() => Ok(text.to_owned()),
        (_, Expr::Keyword(word)) => Ok(word.clone()),
        _ => invalid("this value of PIVOT needs AS and a name"),
    }
}

impl Compiler<'_> {
    /// Groups by the columns that it does not name, with each aggregate once for each value.
    pub fn pivot(&mut self, block: &mut Block, pivot: &Pivot, outer: Option<&Scope<'_>>) -> Translated<()> {
        let mut used = Vec::new();
        for whole in pivot.totals.iter().map(|(total, _)| total).chain([&pivot.subject]) {
            whole.walk(&mut |part| {
                used.extend(if let Expr::Name(name) = part { Some(&*name.column) } else { None })
            });
        }
        let keys = other_columns(block, &used)?.into_iter().map(|key| (key, None)).collect_vec();
        let each_value: usize =
            pivot.totals.iter().map(|(total, _)| total.size() + pivot.subject.size()).sum();
        let all_values: usize = pivot.values.iter().map(|(value, _)| value.size()).sum();
        self.spend(each_value * pivot.values.len() + all_values * pivot.totals.len())?;
        let one = |(value, (total, prefix)): (&Aliased, &Aliased)| {
            let mut total = total.clone();
            match &mut total {
                Expr::Call(call) if call.filter.is_none() && call.name != "countif" => {
                    call.filter = Some(Expr::binary(Binary::Is, pivot.subject.clone(), value.0.clone()));
                }
                _ => return unsupported("a PIVOT of anything but one plain aggregate call"),
            }
            Ok((total, Some(prefix.iter().cloned().chain([column_name(value)?]).join("_"))))
        };
        let totals: Vec<Aliased> =
            pivot.values.iter().cartesian_product(&pivot.totals).map(one).try_collect()?;
        block.ranges.clear();
        self.aggregate(block, &totals, &keys, outer)
    }

    /// Joins each row to the numbers of the new rows, and picks the values by that number.
    pub fn unpivot(
        &mut self,
        block: &mut Block,
        unpivot: &Unpivot,
        outer: Option<&Scope<'_>>,
    ) -> Translated<()> {
        let Unpivot { keeps_nulls, values, label, rows } = unpivot;
        if rows.iter().any(|(columns, _)| columns.len() != values.len()) {
            return invalid(format!("each row of this UNPIVOT needs {} columns", values.len()));
        }
        let used = rows.iter().flat_map(|(columns, _)| columns).map(String::as_str).collect_vec();
        let mut outputs =
            other_columns(block, &used)?.into_iter().map(|own| Output::Expr(own, None)).collect_vec();
        let number = fresh_name("turn", |name| block.columns.iter().any(|column| column.is_called(name)));
        let picked = |choices: Vec<Expr>| {
            let cases = (0..).zip(choices).flat_map(|(at, choice)| [Expr::integer(at), choice]);
            let parts =
                [Expr::named(None, &number)].into_iter().chain(cases).chain([Expr::Literal(Value::Null)]);
            Expr::Apply(Op::Case { has_subject: true }, parts.collect())
        };
        for (at, name) in values.iter().enumerate() {
            let choices = rows.iter().map(|(columns, _)| Expr::named(None, &columns[at])).collect();
            outputs.push(Output::Expr(picked(choices), Some(name.clone())));
        }
        outputs.push(Output::Expr(
            picked(rows.iter().map(|(_, own)| own.clone()).collect()),
            Some(label.clone()),
        ));
        let numbers = steps::rows(
            (0..rows.len() as i64).map(|at| vec![Item::Expr(Expr::integer(at), Some(number.clone()))]),
        );
        let join =
            Join { kind: JoinKind::Cross, ..Join::of(Source::Query(Box::new(Query::piped(numbers))), None) };
        let is_set =
            |name: &String| Expr::binary(Binary::IsNot, Expr::named(None, name), Expr::Literal(Value::Null));
        let any_is_set =
            values.iter().map(is_set).reduce(|a, b| Expr::binary(Binary::Or, a, b)).filter(|_| !keeps_nulls);
        block.ranges.clear();
        let mut all = [Step::Join(join), Step::Select { distinct: false, outputs }]
            .into_iter()
            .chain(any_is_set.map(Step::Where));
        all.try_for_each(|step| self.apply(block, &step, outer))
    }
}
