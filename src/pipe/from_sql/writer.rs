//! Writes a bound query's CTEs, set operations, sources and expressions in GoogleSQL's terms.

use itertools::Itertools;

use super::bind::{ordinal, term};
use super::stage::{Column, Reference, Stage};
use super::{Instance, column_name};
use crate::data::value::Value;
use crate::pipe::refusal::{Translated, unsupported};
use crate::pipe::spelling;
use crate::pipe::tables::fresh_name;
use crate::sql::query::tree::steps::{Combination, Output, Step};
use crate::sql::query::tree::{
    Constraint, Core, Cte, Expr, Item, Join, JoinKind, Op, Query, Select, Slot, Sort, Source,
};

pub struct Writer<'a> {
    pub instances: &'a [Instance],
    /// Whether every table gets an alias that nothing else has.
    pub renames: bool,
    pub is_shadowed: bool,
}

/// A pipe as far as it has been written.
pub struct Flow<'a> {
    pub steps: Vec<Step>,
    pub stage: Stage<'a>,
}

fn selects(query: &Query) -> impl Iterator<Item = &Select> {
    query.cores().filter_map(|core| if let Core::Select(select) = core { Some(&**select) } else { None })
}

/// The names of a query's columns, if the binder has given them all one.
fn result_names(query: &Query) -> Vec<Expr> {
    let alias = |item: &Item| {
        if let Item::Expr(_, alias) = item { Some(Expr::named(None, alias.as_ref()?)) } else { None }
    };
    selects(query).take(1).flat_map(|select| &select.items).filter_map(alias).collect()
}

fn instances_of(joins: &[Join]) -> Vec<usize> {
    let own = |join: &Join| {
        if let Source::Nested(inner) = &join.source { instances_of(inner) } else { vec![join.instance] }
    };
    joins.iter().flat_map(own).collect()
}

