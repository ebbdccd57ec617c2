//! The operators that work on one input, and when each must seal the block before it.

use itertools::Itertools;

use super::Compiler;
use super::block::{Block, Column, Range, as_key, require};
use super::scope::{Allowed, Scope, only_one};
use crate::data::value::Value;
use crate::pipe::refusal::{Translated, invalid};
use crate::pipe::spelling;
use crate::pipe::tables::same_name;
use crate::sql::query::tree::steps::{Output, Step};
use crate::sql::query::tree::{Expr, Op, Sort};

fn expressions(outputs: &[Output]) -> Vec<&Expr> {
    fn of(output: &Output) -> Vec<&Expr> {
        match output {
            Output::Expr(expr, _) => vec![expr],
            Output::Star { replace, .. } => replace.iter().map(|(_, expr)| expr).collect(),
        }
    }
    outputs.iter().flat_map(of).collect()
}

fn position(columns: &[Column], name: &str) -> Translated<usize> {
    only_one(columns, name)?;
    columns
        .iter()
        .position(|column| column.is_called(name))
        .map_or_else(|| invalid(format!("there is no column {name} here")), Ok)
}

pub fn each_once<'n>(names: impl Iterator<Item = &'n String>) -> Translated<()> {
    names
        .duplicates_by(|name| name.to_ascii_lowercase())
        .next()
        .map_or(Ok(()), |name| invalid(format!("{name} is listed twice")))
}

fn drop_columns(columns: &mut Vec<Column>, names: &[String]) -> Translated<()> {
    for name in names {
        if !columns.iter().any(|column| column.is_called(name)) {
            return invalid(format!("there is no column {name} here"));
        }
        columns.retain(|column| !column.is_called(name));
    }
    if columns.is_empty() { invalid("no column is left") } else { Ok(()) }
}

