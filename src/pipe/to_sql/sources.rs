//! The operators that bring in other rows: FROM and joins.

use itertools::Itertools;

use super::Compiler;
use super::block::{Block, Column, Range, unique_names};
use super::scope::{Allowed, Scope, only_one};
use crate::pipe::refusal::{Translated, invalid, unsupported};
use crate::pipe::tables::{self, Columns, same_name};
use crate::sql::query::tree::{Binary, Constraint, Expr, Join, JoinKind, Source};

fn as_columns(columns: Columns) -> Vec<Column> {
    columns
        .into_iter()
        .map(|(name, kind)| Column { name: Some(name), value: Expr::integer(0), kind })
        .collect()
}

impl Compiler<'_> {
    pub fn sources(&mut self, joins: &[Join], outer: Option<&Scope<'_>>) -> Translated<Block> {
        let Some((first, rest)) = joins.split_first() else { return Ok(Block::default()) };
        let mut block = self.source(first, &Scope::new(&Block::default(), outer))?;
        rest.iter().try_for_each(|join| self.join(&mut block, join, outer)).map(|()| block)
    }

    fn source(&mut self, join: &Join, left: &Scope<'_>) -> Translated<Block> {
        let mut is_stored = false;
        let (source, own_name, columns) = match &join.source {
            Source::Nested(joins) => return self.sources(joins, left.outer),
            Source::Query(query) => {
                let progress = self.pipe(query, left.outer)?;
                let (query, columns) = super::table(progress);
                (Source::Query(Box::new(query)), None, columns)
            }
            Source::Function(name, arguments) => {
                let Some(columns) = tables::columns_of_function(name) else {
                    return unsupported(format!("the table-valued function {name}"));
                };
                self.portability
                    .note("sqlite_function", format!("GoogleSQL has no {}", name.to_ascii_uppercase()));
                let arguments =
                    arguments.iter().map(|argument| Ok(self.bind(argument, left, Allowed::Scalars)?.value));
                (Source::Function(name.clone(), arguments.try_collect()?), None, as_columns(columns))
            }
            Source::Table(name) => match self.ctes.iter().rfind(|cte| same_name(&cte.name, name)) {
                Some(cte) if cte.columns.is_empty() => {
                    return invalid(format!("{name} may read itself only after its UNION"));
                }
                Some(cte) => (Source::Table(cte.sql_name.clone()), Some(name), cte.columns.clone()),
                None if !tables::exists(self.source, name) => {
                    return invalid(format!("there is no table {name}"));
                }
                None => {
                    is_stored = true;
                    (
                        Source::Table(name.clone()),
                        Some(name),
                        as_columns(tables::columns_of(self.source, name).or_else(invalid)?),
                    )
                }
            },
        };
        let name = join.alias.as_ref().or(own_name);
        let alias = self.aliases.fresh(name.map_or("piped", String::as_str));
        let sql_names = if is_stored {
            columns.iter().flat_map(|column| column.name.clone()).collect()
        } else {
            unique_names(&columns)
        };
        let mut block = Block::over(Join::of(source, Some(alias.clone())), columns, &sql_names);
        let range = |name: &String| Range {
            name: name.clone(),
            columns: block.columns.clone(),
            stored: is_stored.then_some(alias),
        };
        block.ranges = Vec::from_iter(name.map(range));
        Ok(block)
    }

    pub fn join(&mut self, block: &mut Block, join: &Join, outer: Option<&Scope<'_>>) -> Translated<()> {
        let is_computed = !block.every_column().all(|column| Scope::new(block, None).owns(&column.value));
        let is_read_deeply = matches!(&join.constraint, Constraint::On(condition) if condition.has_subquery())
            || matches!(join.source, Source::Function(..));
        // A padded row must not pass through an earlier WHERE or computation.
        let precedes_padding = join.kind.pads_left() && (is_computed || block.filter.is_some());
        if !block.is_plain()
            || !block.order.is_empty()
            || block.from.is_empty()
            || precedes_padding
            || (is_computed && is_read_deeply)
            || block.every_column().any(|column| column.value.written_collation().is_some())
        {
            self.seal(block);
            block.order.clear();
        }
        let mut right = self.source(join, &Scope::new(block, outer))?;
        if let Some(twice) =
            right.ranges.iter().find(|new| block.ranges.iter().any(|old| same_name(&old.name, &new.name)))
        {
            return invalid(format!("the table alias {} is used twice", twice.name));
        }
        let mut condition = match &join.constraint {
            Constraint::Using(names) => merge_columns(block, &mut right, names, join.kind)?,
            _ => None,
        };
        block.columns.append(&mut right.columns);
        block.ranges.append(&mut right.ranges);
        if let Constraint::On(written) = &join.constraint {
            condition = Some(self.condition(written, &Scope::new(block, outer), Allowed::Scalars)?);
        }
        // SQLite's own CROSS JOIN would also fix the order of the loops.
        let kind = if join.kind == JoinKind::Cross { JoinKind::Comma } else { join.kind };
        let source = if right.from.len() == 1 {
            right.from.remove(0)
        } else {
            Join::of(Source::Nested(right.from), None)
        };
        block.from.push(Join {
            kind,
            constraint: condition.map_or(Constraint::None, Constraint::On),
            ..source
        });
        Ok(())
    }
}

/// The columns of USING come first, each once. Returns the condition.
fn merge_columns(
    left: &mut Block,
    right: &mut Block,
    names: &[String],
    kind: JoinKind,
) -> Translated<Option<Expr>> {
    let (mut merged, mut equalities) = (Vec::new(), Vec::new());
    for name in names {
        let Some((own, other)) = only_one(&left.columns, name)?.zip(only_one(&right.columns, name)?) else {
            return invalid(format!("USING names {name}, which is not on both sides"));
        };
        equalities.push(Expr::binary(Binary::Equal, own.value.clone(), other.value.clone()));
        let value = match kind {
            JoinKind::Right => other.value.clone(),
            JoinKind::Full => Expr::call("coalesce", vec![own.value.clone(), other.value.clone()]),
            _ => own.value.clone(),
        };
        merged.push(Column { value, ..own.clone() });
        [&mut *left, &mut *right]
            .into_iter()
            .for_each(|side| side.columns.retain(|column| !column.is_called(name)));
    }
    left.columns.splice(..0, merged);
    Ok(Expr::all_of(equalities))
}