impl Writer<'_> {
    pub fn query(&mut self, query: &Query, outer: Option<&Stage<'_>>) -> Translated<Vec<Step>> {
        let mut steps = Vec::new();
        if !query.with.is_empty() {
            let cte = |cte: &Cte| {
                let (name, query) = (cte.name.clone(), Query::piped(self.query(&cte.query, outer)?));
                Ok(Cte { name, query, columns: Vec::new(), is_recursive: cte.is_recursive })
            };
            steps.push(Step::With(query.with.iter().map(cte).try_collect()?));
        }
        let limit = self.limit(query)?;
        let mut arms = selects(query);
        let Some(first) = arms.next() else { return unsupported("an empty query") };
        if query.rest.is_empty() {
            steps.extend(self.select(first, &query.order, limit, outer)?);
            return Ok(steps);
        }
        steps.extend(self.select(first, &[], None, outer)?);
        for ((op, _), arm) in query.rest.iter().zip(arms) {
            let operand = Query::piped(self.select(arm, &[], None, outer)?);
            match steps.last_mut() {
                Some(Step::Combine(last, operands)) if last.op == *op => operands.push(operand),
                _ => steps.push(Step::Combine(
                    Combination { op: *op, keeps_repeats: false, by_name: None },
                    vec![operand],
                )),
            }
        }
        let (names, mut order) = (result_names(query), query.order.clone());
        for Sort { key, .. } in &mut order {
            let Some(name) = ordinal(term(key)).and_then(|at| names.get(at)) else {
                return unsupported("this ORDER BY of a compound query");
            };
            *term(key) = name.clone();
            *key = spelling::to_google(key.clone());
        }
        steps.extend((!order.is_empty()).then_some(Step::OrderBy(order)).into_iter().chain(limit));
        Ok(steps)
    }

    /// To SQLite, a negative number is no limit and no offset.
    fn limit(&mut self, query: &Query) -> Translated<Option<Step>> {
        let mut bound = |bound: &Option<Expr>| {
            let given = bound.as_ref().filter(|bound| !matches!(bound, Expr::Literal(Value::Integer(..0))));
            given.map(|bound| self.expr(bound, &Stage::default())).transpose()
        };
        Ok(match (bound(&query.limit)?, bound(&query.offset)?) {
            (None, None) => None,
            (limit, offset) => Some(Step::Limit(limit.unwrap_or(Expr::integer(i64::MAX)), offset)),
        })
    }

    /// The FROM and the joins, and the conditions that have to wait for a later table.
    pub fn sources<'s>(
        &mut self,
        joins: &[Join],
        outer: Option<&'s Stage<'s>>,
    ) -> Translated<(Flow<'s>, Vec<Expr>)> {
        let (mut stage, mut waiting) = (Stage::within(outer), Vec::new());
        let mut written = self.joins(joins, &mut stage, &mut waiting)?.into_iter();
        let mut steps = match written.next() {
            // A subquery that comes first is just the start of the pipe, unless its CTEs would leak out of it.
            Some(Join { source: Source::Query(query), alias: Some(alias), .. })
                if !query.steps().iter().any(|step| matches!(step, Step::With(_))) =>
            {
                [query.steps(), &[Step::As(alias)]].concat()
            }
            first => Vec::from_iter(first.map(|first| Step::From(vec![first]))),
        };
        steps.extend(written.map(Step::Join));
        Ok((Flow { steps, stage }, waiting))
    }

    fn joins(
        &mut self,
        joins: &[Join],
        stage: &mut Stage<'_>,
        waiting: &mut Vec<Expr>,
    ) -> Translated<Vec<Join>> {
        let mut written = Vec::new();
        for (at, join) in joins.iter().enumerate() {
            let (source, later) = (self.source(join, stage)?, instances_of(&joins[at + 1..]));
            let reads_later = |condition: &&Expr| {
                let mut found = false;
                condition.visit(&mut |part: &Expr| {
                    found |= matches!(part, Expr::Cell(slot) if later.contains(&slot.instance))
                });
                found
            };
            let conditions = if let Constraint::On(condition) = &join.constraint {
                condition.conjuncts()
            } else {
                Vec::new()
            };
            let (early, ready): (Vec<_>, Vec<_>) = conditions.into_iter().partition(reads_later);
            if !early.is_empty()
                && (join.kind.is_outer() || joins[at..].iter().any(|join| join.kind.pads_left()))
            {
                return unsupported("an outer join beside an ON that names a later table");
            }
            waiting.extend(early.into_iter().cloned());
            let condition =
                Expr::all_of(ready.into_iter().cloned()).map(|condition| self.expr(&condition, stage));
            let (kind, constraint) = match (join.kind.is_outer(), condition.transpose()?) {
                (true, condition) => {
                    (join.kind, Constraint::On(condition.unwrap_or(Expr::Keyword("TRUE".to_owned()))))
                }
                (false, Some(condition)) => (JoinKind::Inner, Constraint::On(condition)),
                (false, None) => (JoinKind::Cross, Constraint::None),
            };
            written.push(Join { kind, constraint, ..source });
        }
        Ok(written)
    }

    fn source(&mut self, join: &Join, stage: &mut Stage<'_>) -> Translated<Join> {
        let (source, own_name) = match &join.source {
            Source::Nested(inner) => {
                let (mut inside, mut waiting) = (Stage::within(stage.outer), Vec::new());
                let inner = self.joins(inner, &mut inside, &mut waiting)?;
                let is_clear = inside
                    .columns
                    .iter()
                    .flat_map(|column| &column.range)
                    .all(|range| !stage.has_range(range));
                self.is_shadowed |= !is_clear;
                stage.columns.append(&mut inside.columns);
                return match waiting.is_empty() {
                    true => Ok(Join::of(Source::Nested(inner), None)),
                    false => unsupported("an ON in parentheses that names a later table"),
                };
            }
            Source::Table(name) => (Source::Table(name.clone()), Some(name)),
            Source::Query(query) => {
                (Source::Query(Box::new(Query::piped(self.query(query, stage.outer)?))), None)
            }
            Source::Function(name, arguments) => {
                let arguments = arguments.iter().map(|argument| self.expr(argument, stage)).try_collect()?;
                (Source::Function(name.clone(), arguments), None)
            }
        };
        let instance = &self.instances[join.instance];
        let wanted = instance.name.as_deref().unwrap_or("t");
        let range = match self.renames {
            true => format!("{wanted}_{}", join.instance + 1),
            false => fresh_name(wanted, |name| stage.has_range(name)),
        };
        let has_rowid =
            own_name.is_some() && !instance.columns.iter().any(|name| name.eq_ignore_ascii_case("rowid"));
        for column in 0..instance.columns.len() + usize::from(has_rowid) {
            let slot = Slot { instance: join.instance, column };
            stage.columns.push(Column {
                holds: Expr::Cell(slot),
                range: Some(range.clone()),
                name: Some(column_name(slot, self.instances).to_owned()),
                is_hidden: column == instance.columns.len(),
            });
        }
        Ok(Join::of(source, Some(range).filter(|range| Some(range) != own_name)))
    }

    pub fn expr(&mut self, expr: &Expr, stage: &Stage<'_>) -> Translated<Expr> {
        let mut written = expr.clone();
        self.rewrite(&mut written, stage).map(|()| written)
    }

    /// An aggregate, which only AGGREGATE may hold.
    pub fn total(&mut self, aggregate: &Expr, stage: &Stage<'_>) -> Translated<Expr> {
        let mut written = aggregate.clone();
        self.rewrite_parts(&mut written, stage).map(|()| written)
    }

    fn rewrite(&mut self, expr: &mut Expr, stage: &Stage<'_>) -> Translated<()> {
        if matches!(expr, Expr::Literal(_) | Expr::Keyword(_)) {
            return Ok(());
        }
        match stage.refer_to(expr) {
            Reference::Named(name) => *expr = name,
            Reference::Shadowed => self.is_shadowed = true,
            Reference::Absent if expr.is_aggregate() => {
                return unsupported("an aggregate of an outer query's columns");
            }
            Reference::Absent if let Expr::Cell(slot) = expr => {
                return unsupported(format!("this use of the column {}", column_name(*slot, self.instances)));
            }
            Reference::Absent => return self.rewrite_parts(expr, stage),
        }
        Ok(())
    }

    fn rewrite_parts(&mut self, expr: &mut Expr, stage: &Stage<'_>) -> Translated<()> {
        let is_tested = matches!(expr, Expr::Exists(_));
        if let Some(query) = expr.subquery_mut() {
            let (mut steps, names) = (self.query(query, Some(stage))?, result_names(query));
            if is_tested && steps.len() > 1 && !matches!(steps[0], Step::With(_)) {
                steps.pop_if(|step| matches!(step, Step::Select { .. }));
            } else if names.len() > 1 && !is_tested {
                steps.push(Step::Select {
                    distinct: false,
                    outputs: vec![Output::Expr(Expr::Apply(Op::Row, names), None)],
                });
            }
            *query = Query::piped(steps);
        }
        let sets_collation = matches!(expr, Expr::Apply(Op::Collate(_), _));
        for child in expr.children_mut() {
            let collation = child.written_collation().filter(|_| !sets_collation).map(str::to_owned);
            self.rewrite(child, stage)?;
            // As a column of an earlier operator, it would no longer overrule what it is compared with.
            if let Some(name) = collation.filter(|_| matches!(child, Expr::Name(_))) {
                *child = spelling::to_google(Expr::Apply(Op::Collate(name), vec![child.clone()]));
            }
        }
        *expr = spelling::to_google(std::mem::replace(expr, Expr::integer(0)));
        Ok(())
    }
}