impl Compiler<'_> {
    pub fn apply(&mut self, block: &mut Block, step: &Step, outer: Option<&Scope<'_>>) -> Translated<()> {
        match step {
            Step::From(joins) => *block = self.sources(joins, outer)?,
            Step::Join(join) => self.join(block, join, outer)?,
            Step::Combine(combination, operands) => self.combine(block, combination, operands, outer)?,
            Step::Recurse(combination, body, name) => self.recurse(block, combination, body, name, outer)?,
            Step::Pivot(pivot) => self.pivot(block, pivot, outer)?,
            Step::Unpivot(unpivot) => self.unpivot(block, unpivot, outer)?,
            Step::Select { distinct, outputs } => {
                let columns = self.computed(block, &expressions(outputs), outer, |this, scope| {
                    this.outputs(outputs, scope, Allowed::Windows)
                })?;
                (block.columns, block.ranges) = (columns, Vec::new());
                if *distinct {
                    self.distinct(block);
                }
            }
            Step::Extend(outputs) => {
                let columns = self.computed(block, &expressions(outputs), outer, |this, scope| {
                    this.outputs(outputs, scope, Allowed::Windows)
                })?;
                block.columns.extend(columns);
            }
            Step::Set(changes) => {
                let all = [Output::Star { table: None, except: Vec::new(), replace: changes.clone() }];
                block.columns = self.computed(block, &expressions(&all), outer, |this, scope| {
                    this.outputs(&all, scope, Allowed::Windows)
                })?;
            }
            Step::Drop(names) => {
                self.computed(block, &[], outer, |_, _| Ok(()))?;
                drop_columns(&mut block.columns, names)?;
            }
            Step::Rename(changes) => {
                each_once(changes.iter().map(|(old, _)| old))?;
                let places: Vec<usize> =
                    changes.iter().map(|(old, _)| position(&block.columns, old)).try_collect()?;
                places
                    .into_iter()
                    .zip(changes)
                    .for_each(|(at, (_, new))| block.columns[at].name = Some(new.clone()));
            }
            Step::As(name) => {
                block.ranges.clear();
                block.seal(self.aliases.fresh(name));
                block.ranges.push(Range { name: name.clone(), columns: block.columns.clone(), stored: None });
            }
            Step::Where(condition) => self.filter(block, condition, outer)?,
            Step::Aggregate { totals, keys } => self.aggregate(block, totals, keys, outer)?,
            Step::Distinct => self.distinct(block),
            Step::OrderBy(sorts) => {
                if block.limit.is_some() {
                    self.seal(block);
                }
                block.order.clear();
                let keys = sorts.iter().map(|sort| &sort.key).collect_vec();
                block.order = self.bound(block, &keys, outer, |this, scope| {
                    this.sorts(sorts, &scope.block.columns, scope, Allowed::Windows)
                })?;
            }
            Step::Limit(limit, offset) => {
                if block.limit.is_some() {
                    self.seal(block);
                }
                block.limit =
                    Some((self.count(limit)?, offset.as_ref().map(|offset| self.count(offset)).transpose()?));
            }
            Step::With(_) | Step::Enclosed(_) => {}
        }
        Ok(())
    }

    /// Binds an operator's expressions, over a sealed block if they turn out to need one.
    pub fn bound<T>(
        &mut self,
        block: &mut Block,
        exprs: &[&Expr],
        outer: Option<&Scope<'_>>,
        bind: impl Fn(&mut Self, &Scope<'_>) -> Translated<T>,
    ) -> Translated<T> {
        let has_windows = exprs.iter().any(|expr| expr.any(Expr::is_window));
        let comes_too_late =
            block.has_windows || block.is_distinct || block.limit.is_some() || !block.order.is_empty();
        let mut bound = None;
        if !(has_windows && comes_too_late) {
            let scope = Scope::new(block, outer);
            bound = Some(bind(self, &scope)?).filter(|_| !scope.needs_sealing.get());
        }
        if bound.is_none() {
            self.seal(block);
        }
        if has_windows {
            block.has_windows = true;
            block.order.clear();
        }
        bound.map_or_else(|| bind(self, &Scope::new(block, outer)), Ok)
    }

    /// The same for an operator that changes the columns, which DISTINCT must not see.
    fn computed<T>(
        &mut self,
        block: &mut Block,
        exprs: &[&Expr],
        outer: Option<&Scope<'_>>,
        bind: impl Fn(&mut Self, &Scope<'_>) -> Translated<T>,
    ) -> Translated<T> {
        if block.is_distinct || block.is_bulky() {
            self.seal(block);
        }
        self.bound(block, exprs, outer, bind)
    }

    pub fn outputs(
        &mut self,
        outputs: &[Output],
        scope: &Scope<'_>,
        allowed: Allowed,
    ) -> Translated<Vec<Column>> {
        let mut all = Vec::new();
        for output in outputs {
            match output {
                Output::Expr(expr, alias) => {
                    let column = self.bind(expr, scope, allowed)?;
                    all.push(Column { name: alias.clone().or(column.name), ..column });
                }
                Output::Star { table, except, replace } => {
                    let range =
                        |name: &String| scope.block.ranges.iter().find(|range| same_name(&range.name, name));
                    let mut columns = match table.as_ref().map(|name| (name, range(name))) {
                        Some((name, None)) => return invalid(format!("there is no table {name} here")),
                        Some((_, Some(range))) => range.columns.clone(),
                        None => scope.block.columns.clone(),
                    };
                    drop_columns(&mut columns, except)?;
                    each_once(replace.iter().map(|(name, _)| name))?;
                    for (name, expr) in replace {
                        let at = position(&columns, name)?;
                        columns[at] = Column { name: Some(name.clone()), ..self.bind(expr, scope, allowed)? };
                    }
                    self.spend(columns.iter().map(|column| column.value.size()).sum())?;
                    all.append(&mut columns);
                }
            }
            super::admit_width(all.len())?;
        }
        Ok(all)
    }

    /// A sort or grouping key, which may name one of `columns` by number.
    pub fn key(
        &mut self,
        key: &Expr,
        columns: &[Column],
        scope: &Scope<'_>,
        allowed: Allowed,
    ) -> Translated<Expr> {
        match key {
            Expr::Apply(Op::Collate(name), inner) if matches!(inner[0], Expr::Literal(_)) => {
                let inner = self.key(&inner[0], columns, scope, allowed)?;
                spelling::to_sqlite(Expr::Apply(Op::Collate(name.clone()), vec![inner])).map(as_key)
            }
            Expr::Literal(Value::Integer(number)) => {
                match usize::try_from(*number).ok().and_then(|number| columns.get(number.checked_sub(1)?)) {
                    Some(column) => Ok(as_key(column.value.clone())),
                    None => invalid(format!("there is no column number {number}")),
                }
            }
            Expr::Literal(_) => invalid("a literal cannot be a key"),
            _ => Ok(as_key(self.bind(key, scope, allowed)?.value)),
        }
    }

    pub fn sorts(
        &mut self,
        sorts: &[Sort],
        columns: &[Column],
        scope: &Scope<'_>,
        allowed: Allowed,
    ) -> Translated<Vec<Sort>> {
        sorts
            .iter()
            .map(|sort| Ok(Sort { key: self.key(&sort.key, columns, scope, allowed)?, ..*sort }))
            .collect()
    }

    /// The order that GoogleSQL may lose here is kept, since keeping it is never wrong.
    pub fn filter(
        &mut self,
        block: &mut Block,
        condition: &Expr,
        outer: Option<&Scope<'_>>,
    ) -> Translated<()> {
        if block.has_windows || block.is_distinct || block.limit.is_some() {
            self.seal(block);
        }
        let mut bound = self.bound(block, &[condition], outer, |this, scope| {
            this.condition(condition, scope, Allowed::Windows)
        })?;
        if block.has_windows {
            block.columns.push(Column::unnamed(bound));
            self.seal(block);
            bound = block.columns.remove(block.columns.len() - 1).value;
        }
        require(if block.group.is_some() { &mut block.having } else { &mut block.filter }, bound);
        Ok(())
    }

    fn distinct(&mut self, block: &mut Block) {
        for range in &mut block.ranges {
            range.columns.retain(|own| block.columns.iter().any(|column| column.value == own.value));
            range.stored = None;
        }
        if block.limit.is_some() || !block.order.is_empty() {
            self.seal(block);
            block.order.clear();
        }
        block.is_distinct = true;
    }

    fn count(&mut self, count: &Expr) -> Translated<Expr> {
        match count {
            Expr::Literal(Value::Integer(0..)) => {}
            Expr::Literal(_) => return invalid("LIMIT and OFFSET take a whole number that is not negative"),
            _ if count.has_subquery() => {
                self.portability.note("computed_limit", "GoogleSQL's LIMIT and OFFSET must be constant")
            }
            _ => {}
        }
        Ok(self.bind(count, &Scope::new(&Block::default(), None), Allowed::Scalars)?.value)
    }
}
